"""YAML as DVC reads it: version 1.2, where 1e-5 is a number and a repeated key an error."""

import math
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from transkg.errors import InputError

LARGEST, DEEPEST = 2**20, 30  # characters, with each alias written out; levels of nesting


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            _check_size(content := file.read(LARGEST + 1))
        return YAML(typ="safe", pure=True).load(content)
    except (OSError, YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        # Tags such as !!int, dates and %YAML bring the errors that are not YAML's own.
        raise InputError(str(error).replace("<byte string>", path.name)) from None


def _check_size(content: bytes) -> None:
    too_large = f"is over {LARGEST >> 20} MiB, with each alias written out"
    if len(content) > LARGEST:
        raise InputError(f"the file {too_large}")
    size, anchored = 0.0, dict[str | None, float]()
    starts: list[tuple[str | None, float]] = []
    for event in YAML(typ="safe", pure=True).parse(content):
        if isinstance(event, CollectionStartEvent):
            starts.append((event.anchor, size))
            size, anchored[event.anchor] = size + 1, math.inf  # if it held itself
        elif isinstance(event, CollectionEndEvent):
            anchor, start = starts.pop()
            anchored[anchor] = size - start
        elif isinstance(event, ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            size += anchored[event.anchor]
        elif isinstance(event, AliasEvent):
            size += anchored.get(event.anchor, 0)
        if size > LARGEST or len(starts) > DEEPEST:
            cause = too_large if size > LARGEST else f"nests more than {DEEPEST} levels deep"
            raise InputError(f"line {event.start_mark.line + 1}: the file {cause}")
