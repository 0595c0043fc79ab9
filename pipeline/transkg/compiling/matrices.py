"""The matrices of triples that are sorted by relation, on a CPU, without a copy for each triple."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from transkg.compiling import tiles
from transkg.compiling.loops import in_parts

PRODUCTS_PER_THREAD = 2**22  # of two numbers, for a thread to repay its start


class Stack:
    """(relations, i, j) matrices, which may need a gradient."""

    def __init__(self, matrices: Tensor) -> None:
        self.matrices, self.array = matrices, _array(matrices)

    @cached_property
    def transposed(self) -> np.ndarray:
        found = np.empty(self.array.mT.shape, np.float32)
        tiles.transpose_each(self.array, found)
        return found


@dataclass
class SortedMatrices:
    """Stands for each triple's matrix in a formula, which can give it to `transform` alone."""

    stack: Stack
    starts: np.ndarray  # (relations + 1,): where each relation's triples begin, and the last end

    def times(self, x: Tensor) -> Tensor:
        """(triples, ..., i): M x, for (triples, ..., j)."""
        x, starts = x.expand(self.starts[-1], *x.shape[1:]), self.starts * prod(x.shape[1:-1])
        found = _Product.apply(self.stack.matrices, x.flatten(0, -2), self.stack, starts)
        return found.unflatten(0, x.shape[:-1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, _: Tensor, x: Tensor, stack: Stack, starts: np.ndarray) -> Tensor:
        ctx.x, ctx.stack, ctx.starts = _array(x), stack, starts
        return _times(ctx.x, stack.transposed, starts)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        of_result, of_matrices = _array(upstream), torch.from_numpy(np.empty_like(ctx.stack.array))
        threads = _threads(of_result, ctx.stack.array)
        in_parts(tiles.outer_products, threads, of_result, ctx.x, ctx.starts, of_matrices.numpy())
        return of_matrices, _times(of_result, ctx.stack.array, ctx.starts), None, None


def _times(vectors: np.ndarray, matrices: np.ndarray, starts: np.ndarray) -> Tensor:
    found = torch.empty(len(vectors), matrices.shape[-1], dtype=torch.float32)
    threads = _threads(vectors, matrices)
    in_parts(tiles.vectors_times_matrices, threads, vectors, matrices, starts, found.numpy())
    return found


def _threads(vectors: np.ndarray, matrices: np.ndarray) -> int:
    return min(torch.get_num_threads(), 1 + len(vectors) * matrices[0].size // PRODUCTS_PER_THREAD)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()
