"""An orthonormal real Fourier basis, in which circular correlation costs O(d).

A vector is kept as two halves: the real and the imaginary part of each frequency. Frequency 0 has
no imaginary part, so that place holds the Nyquist term, which is real too (zero if d is odd).
"""

import torch
from torch import Tensor


class Spectrum:
    """A vector's two halves, each (..., ⌈d/2⌉). Kept apart, a formula compiles to one loop."""

    def __init__(self, real: Tensor, imag: Tensor) -> None:
        self.real, self.imag = real, imag

    def __add__(self, other: Spectrum) -> Spectrum:
        return Spectrum(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: Spectrum) -> Spectrum:
        return Spectrum(self.real - other.real, self.imag - other.imag)

    def joined(self) -> Tensor:
        return torch.cat([self.real, self.imag], -1)

    def squared_length(self) -> Tensor:
        return (self.real * self.real + self.imag * self.imag).sum(-1)


def halves(x: Tensor) -> Spectrum:
    return Spectrum(*x.chunk(2, -1))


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


def correlate(x: Tensor, kernel: Spectrum) -> Spectrum:
    """The circular correlation x ⋆ c, given conj(F x) and √d F(c): one product per frequency."""
    x_real, x_imag = x.chunk(2, -1)
    paired = _paired(kernel.real)
    cross = paired * kernel.imag
    second = paired * kernel.real + (kernel.imag - cross)  # the Nyquist term has its own factor
    return Spectrum(kernel.real * x_real - cross * x_imag, cross * x_real + second * x_imag)


def conjugate(x: Tensor) -> Tensor:
    real, imag = x.chunk(2, -1)
    return torch.cat([real, imag * (1 - 2 * _paired(imag))], -1)


def energy(x: Tensor) -> Tensor:
    """(..., ⌈d/2⌉ + 1): the squared modulus of each frequency."""
    real, imag = x.square().chunk(2, -1)
    return torch.cat([real + _paired(imag) * imag, imag[..., :1]], -1)


def identity(width: int) -> Tensor:
    """(width,): the kernel that changes nothing, which has 1 in every real place."""
    return (torch.arange(width) <= width // 2).float()


def real_terms(width: int) -> Tensor:
    """(width,): where the two frequencies that have no imaginary part are kept."""
    return torch.arange(width) % (width // 2) == 0
