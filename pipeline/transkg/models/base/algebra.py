"""Small pieces that formulas share. Vectors lie along the last dimension; the rest broadcast.

Complex vectors are kept as two halves: the real parts, then the imaginary parts.
"""

import torch
from torch import Tensor

from transkg.compiling.matrices import SortedMatrices
from transkg.compiling.torch_private import products


def dot(a: Tensor, b: Tensor) -> Tensor:
    """(..., 1)"""
    return (a * b).sum(-1, keepdim=True)


def root(x: Tensor) -> Tensor:
    return x.clamp_min(1e-30).sqrt()  # a plain square root has no gradient at zero


def length(x: Tensor, norm: int) -> Tensor:
    """(...): the L1 or L2 norm."""
    return x.abs().sum(-1) if norm == 1 else root((x * x).sum(-1))


def cubes(x: Tensor) -> Tensor:
    """(...): Σ |x_i|³"""
    return (x * x * x.abs()).sum(-1)


def complex_cubes(x: Tensor) -> Tensor:
    real, imag = x.chunk(2, -1)
    squares = real * real + imag * imag
    return (squares * root(squares)).sum(-1)


def complex_product(x: Tensor, y: Tensor) -> Tensor:
    (a, b), (c, d) = x.chunk(2, -1), y.chunk(2, -1)
    return torch.cat([a * c - b * d, a * d + b * c], -1)


def transform(matrix: Tensor | SortedMatrices, x: Tensor) -> Tensor:
    """(..., i): M x, for (..., i, j) and (..., j). One matrix and many vectors make one product."""
    if isinstance(matrix, SortedMatrices):
        return matrix.times(x)
    if len(matrix) == 1 and (matrix.dim(), x.dim()) == (3, 2):
        return products(x, matrix[0])
    return torch.einsum("...ij,...j->...i", matrix, x)


def onto_hyperplane(x: Tensor, unit_normal: Tensor) -> Tensor:
    return x - dot(x, unit_normal) * unit_normal


def onto_sphere(x: Tensor) -> Tensor:
    return x * root(dot(x, x)).reciprocal()


def into_ball(x: Tensor) -> Tensor:
    return x / torch.linalg.vector_norm(x, dim=-1, keepdim=True).clamp(min=1)
