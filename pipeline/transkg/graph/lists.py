"""Lists of bounded length, such as each entity's neighbours, in a form that numba can read."""

from typing import NamedTuple

import numpy as np

SCRAMBLE = 0x9E3779B1  # odd, so multiplying by it modulo 2³² can be undone
UNSCRAMBLE = pow(SCRAMBLE, -1, 2**32)


class Lists(NamedTuple):
    """Owner n's items are `items[starts[n] : starts[n + 1]]`."""

    starts: np.ndarray  # (owners + 1,)
    items: np.ndarray
    sizes: np.ndarray  # (owners,): how many items each had, before its list was cut


def bounded_lists(owners: np.ndarray, items: np.ndarray, count: int, most: int) -> Lists:
    """The distinct items of each of `count` owners, from (n,) pairs of the two.

    All lists are in one scrambled order of the items, and keep their first `most`. So a long list
    becomes a fair sample, and two lists that were alike stay alike.
    """
    scrambled = (items + 1).astype(np.uint32) * np.uint32(SCRAMBLE)
    keys = np.sort(owners.astype(np.int64) << 32 | scrambled)
    keys = keys[np.diff(keys, prepend=-1) != 0]
    sizes = np.bincount(keys >> 32, minlength=count)
    kept = keys[np.arange(len(keys)) - (sizes.cumsum() - sizes).repeat(sizes) < most]
    items = (kept.astype(np.uint32) * np.uint32(UNSCRAMBLE) - 1).astype(np.int32)
    return Lists(np.r_[0, sizes.clip(max=most).cumsum()], items, sizes)
