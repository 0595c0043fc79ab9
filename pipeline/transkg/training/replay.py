"""A training step as a CUDA graph: one launch per batch, and no waiting for the GPU."""

from collections.abc import Callable

import torch
from torch import Tensor


def replayed(step: Callable[[Tensor], None], inert: Tensor) -> Callable[[Tensor], None]:
    """Record `step`, which must keep fixed shapes. It first runs on `inert`, a batch with no effect."""
    slot, graph = inert.clone(), torch.cuda.CUDAGraph()
    with torch.cuda.device(slot.device):
        aside = torch.cuda.Stream()
        aside.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(aside):
            for _ in range(3):  # compiling and tuning must be over before the recording
                step(slot)
        torch.cuda.current_stream().wait_stream(aside)
        with torch.cuda.graph(graph, stream=aside):
            step(slot)

    def replay(batch: Tensor) -> None:
        slot.copy_(batch)
        graph.replay()

    return replay
