import bz2
import gzip
import json
import lzma
import socket

import pytest
import rdflib

from helpers import labelled, read, signatures
from transkg.errors import InputError
from transkg.graph.graph import THING
from transkg.graph.types import ancestors
from transkg.sources.rdf import lines

X = "http://x.org/"
PREFIXES = f"""@prefix : <{X}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
TURTLE = (
    PREFIXES
    + """:a :r :b, :Zürich ; a :City ; :name "A"@en ; :near [ :r :b ] .
:r a owl:ObjectProperty ; rdfs:domain :City ; rdfs:range [ owl:unionOf (:City :Town) ] .
"""
)
TRIPLES = [(f"{X}a", f"{X}r", f"{X}Zürich"), (f"{X}a", f"{X}r", f"{X}b")]


def line(n):
    return f"<{X}s{n}> <{X}r> <{X}o{n}> .\n"


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def serialised(syntax):
    if syntax == "nquads":
        return serialised("nt").replace(" .\n", f" <{X}graph> .\n")
    return rdflib.Graph().parse(data=TURTLE, format="turtle").serialize(format=syntax)


def in_two_streams(content):
    return bz2.compress(content[:50]) + bz2.compress(content[50:])


@pytest.mark.parametrize(
    ("suffix", "syntax"),
    [
        *[("nt", "nt"), ("ttl", "nt"), ("nq", "nquads"), ("tql", "nquads"), ("ttl", "turtle")],
        *[("rdf", "xml"), ("owl", "xml"), ("owl", "turtle"), ("jsonld", "json-ld")],
    ],
)
@pytest.mark.parametrize(
    ("packing", "pack"),
    [("", bytes), (".gz", gzip.compress), (".xz", lzma.compress), (".BZ2", in_two_streams)],
)
def test_every_syntax_and_packing_gives_the_same_graph(tmp_path, suffix, syntax, packing, pack):
    graph, notes = read(
        triples=[write(tmp_path, f"g.{suffix}{packing}", pack(serialised(syntax).encode()))]
    )
    assert labelled(graph) == TRIPLES
    assert signatures(graph) == {f"{X}r": (f"{X}City", f"{X}City | {X}Town")}
    assert [(graph.entities[e], graph.types[t]) for e, t in graph.entity_types] == [
        (f"{X}a", f"{X}City")
    ]
    assert +notes.skipped == {"literals": 1, "blank_nodes": 2, "types": 1, "schema": 8}


@pytest.mark.parametrize(
    ("suffix", "syntax"), [("nt", "nt"), ("ttl", "turtle"), ("rdf", "xml"), ("jsonld", "json-ld")]
)
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, suffix, syntax):
    graph, notes = read(
        triples=[
            write(tmp_path, f"g.{suffix}", "\ufeff" + serialised(syntax).replace("\n", "\r\n"))
        ]
    )
    assert (labelled(graph), notes.bad_lines) == (TRIPLES, 0)


def test_named_graphs_are_read(tmp_path):
    document = {"@id": f"{X}g", "@graph": [{"@id": f"{X}a", f"{X}r": {"@id": f"{X}b"}}]}
    assert (
        labelled(read(triples=[write(tmp_path, "g.jsonld", json.dumps(document))])[0])
        == TRIPLES[1:]
    )


def test_several_files_are_one_graph_and_an_ontology_adds_no_triples(tmp_path):
    files = [write(tmp_path, f"{n}.nt", line(n) + line(9)) for n in range(2)]
    graph, notes = read(triples=files, ontology=[write(tmp_path, "o.ttl", TURTLE)])
    assert len(graph.splits["all"]) == 3
    assert signatures(graph)[f"{X}r"][0] == f"{X}City"
    assert (notes.skipped["repeated"], notes.skipped["outside_triples_files"]) == (1, 2)


def test_escapes_and_no_break_spaces_in_iris(tmp_path):
    graph, _ = read(
        triples=[write(tmp_path, "g.nt", f"<{X}Z\\u00FCrich><{X}r><{X}a\xa0b\u2028c>.")]
    )
    assert labelled(graph) == [(f"{X}Zürich", f"{X}r", f"{X}a\xa0b\u2028c")]


BAD = [
    f"<{X}a b> <{X}r> <{X}c> .".encode(),
    f'<{X}a\\"b> <{X}r> <{X}c> .'.encode(),
    f"<{X}a\\u0009b> <{X}r> <{X}c> .".encode(),
    f"<{X}a\\uD800> <{X}r> <{X}c> .".encode(),
    f"<{X}a\\UFFFFFFFF> <{X}r> <{X}c> .".encode(),
    f"<{X}a> <{X}r> <www.relative.org> .".encode(),
    f"<{X}a> <{X}r>".encode(),
    f"<{X}a> <{X}r> <{X}c> <{X}g> .".encode(),
    b"<http://x.org/\xed> <http://x.org/r> <http://x.org/c> .",
    b"garbage,",
]


@pytest.mark.parametrize("bad", BAD)
@pytest.mark.parametrize("name", ["g.nt", "g.ttl"])
def test_a_bad_line_is_skipped_counted_and_located(tmp_path, name, bad):
    graph, notes = read(
        triples=[
            write(tmp_path, name, f"# started\n{line(1)}".encode() + bad + b"\n" + line(2).encode())
        ]
    )
    assert (len(graph.splits["all"]), notes.bad_lines) == (2, 1)
    assert notes.first_bad_lines[0].startswith(f"{name}:3: ")


@pytest.mark.parametrize(
    ("good", "bad", "refused"),
    [(1, 100, True), (200, 100, False), (9_000, 101, True), (10_000, 101, False), (0, 1, True)],
)
def test_too_many_bad_lines_are_an_error(tmp_path, good, bad, refused):
    path = write(tmp_path, "g.nt", "oops\n" * bad + "".join(map(line, range(good))))
    if refused:
        with pytest.raises(InputError, match=rf"{bad} of .* are bad.*g\.nt:1"):
            read(triples=[path])
    else:
        assert read(triples=[path])[1].bad_lines == bad


def test_chunks_on_many_cores_keep_line_numbers_and_never_enter_a_graph(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(rdflib.Graph, "add", None)
    text = "".join("oops\n" if n == 776 else line(n) for n in range(1000))
    graph, notes = read(triples=[write(tmp_path, "g.nt.bz2", in_two_streams(text.encode()))])
    assert len(graph.splits["all"]) == 999
    assert notes.first_bad_lines[0].startswith("g.nt.bz2:777: ")


@pytest.mark.parametrize(
    ("ending", "more"),
    [
        (f"@prefix : <{X}> .\n:a :r :b .\n", 1),
        (f"<{X}a> <{X}r> <{X}b> ;\n  <{X}s> <{X}b>, <{X}c> .\n", 3),
        (f"<{X}a>\n<{X}r>\n<{X}b> .\n", 1),
        (f"<{X}a> a <{X}City> .\n", 0),
        (f'<{X}a> <{X}r> """One.\n{line("quoted")}""" .\n', 0),
    ],
)
def test_turtle_that_starts_like_a_dump_is_read_whole(tmp_path, monkeypatch, ending, more):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 4000)
    graph, notes = read(triples=[write(tmp_path, "g.ttl", "".join(map(line, range(200))) + ending)])
    assert (len(graph.splits["all"]), notes.bad_lines, notes.skipped["repeated"]) == (
        200 + more,
        0,
        0,
    )


@pytest.mark.parametrize(
    "damage", [f'<{X}a> <{X}r> "1"^^<double> .\n', line(-1).strip() + line(-2)]
)
def test_damage_that_happens_to_be_turtle_does_not_make_a_dump_a_document(tmp_path, damage):
    graph, notes = read(
        triples=[write(tmp_path, "g.ttl", "".join(map(line, range(500))) + damage + "oops\n")]
    )
    assert len(graph.splits["all"]) == 500
    assert notes.bad_lines + notes.skipped["literals"] == 2


def test_json_ld_iris_with_spaces_are_counted_as_bad(tmp_path):
    nodes = [
        {"@id": f"{X}a", "r": [f"{X}b", f"{X}New York"]},
        {"@id": f"{X}New York", "r": f"{X}b"},
    ]
    document = {"@context": {"r": {"@id": f"{X}r", "@type": "@id"}}, "@graph": nodes}
    nodes += [{"@id": f"{X}a", "@type": f"{X}{kind}"} for kind in "ABC"]
    graph, notes = read(triples=[write(tmp_path, "g.jsonld", json.dumps(document))])
    assert (labelled(graph), notes.bad_lines) == (TRIPLES[1:], 2)


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16"])
def test_xml_declares_its_own_encoding(tmp_path, encoding):
    content = serialised("xml").replace("utf-8", encoding).encode(encoding)
    assert labelled(read(triples=[write(tmp_path, "g.rdf", content)])[0]) == TRIPLES


def test_literal_subjects_and_blank_predicates_are_no_triples(tmp_path):
    graph, _ = read(
        triples=[write(tmp_path, "g.ttl", PREFIXES + ':a :r :b . "A" :r :b . :a _:p :b .')]
    )
    assert labelled(graph) == TRIPLES[1:]


def test_relative_iris_do_not_depend_on_where_the_file_is(tmp_path):
    graph, _ = read(triples=[write(tmp_path, "g.ttl", "<a> <r> <#b> .")])
    assert labelled(graph) == [("file:///a", "file:///r", "file:///#b")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.ttl", PREFIXES + ":a :r :b .\n:a nope:r :b .", r"g\.ttl.*line 4"),
        ("g.rdf", "<rdf:RDF", r"g\.rdf: not valid xml"),
        ("g.jsonld", "{\n,", r"g\.jsonld:2"),
        ("g.nt.bz2", bz2.compress(line(1).encode())[:-9], r"g\.nt\.bz2: cannot be read"),
        ("g.nt.gz", "plain", r"g\.nt\.gz: cannot be read"),
        ("g.xls", "", r"g\.xls: the name does not tell the format"),
    ],
)
def test_a_broken_file_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(triples=[write(tmp_path, name, content)])


def test_reading_opens_no_address(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/x"
        for context in (url, [{}, url], {"@import": url}, {"p": {"@id": f"{X}p", "@context": url}}):
            with pytest.raises(InputError, match="never fetched"):
                read(
                    triples=[
                        write(
                            tmp_path, "g.jsonld", json.dumps({"@context": context, "p": {"q": 1}})
                        )
                    ]
                )
        xml = f"""<!DOCTYPE r SYSTEM "{url}" [<!ENTITY e SYSTEM "{url}">]>
        <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="{X}" xmlns:o="http://www.w3.org/2002/07/owl#">
        <r:Description r:about="{X}a"><x:r r:resource="{X}b"/>
        <x:n>&e;</x:n><o:imports r:resource="{url}"/></r:Description></r:RDF>"""
        assert labelled(read(triples=[write(tmp_path, "g.rdf", xml)])[0]) == TRIPLES[1:]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("", THING),
        (":r rdfs:domain owl:Thing .", THING),
        (":r rdfs:domain :A, owl:Thing .", "A"),
        (":r rdfs:domain :A, :B . :A rdfs:subClassOf :M . :M rdfs:subClassOf :B .", "A"),
        (":r rdfs:domain :B, :A .", "A | B"),
        (":r rdfs:domain [ owl:unionOf (:B [ owl:unionOf (:A :C) ]) ] .", "A | B | C"),
        (":r rdfs:domain :A, [ owl:unionOf (:A :B) ] .", "A"),
        (":r rdfs:domain [ a owl:Restriction ] .", THING),
        (":r rdfs:subPropertyOf :p . :p rdfs:subPropertyOf :q, :r . :q rdfs:domain :A .", "A"),
        (":r rdfs:subPropertyOf :p ; rdfs:domain :B . :p rdfs:domain :A .", "B"),
        (f":r rdfs:domain <{X}A_,_B> .", "A | B"),
        (f":r rdfs:domain <{X}A,_B> . :a a <{X}A,_B> .", "A,_B"),
    ],
)
def test_the_rules_for_a_domain(tmp_path, schema, expected):
    graph, _ = read(triples=[write(tmp_path, "g.ttl", f"{PREFIXES}:a :r :b . {schema}")])
    assert signatures(graph)[f"{X}r"][0].replace(X, "") == expected


def test_an_instance_reaches_unions_and_equivalent_classes(tmp_path):
    schema = ":a :r :b ; a :Sub . :r rdfs:domain :A, :B . :Sub rdfs:subClassOf :Same ."
    schema += ":A owl:equivalentClass :Same ."
    graph, _ = read(triples=[write(tmp_path, "g.ttl", PREFIXES + schema)])
    assert ancestors(graph)[graph.entity_types[0, 1], graph.slots[0, 0]]


def test_blank_nodes_of_two_files_are_kept_apart(tmp_path):
    def union(relation, member):
        return (
            f"<{X}a> <{X}{relation}> <{X}b> .\n<{X}{relation}> <{rdflib.RDFS.domain}> _:u .\n"
            f"_:u <{rdflib.OWL.unionOf}> _:l .\n_:l <{rdflib.RDF.first}> <{X}{member}> .\n"
        )

    graph, _ = read(triples=[write(tmp_path, f"{r}.nt", union(r, m)) for r, m in ("rA", "sB")])
    assert signatures(graph) == {f"{X}r": (f"{X}A", THING), f"{X}s": (f"{X}B", THING)}
