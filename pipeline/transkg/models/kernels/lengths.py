"""‖Mx‖² for every one of some matrices and every one of many vectors."""

from collections.abc import Iterable

import torch
from torch import Tensor

from transkg.compiling.torch_private import packed, products

MANY_MATRICES, WIDEST, VECTORS_AT_ONCE = 64, 200, 512


class SquareLengths:
    """‖Mx‖² = Σ G_ij x_i x_j, with G = MᵀM. G is symmetric, so for many matrices one product with
    the pairs x_i x_j is half the work of projecting. Pairs are listed by their shift, j − i mod d."""

    def __init__(self, stacks: Iterable[Tensor], count: int) -> None:
        """The `count` matrices come in stacks, which fit a cache."""
        self.matrices: list[Tensor] = []
        weights, sizes = [], []
        for stack in stacks:
            _, rows, dim = stack.shape
            if count < MANY_MATRICES or dim > min(2 * rows, WIDEST):
                self.matrices += stack.unbind()
                continue
            gram = stack.mT @ stack
            weights.append(_weights_of_pairs(gram))
            # Times ‖x‖², it bounds the sum of the terms' sizes, with room for there being so many.
            sizes.append(gram.abs_().sum(-1).amax(-1) * dim**0.5 / 2)
        if weights:
            self.weights, self.sizes = packed(torch.cat(weights), VECTORS_AT_ONCE), torch.cat(sizes)

    def __call__(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The (matrices, vectors) table, and for each row the size that its rounding is relative to."""
        return self._projected(vectors) if self.matrices else self._paired(vectors)

    def _projected(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        table = vectors.new_empty(len(self.matrices), len(vectors))
        for row, matrix in zip(table, self.matrices, strict=True):
            torch.linalg.vector_norm(products(vectors, matrix), dim=-1, out=row).square_()
        return table, table.amax(1)

    def _paired(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        table = vectors.new_empty(len(self.sizes), len(vectors))
        parts = zip(vectors.split(VECTORS_AT_ONCE), table.T.split(VECTORS_AT_ONCE), strict=True)
        for some, columns in parts:
            columns.copy_(products(_pairs(some), self.weights))
        return table, self.sizes * vectors.square().sum(-1).max()


def _pairs(vectors: Tensor) -> Tensor:
    dim = vectors.shape[1]
    shifted = vectors.repeat(1, 2).unfold(1, dim, 1)[:, : dim // 2 + 1]
    pairs = vectors.new_empty(shifted.shape)  # torch would lay them out transposed
    return torch.mul(shifted, vectors[:, None], out=pairs).flatten(1)


def _weights_of_pairs(gram: Tensor) -> Tensor:
    dim = gram.shape[-1]
    places = torch.arange(dim, device=gram.device)
    shifts = places[: dim // 2 + 1, None]
    copies = torch.where(2 * shifts % dim == 0, 1.0, 2.0)  # at other shifts, x_j x_i is not listed
    return (gram[:, places, (places + shifts) % dim] * copies).flatten(1)
