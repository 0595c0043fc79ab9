"""Which syntax a file's suffix names."""

QUAD_SUFFIXES = {".nq", ".nquads", ".tql"}
LINE_SUFFIXES = QUAD_SUFFIXES | {".nt", ".ntriples", ".ttl"}  # DBpedia's .ttl files are N-Triples

SYNTAXES = {  # by rdflib's names
    ".ttl": "turtle",
    ".turtle": "turtle",
    ".n3": "n3",
    ".trig": "trig",
    ".rdf": "xml",
    ".rdfs": "xml",
    ".owl": "xml",
    ".xml": "xml",
    ".jsonld": "json-ld",
    ".json": "json-ld",
}
