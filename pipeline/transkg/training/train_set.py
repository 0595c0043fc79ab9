"""Tells which of many triples are in train, on the model's device."""

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.loops import loop
from transkg.models.base.model import Model

SPREAD = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing (Knuth 1973)


class TrainSet:
    """Few negatives are in it, so on a CPU one bit for each hash spares most of them the search."""

    def __init__(self, model: Model) -> None:
        keys, self.entities = model.index.keys, model.index.entities
        self.keys = model.ids(np.append(keys, np.iinfo(np.int64).max))  # every search has a place
        self.shift = np.uint64(64 - (16 * len(keys) + 8).bit_length())
        hashes = keys.astype(np.uint64) * SPREAD >> self.shift
        self.bits = np.zeros(2 ** (64 - int(self.shift)) // 8, np.uint8)
        np.bitwise_or.at(self.bits, hashes >> 3, (1 << (hashes & 7)).astype(np.uint8))

    def contains(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """The three broadcast against each other. The relations may be directed."""
        keys = torch.add(tails, heads.add(relations, alpha=self.entities), alpha=self.entities)
        if not keys.is_cpu:
            return self.keys[torch.searchsorted(self.keys, keys)] == keys
        found = _contains(self.keys.numpy(), self.bits, self.shift, keys.numpy().ravel())
        return torch.from_numpy(found).view(keys.shape)


@loop
def _contains(
    known: np.ndarray, bits: np.ndarray, shift: np.uint64, keys: np.ndarray
) -> np.ndarray:
    found = np.zeros(len(keys), np.bool_)
    for n, key in enumerate(keys):
        place = np.int64(np.uint64(key) * SPREAD >> shift)
        if bits[place >> 3] >> (place & 7) & 1:
            low, size = 0, len(known)
            while size > 1:
                low += size // 2 * (known[low + size // 2] <= key)
                size -= size // 2
            found[n] = known[low] == key
    return found
