"""torch.compile, on machines that may have no C++ compiler or no Triton."""

from collections.abc import Callable
from typing import Any

import torch

from transkg.progress import notice

# Inductor options. Recompute what a loop needs twice, instead of writing it to memory.
FUSED: dict[str, Any] = {
    "realize_reads_threshold": 100,
    "realize_acc_reads_threshold": 1000,
    "realize_opcount_threshold": 1000,
    "unroll_reductions_threshold": 1,  # with the above, unrolling short vectors never finishes
    "cpp.enable_floating_point_contract_flag": "fast",  # fused multiply-add
}
# Add to a row in a fixed order and without atomics, so that runs agree to the byte.
SERIAL = {"cpp.threads": 1}


def worthwhile(setting: str, large: bool) -> bool:
    """Whether to compile, given the `compile` setting and whether the job repays the wait."""
    return large if setting == "auto" else setting == "always"


class Compiled:
    """A function compiled on first use. If that fails, the same code runs eagerly."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        # Each model and table size is a variant of the same few functions.
        torch._dynamo.config.recompile_limit = 256
        self.eager = function
        self.function = torch.compile(function, fullgraph=True, dynamic=False, options=options)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except torch._dynamo.exc.ShortenTraceback as error:  # also covers a GPU without Triton
            notice(f"Running without compiling, which is slower: {str(error).splitlines()[0]}")
            self.function = self.eager
            return self.eager(*arguments)


def any_length(tensor: torch.Tensor) -> torch.Tensor:
    """Mark the first dimension as varying, so that one compiled variant serves every length."""
    torch._dynamo.maybe_mark_dynamic(tensor, 0)
    return tensor
