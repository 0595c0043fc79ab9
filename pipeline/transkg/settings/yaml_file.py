"""YAML as DVC reads it: version 1.2, where 1e-5 is a number and a repeated key an error."""

import math
import re
from pathlib import Path
from typing import Any

import yaml
from yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from transkg.errors import InputError

LARGEST, DEEPEST = 2**20, 30  # characters, with each alias written out; levels of nesting

# The types of unquoted values. PyYAML's own are those of YAML 1.1, where `no` is false and 010 is 8.
TYPES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0b[01_]+|0o[0-7_]+|0x[0-9a-fA-F_]+|[0-9][0-9_]*)",
    "float": r"[-+]?([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "timestamp": r"[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "merge": r"<<",
}


class Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        None: [
            (f"tag:yaml.org,2002:{name}", re.compile(rf"({form})\Z"))
            for name, form in TYPES.items()
        ]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if (key.tag, key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1}: the key {key.value} is repeated")
            seen.add((key.tag, key.value))
        return node

    def construct_integer(self, node: yaml.ScalarNode) -> int:
        digits = self.construct_scalar(node).replace("_", "")
        return int(digits, 10 if digits.lstrip("+-").isdigit() else 0)


Loader.add_constructor("tag:yaml.org,2002:int", Loader.construct_integer)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return parse_yaml(file.read(LARGEST + 1), path.name)
    except OSError as error:
        raise InputError(str(error)) from None


def parse_yaml(content: bytes, name: str) -> Any:
    try:
        _check_size(content)
        return yaml.load(content, Loader)
    except (
        yaml.YAMLError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        OverflowError,
    ) as error:
        # Tags such as !!int, dates and escapes bring the errors that are not YAML's own.
        raise InputError(str(error).replace("<byte string>", name)) from None


def _check_size(content: bytes) -> None:
    too_large = f"is over {LARGEST >> 20} MiB, with each alias written out"
    if len(content) > LARGEST:
        raise InputError(f"the file {too_large}")
    size, anchored = 0.0, dict[str | None, float]()
    starts: list[tuple[str | None, float]] = []
    for event in yaml.parse(content, Loader):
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
            where = f"line {event.start_mark.line + 1}: " if event.start_mark else ""
            raise InputError(f"{where}the file {cause}")
