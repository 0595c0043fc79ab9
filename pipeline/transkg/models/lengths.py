"""‖Mx‖² for every one of some matrices and every one of many vectors."""

from collections.abc import Iterable

import torch
from torch import Tensor

from transkg.models.algebra import packed, products

MANY_MATRICES, WIDEST, VECTORS_AT_ONCE = 64, 200, 512


class SquareLengths:
    """‖Mx‖² = Σ G_ij x_i x_j, with G = MᵀM. G is symmetric, so for many matrices one product with
    the pairs x_i x_j is half the work of projecting. Pairs are listed by their shift, j − i mod d."""

    def __init__(self, stacks: Iterable[Tensor], count: int, dim: int) -> None:
        """The `count` matrices come in stacks, which fit a cache."""
        self.paired, sizes, kept = count >= MANY_MATRICES and dim <= WIDEST, [], []
        for matrices in stacks:
            gram = matrices.mT @ matrices
            kept.append(_weights_of_pairs(gram) if self.paired else matrices)
            # Times ‖x‖², it bounds the sum of the terms' sizes, with room for there being so many.
            sizes.append(gram.abs_().sum(-1).amax(-1) * dim**0.5 / 2)
        self.sizes = torch.cat(sizes)
        self.weights = packed(torch.cat(kept), VECTORS_AT_ONCE) if self.paired else torch.cat(kept)

    def __call__(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The (matrices, vectors) table, and for each row the size that its rounding is relative to."""
        table = vectors.new_empty(len(self.sizes), len(vectors))
        if self.paired:
            parts = zip(vectors.split(VECTORS_AT_ONCE), table.T.split(VECTORS_AT_ONCE), strict=True)
            for some, columns in parts:
                columns.copy_(products(_pairs(some), self.weights))
        else:
            for row, matrix in zip(table, self.weights, strict=True):
                torch.linalg.vector_norm(products(vectors, matrix), dim=-1, out=row).square_()
        return table, self.sizes * vectors.square().sum(-1).max()


def _pairs(vectors: Tensor) -> Tensor:
    dim = vectors.shape[1]
    shifted = vectors.repeat(1, 2).unfold(1, dim, 1)[:, : dim // 2 + 1]
    return (shifted * vectors[:, None]).flatten(1)


def _weights_of_pairs(gram: Tensor) -> Tensor:
    dim = gram.shape[-1]
    places = torch.arange(dim, device=gram.device)
    shifts = places[: dim // 2 + 1, None]
    copies = torch.where(2 * shifts % dim == 0, 1.0, 2.0)  # at other shifts, x_j x_i is not listed
    return (gram[:, places, (places + shifts) % dim] * copies).flatten(1)
