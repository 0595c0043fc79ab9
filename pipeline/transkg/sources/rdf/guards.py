"""What rdflib must be kept from: fetching, and documents that are small but expand without end."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers import expat

from transkg.errors import InputError

XML_EXPANSION, XML_DEPTH = 20, 10_000
SPACE = "{space}"  # stands for one in JSON-LD: still no valid IRI, so such an IRI counts as bad


def check_xml(path: Path, content: bytes) -> None:
    """rdflib joins a text piece by piece, so even expat's own limit on entities leaves it hours."""
    parser, room, depth = expat.ParserCreate(), XML_EXPANSION * len(content) + 2**16, 0

    def count(characters: int, levels: int) -> None:
        nonlocal room, depth
        room, depth = room - max(characters, XML_EXPANSION), depth + levels
        if room < 0 or depth > XML_DEPTH:
            entities = f"its entities expand to over {XML_EXPANSION} times its size"
            cause = entities if room < 0 else f"it nests more than {XML_DEPTH:,} levels deep"
            raise InputError(f"{path}:{parser.CurrentLineNumber}: {cause}, which is the limit")

    def start(name: str, attributes: dict[str, str]) -> None:
        if depth == 0 and name.lower() == "html":
            raise InputError(f"{path}: is a web page, not RDF. Did its download fail?")
        count(sum(map(len, attributes.values())), 1)

    parser.CharacterDataHandler = lambda text: count(len(text), 0)
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: count(0, -1)
    with suppress(expat.ExpatError):  # rdflib will meet it too
        parser.Parse(content, True)


def checked_json(path: Path, text: str) -> str:
    """rdflib would fetch a remote context, and drop an IRI that holds a space without a word."""

    def checked(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {checked(name): checked(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [checked(each, key) for each in value]
        if isinstance(value, str) and key in ("@context", "@import"):
            raise InputError(
                f"{path}: its context is at {value}, which is never fetched; inline it"
            )
        return value.replace(" ", SPACE) if isinstance(value, str) else value

    try:
        return json.dumps(checked(json.loads(text)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
