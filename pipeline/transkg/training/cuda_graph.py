"""A training step as a CUDA graph, which is one launch per batch."""

import gc
from collections.abc import Callable
from typing import Any

import torch

from transkg.progress import notice

WARM_UP = 3  # steps that run plainly, so that compiling and tuning are over before the recording


class CudaGraphStep:
    """`step`, for batches that are NamedTuples of tensors and all have the same shapes."""

    def __init__(self, step: Callable[[Any], None]) -> None:
        self.step, self.steps = step, 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, batch: Any) -> None:
        with torch.cuda.device(batch[0].device):
            if self.steps == 0:
                self.inputs = type(batch)(*map(torch.empty_like, batch))
                self.stream = torch.cuda.Stream()
            for buffer, tensor in zip(self.inputs, batch, strict=True):
                buffer.copy_(tensor)
            if self.steps == WARM_UP:
                self.graph = self._recorded()
            if self.graph:
                self.graph.replay()
            else:
                self.stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.stream):
                    self.step(self.inputs)
                torch.cuda.current_stream().wait_stream(self.stream)
        self.steps += 1

    def _recorded(self) -> torch.cuda.CUDAGraph | None:
        """This runs nothing. It would be aborted if an earlier run's graph were freed meanwhile."""
        graph, collects = torch.cuda.CUDAGraph(), gc.isenabled()
        gc.collect()
        gc.disable()
        try:
            with torch.cuda.graph(graph, stream=self.stream):
                self.step(self.inputs)
        except RuntimeError as error:  # a user's own model may wait for the GPU, for example
            notice(f"Running without a CUDA graph, which is slower: {str(error).splitlines()[0]}")
            return None
        finally:
            if collects:
                gc.enable()
        return graph
