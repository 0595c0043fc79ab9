"""How a label, the id that the user's data gives an entity, relation or type, is written elsewhere."""

import re
from urllib.parse import quote, unquote

PREFIXES = {
    "dbr": "http://dbpedia.org/resource/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "schema": "http://schema.org/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
}
OWN_NAMESPACE = "urn:x-transkg:"  # in N-Triples, of a label that is no IRI

# What comes before the local name. DBpedia's own may hold a slash, as AC/DC does.
NAMESPACE = re.compile(r"\w+://[^/]+/resource/|(?:\w+://|/).*[/#](?=.)|[a-z][\w-]*:(?=[^\s_/])")
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.\-]*:")
BARRED_FROM_IRI = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})|#(?=.*#)')

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
BREAKS = {ord(character): quote(character) for character in "\t\r\n"}
# What a spreadsheet would run as a formula, or a reader skip as a comment. A signed number is neither.
FORMULA = re.compile(r"""[\s"']*(?:[=@#]|[+-](?![\d.]*\Z))""")


def local_name(label: str) -> str:
    """The label without its namespace or prefix: `Lyon` for dbr:Lyon."""
    return label[found.end() :] if (found := NAMESPACE.match(label)) else label


def default_name(label: str) -> str:
    """The name of something that the data does not name: an IRI's local name, or the label."""
    return local_name(label) if "://" in label else label


def as_iri(label: str, base: str = OWN_NAMESPACE) -> str:
    """`base` is the namespace of a label that is no IRI."""
    prefix, _, local = label.partition(":")
    if local and prefix in PREFIXES:
        label = PREFIXES[prefix] + local
    if SCHEME.match(label):
        return BARRED_FROM_IRI.sub(lambda found: quote(found[0]), label)
    return base + quote(label)


def from_iri(iri: str) -> str:
    """Undo `as_iri` for a label that it put in our own namespace."""
    return unquote(iri.removeprefix(OWN_NAMESPACE)) if iri.startswith(OWN_NAMESPACE) else iri


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal."""
    return CONTROL.sub("�", text)


def as_cell(text: str) -> str:
    """Text for a TSV file. An apostrophe keeps a spreadsheet from running it as a formula."""
    return "'" * bool(FORMULA.match(text)) + text.translate(BREAKS)


def from_cell(cell: str) -> str:
    """Remove the apostrophe that `as_cell` adds."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
