"""The one source of randomness in the epochs, so that a checkpoint can hold its state."""

import torch
from torch import Tensor


class Dice:
    """Random tensors from one generator, on its device."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.generator, self.device = torch.Generator(device).manual_seed(seed), device

    def below(self, bound: int | Tensor, shape: tuple[int, ...]) -> Tensor:
        if isinstance(bound, Tensor):
            return self.below(2**62, shape) % bound
        return torch.randint(bound, shape, generator=self.generator, device=self.device)

    def chance(self, probability: float | Tensor, shape: tuple[int, ...]) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device) < probability

    def permutation(self, count: int) -> Tensor:
        return torch.randperm(
            count, generator=self.generator, device=self.device, dtype=torch.int32
        )
