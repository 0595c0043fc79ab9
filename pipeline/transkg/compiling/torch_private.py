"""Every use of a name that torch does not promise to keep. If one is gone, a plain route is taken."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

HAS_ONEDNN = torch.backends.mkldnn.is_available() and all(
    hasattr(torch.ops.mkldnn, name) for name in ("_linear_pointwise", "_reorder_linear_weight")
)
RECOMPUTING: dict[str, Any] = {
    "realize_reads_threshold": 100,
    "realize_acc_reads_threshold": 1000,
    "realize_opcount_threshold": 1000,
    "unroll_reductions_threshold": 1,  # with the above, unrolling short vectors never finishes
    "cpp.enable_floating_point_contract_flag": "fast",  # fused multiply-add
}

Observer = Callable[[Any, tuple[Any, ...], dict[str, Any], Any], None]


def has_bfloat16() -> bool:
    """Whether the processor multiplies them in hardware."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def products(a: Tensor, b: Tensor) -> Tensor:
    """a @ b.T. On a CPU, oneDNN is up to twice as fast as torch's default, most of all on AMD."""
    if _for_onednn(a) and not b.requires_grad:
        b = b if b.is_mkldnn else b.contiguous()
        return torch.ops.mkldnn._linear_pointwise(a.contiguous(), b, None, "none", [], "")
    return a @ b.T


def packed(b: Tensor, rows: int) -> Tensor:
    """`b` laid out for `products` with about that many rows, which saves a sixth of their time."""
    return torch.ops.mkldnn._reorder_linear_weight(b.contiguous(), rows) if _for_onednn(b) else b


def _for_onednn(x: Tensor) -> bool:
    plain = not (x.requires_grad or torch.compiler.is_compiling())
    return plain and x.is_cpu and x.dtype == torch.float32 and HAS_ONEDNN


def any_length(tensor: Tensor) -> Tensor:
    """Mark the first dimension as varying, so that one compiled variant serves every length."""
    with suppress(AttributeError):
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
    return tensor


# If one of the rest fails, its caller runs the function as it is.


def compiled(function: Callable[..., Any], recomputes: bool) -> Callable[..., Any]:
    torch._dynamo.config.recompile_limit = 256  # each model is a variant of the same few functions
    options = RECOMPUTING if recomputes else {}
    return torch.compile(function, fullgraph=True, dynamic=False, options=options)


def observed(function: Callable[[], Any], observer: Observer) -> Any:
    """Call the function. The observer sees each of ATen's operations, its arguments and its result."""
    from torch.utils._python_dispatch import TorchDispatchMode

    class Observing(TorchDispatchMode):
        _should_skip_dynamo = staticmethod(bool)  # or the compiler is imported, which takes seconds

        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            result = func(*args, **(kwargs := kwargs or {}))
            observer(func, args, kwargs, result)
            return result

    with Observing():
        return function()
