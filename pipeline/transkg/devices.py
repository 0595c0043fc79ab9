"""The `device` setting, and what differs between a CPU and a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.torch_private import has_bfloat16
from transkg.errors import InputError
from transkg.progress import notice


def pick_device(setting: str) -> torch.device:
    """A GPU must run a kernel: torch also counts those that its build is too new for."""
    if setting == "cpu" or (setting == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    device, found = (
        torch.device("cuda" if setting == "auto" else setting),
        torch.cuda.device_count(),
    )
    if (device.index or 0) >= found:
        raise InputError(
            f"device is {setting}, but torch finds {found} GPUs here; set it to auto or cpu"
        )
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError) as error:  # the second from a torch built without CUDA
        fault = f"torch cannot use the GPU: {str(error).splitlines()[0]}"
        if setting != "auto":
            raise InputError(f"device is {setting}, but {fault}") from None
        notice(f"Using the CPU, since {fault}")
        return torch.device("cpu")
    return device


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def sent(array: np.ndarray, device: torch.device) -> Tensor:
    """On the device. From pinned memory, the host need not wait for the GPU to finish its work."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def fast_at_bfloat16(device: torch.device) -> bool:
    """Whether it multiplies them in hardware. Elsewhere they are slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    return has_bfloat16()


@contextmanager
def full_precision() -> Iterator[None]:
    """A user may have turned on TF32, which rounds a GPU's products more than ranking allows for."""
    products = torch.backends.cuda.matmul
    if rounds := products.fp32_precision == "tf32":
        products.fp32_precision = "ieee"
    try:
        yield
    finally:
        if rounds:
            products.fp32_precision = "tf32"
