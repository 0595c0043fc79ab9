"""The `device` setting."""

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
    return device


def fast_at_bfloat16(device: torch.device) -> bool:
    """Whether it multiplies them in hardware. Elsewhere they are slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
