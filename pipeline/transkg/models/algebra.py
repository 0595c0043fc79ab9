"""Small pieces that formulas share. Vectors lie along the last dimension; the rest broadcast."""

import torch
from torch import Tensor


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, keepdim=True)


def root(x: Tensor) -> Tensor:
    return x.clamp_min(1e-30).sqrt()  # a plain square root has no gradient at zero


def length(x: Tensor, norm: int) -> Tensor:
    return x.abs().sum(-1) if norm == 1 else root((x * x).sum(-1))


def onto_hyperplane(x: Tensor, unit_normal: Tensor) -> Tensor:
    return x - dot(x, unit_normal) * unit_normal


def onto_sphere(x: Tensor) -> Tensor:
    return x * root(dot(x, x)).reciprocal()


def into_ball(x: Tensor) -> Tensor:
    return x / torch.linalg.vector_norm(x, dim=-1, keepdim=True).clamp(min=1)


def random_directions(*shape: int) -> Tensor:
    return onto_sphere(torch.randn(shape))


def products(a: Tensor, b: Tensor) -> Tensor:
    """a @ b.T. On a CPU, oneDNN is up to twice as fast as torch's default, most of all on AMD."""
    if a.is_cpu and a.dtype == torch.float32 and not a.requires_grad and _ONEDNN:
        return torch.ops.mkldnn._linear_pointwise(
            a.contiguous(), b.contiguous(), None, "none", [], ""
        )
    return a @ b.T


_ONEDNN = torch.backends.mkldnn.is_available()
