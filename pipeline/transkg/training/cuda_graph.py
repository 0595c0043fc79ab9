"""A training step as a CUDA graph, which is one launch per batch."""

import gc
from collections.abc import Callable
from typing import Any

import torch

WARM_UP = 3  # steps that run plainly, so that compiling and tuning are over before the recording


class CudaGraphStep:
    """`step`, for batches that are NamedTuples of tensors and all have the same shapes."""

    def __init__(self, step: Callable[[Any], None]) -> None:
        self.step, self.steps = step, 0
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, batch: Any) -> None:
        with torch.cuda.device(batch[0].device):
            if self.steps == 0:
                self.inputs = type(batch)(*map(torch.empty_like, batch))
                self.stream = torch.cuda.Stream()
            for buffer, tensor in zip(self.inputs, batch, strict=True):
                buffer.copy_(tensor)
            if self.steps < WARM_UP:
                self.stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.stream):
                    self.step(self.inputs)
                torch.cuda.current_stream().wait_stream(self.stream)
            else:
                if self.steps == WARM_UP:
                    self._record()
                self.graph.replay()
        self.steps += 1

    def _record(self) -> None:
        """This runs nothing. It would be aborted if an earlier run's graph were freed meanwhile."""
        gc.collect()
        with torch.cuda.graph(self.graph, stream=self.stream):
            self.step(self.inputs)
