"""Triples in equal groups of one relation, so that a group gathers its matrices only once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.index import ragged_arange

GROUP = 32


class Groups(NamedTuple):
    """Both are (groups, width)."""

    places: Tensor  # among the triples, as sorted by relation
    real: Tensor  # false for the repeats that pad a relation's last group


def groups(relations: Tensor, width: int) -> Groups:
    counts = np.bincount(relations.cpu().numpy())
    padded = (counts + width - 1) // width * width
    owners, offsets = ragged_arange(np.zeros_like(padded), padded)
    arrays = (counts.cumsum() - counts)[owners] + offsets % counts[owners], offsets < counts[owners]
    return Groups(*(torch.from_numpy(x).view(-1, width).to(relations.device) for x in arrays))
