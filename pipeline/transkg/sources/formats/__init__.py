"""File formats of tables, one module each. A new format needs nothing but its module here.

A module has `SUFFIXES`, a set such as {".csv"}, and `read(path, layout) -> Grid`. Whatever it
returns goes through the same checks as every other table.
"""

from types import ModuleType

from transkg.plugins import modules_of


def table_formats() -> dict[str, ModuleType]:
    """The table formats, by file suffix."""
    return {suffix: module for module in modules_of(__name__) for suffix in module.SUFFIXES}
