"""The `device` setting."""

import ctypes
import platform
from functools import cache

import torch

from transkg.errors import InputError


def pick_device(setting: str) -> torch.device:
    if setting == "auto":
        setting = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(setting)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        found = torch.cuda.device_count()
        raise InputError(
            f"device is {setting}, but torch finds {found} GPUs here; set it to auto or cpu"
        )
    _keep_freed_memory()
    return device


def fast_at_bfloat16(device: torch.device) -> bool:
    """Whether it multiplies them in hardware. Elsewhere they are slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


@cache
def _keep_freed_memory() -> None:
    """glibc returns a step's temporaries to the system, and the next step then pays a page fault
    for every 4 KiB. Letting it keep up to 256 MiB makes large steps and ranking much faster."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 2**28)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)
