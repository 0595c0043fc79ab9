"""An orthonormal real Fourier basis, in which circular correlation costs O(d).

A vector is kept as two halves: the real and the imaginary part of each frequency. Frequency 0 has
no imaginary part, so that place holds the Nyquist term, which is real too (zero if d is odd).
"""

import torch
from torch import Tensor


def basis(dim: int) -> Tensor:
    """(2·⌈d/2⌉, d): x @ basis.T are x's coordinates, and coordinates @ basis is x again."""
    half = (dim + 1) // 2
    waves = torch.fft.rfft(torch.eye(dim, dtype=torch.float64), dim=0, norm="ortho")
    real, imaginary = waves.real[:half] * 2**0.5, waves.imag[:half] * 2**0.5
    real[0] = waves.real[0]
    if dim % 2 == 0:
        imaginary[0] = waves.real[half]
    return torch.cat([real, imaginary]).float()


def _paired(half: Tensor) -> Tensor:
    """1 where the two halves form a complex number, 0 in the place of the two real terms."""
    return (torch.arange(half.shape[-1], device=half.device) > 0).to(half.dtype)


def multiply(x: Tensor, real: Tensor, imag: Tensor) -> tuple[Tensor, Tensor]:
    """x times a multiplier, frequency by frequency. Halves kept apart compile to one loop."""
    x_real, x_imag = x.chunk(2, -1)
    paired = _paired(real)
    cross = paired * imag
    second = paired * real + (imag - cross)  # the Nyquist term has a multiplier of its own
    return real * x_real - cross * x_imag, cross * x_real + second * x_imag


def conjugate(x: Tensor) -> Tensor:
    real, imag = x.chunk(2, -1)
    return torch.cat([real, imag * (1 - 2 * _paired(imag))], -1)


def energy(x: Tensor) -> Tensor:
    """The squared modulus of each frequency."""
    real, imag = x.square().chunk(2, -1)
    return torch.cat([real + _paired(imag) * imag, imag[..., :1]], -1)


def ones(width: int) -> Tensor:
    """The multiplier that changes nothing: 1 in every real place."""
    return (torch.arange(width) <= width // 2).float()


def real_terms(width: int) -> Tensor:
    """Where the two frequencies that have no imaginary part are kept."""
    return torch.arange(width) % (width // 2) == 0
