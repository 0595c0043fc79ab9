"""A training step as a CUDA graph: one launch per batch, and no waiting for the GPU."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP = 3  # steps that run plainly, so that compiling and tuning are over before the recording


class Replayed:
    """`step`, for batches that all have the same shapes."""

    def __init__(self, step: Callable[[tuple[Tensor, ...]], None]) -> None:
        self.step, self.steps = step, 0
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, batch: tuple[Tensor, ...]) -> None:
        with torch.cuda.device(batch[0].device):
            if self.steps == 0:
                self.slots, self.aside = tuple(map(torch.empty_like, batch)), torch.cuda.Stream()
            for slot, tensor in zip(self.slots, batch, strict=True):
                slot.copy_(tensor)
            if self.steps < WARM_UP:
                self.aside.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.aside):
                    self.step(self.slots)
                torch.cuda.current_stream().wait_stream(self.aside)
            else:
                if self.steps == WARM_UP:
                    # This records the step, and runs nothing.
                    with torch.cuda.graph(self.graph, stream=self.aside):
                        self.step(self.slots)
                self.graph.replay()
        self.steps += 1
