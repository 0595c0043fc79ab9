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
