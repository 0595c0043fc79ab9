"""Facts in equal groups of one relation, which share its matrices: they are too large to gather per fact."""

from typing import NamedTuple

import torch
from torch import Tensor

from transkg.models.index import spelt_out

GROUP = 32


class Groups(NamedTuple):
    """Both are (groups, facts)."""

    places: Tensor  # among the facts, as sorted by relation
    real: Tensor  # false for the repeats that fill a relation's last group


def groups(relations: Tensor, width: int) -> Groups:
    counts = torch.bincount(relations)
    padded = (counts + width - 1) // width * width
    owners, offsets = spelt_out(torch.zeros_like(padded), padded)
    places = (counts.cumsum(0) - counts)[owners] + offsets % counts[owners]
    return Groups(places.view(-1, width), (offsets < counts[owners]).view(-1, width))
