"""Ways to run code faster than as it is written: `fused` and `inductor` for tensors, `loops` for arrays."""


def worthwhile(setting: str, large: bool) -> bool:
    """Whether to compile, given the `compile` setting and whether the job repays the wait."""
    return large if setting == "auto" else setting == "always"
