"""torch.compile, on machines that may have no C++ compiler or no Triton. It takes many seconds."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

from transkg.caching import compiled_folder
from transkg.compiling.torch_private import compiled
from transkg.progress import notice

_say_once = cache(notice)


class Compiled:
    """A function that changes no tensor, compiled on first use. If that fails, it runs as it is."""

    def __init__(self, function: Callable[..., Any], recomputes: bool = False) -> None:
        """With `recomputes`, what a loop needs twice is found twice, and not written to memory."""
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(compiled_folder() / "torch"))
        self.plain, self.recomputes = function, recomputes
        self.function: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        try:
            self.function = self.function or compiled(self.plain, self.recomputes)
            return self.function(*arguments)
        except Exception as error:
            self.function, result = self.plain, self.plain(*arguments)  # its own fault raises again
            say_not_compiled(error)
            return result


def say_not_compiled(error: Exception) -> None:
    _say_once(f"Running without compiling, which is slower: {str(error).partition('\n')[0]}")
