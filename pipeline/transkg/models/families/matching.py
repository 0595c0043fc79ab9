"""Semantic Matching Energy (Bordes et al. 2014), whose two forms differ in what a relation does."""

from collections.abc import Iterable

from torch import Tensor

from transkg.models.base.algebra import transform
from transkg.models.base.embedding import Rows
from transkg.models.families.bilinear import Bilinear


class SemanticMatching(Bilinear):
    """f = −(A h + a)·(B t + b). A member's `prepare` gives `affine_maps`."""

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        h = transform(relation["head_map"], head) + relation["head_offset"]
        t = transform(relation["tail_map"], tail) + relation["tail_offset"]
        return -(h * t).sum(-1)


def affine_maps(matrices: Iterable[Tensor], offsets: Tensor) -> Rows:
    """From A and B, and the (..., 2, dim) offsets a and b."""
    names = "head_map", "tail_map", "head_offset", "tail_offset"
    return dict(zip(names, (*matrices, *offsets.unbind(-2)), strict=True))
