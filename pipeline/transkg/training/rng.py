"""The one source of randomness in the epochs, so that a checkpoint can hold its state."""

import torch
from torch import Tensor


class Rng:
    """Random tensors from one generator, on its device."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.generator, self.device = torch.Generator(device).manual_seed(seed), device

    def integers(self, bound: int | Tensor, shape: tuple[int, ...]) -> Tensor:
        """From 0 to below `bound`."""
        if isinstance(bound, Tensor):
            return self.integers(2**62, shape) % bound
        return torch.randint(bound, shape, generator=self.generator, device=self.device)

    def bernoulli(self, probability: float | Tensor, shape: tuple[int, ...]) -> Tensor:
        draws = torch.rand(shape, generator=self.generator, device=self.device, dtype=torch.float32)
        return draws < probability

    def permutation(self, count: int) -> Tensor:
        return torch.randperm(
            count, generator=self.generator, device=self.device, dtype=torch.int32
        )
