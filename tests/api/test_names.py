"""Names: how they are matched, and that they reach every answer."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import transkg
from helpers import graph_with, town_triples
from transkg.api.names import Names

DBR = "http://dbpedia.org/resource/"
LABELS = [
    *(
        DBR + x
        for x in ("São_Paulo", "AC/DC", "%22Heroes%22", "Red", "RED", "Lyon", "Alien:_Covenant")
    ),
    *(
        "http://example.org/geo#Lyon",
        "/m/027rn",
        "New York",
        "dbr:Oslo",
        "g1",
        "g2",
        "g3",
        "user:42",
    ),
]
NAMES = Names(graph_with(LABELS, g1="APC", g2="insulin", g3="insulin"), "entities")


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("são paulo", 0),
        ("Sa\u0303o_Paulo", 0),
        (f"<{DBR}S%C3%A3o_Paulo>", 0),
        ("DBR:são_paulo", 0),
        ("ac/dc", 1),
        ('"Heroes"', 2),
        ("RED", 4),
        ("dbr:RED", 4),
        ("dbr:lyon", 5),
        ("alien: covenant", 6),
        ("geo:Lyon", 7),
        ("027rn", 8),
        ("new_york", 9),
        (f"{DBR}Oslo", 10),
        ("apc", 11),
    ],
)
def test_an_argument_is_found_as_people_type_it(name, number):
    assert NAMES.of_argument(name) == number


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Lyon", "ambiguous.*resource/Lyon.*geo#Lyon"),
        ("Insulin", r"ambiguous.*'g2' \(insulin\) or 'g3' \(insulin\)"),
        ("red", "ambiguous"),
        ("DC", "no entity"),
        ("Re:Red", "no entity"),
        ("", "no entity"),
        ("Sao Paulo", "Did you mean.*São_Paulo"),
        ("wd:Lyon", "no entity.*Did you mean"),
        ("http://other.org/Red", "no entity"),
    ],
)
def test_a_doubtful_argument_never_gets_another_entitys_answer(name, message):
    with pytest.raises(transkg.InputError, match=message):
        NAMES.of_argument(name)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("g2", 12),
        ("APC", 11),
        ("Red", 3),
        ("dbr:RED", 4),
        (f"<{DBR}Lyon>", 5),
        ("geo:Lyon", 7),
        (f"{DBR}Oslo", 10),
        ("urn:x-transkg:New%20York", 9),
        ("42", 14),
        ("Bergen", None),
    ],
)
def test_a_cell_matches_letter_for_letter(cell, number):
    assert NAMES.of_cell(cell) == number


@pytest.mark.parametrize(
    ("cell", "candidate"),
    [
        ("Apc", "g1"),
        ("insulin", "g3"),
        ("wd:Oslo", "dbr:Oslo"),
        ("wd:New York", "New York"),
        ("New_York", "New York"),
        ("Sao_Paulo", "São_Paulo"),
        ("item:42", "user:42"),
        ("http://other.org/RED", "resource/RED"),
    ],
)
def test_a_near_miss_in_a_cell_is_refused_with_its_candidates(cell, candidate):
    with pytest.raises(transkg.InputError, match=candidate):
        NAMES.of_cell(cell)


WORDS = sorted({word for triple in town_triples() for word in triple})
IDS = {word: f"Q{number}" for number, word in enumerate(WORDS)}
TRIPLES = [tuple(map(IDS.get, triple)) for triple in town_triples()]
NODES = pd.DataFrame(
    [(id_, word, f"about {word}", word.rstrip("-0123456789")) for word, id_ in IDS.items()],
    columns=["id", "name", "description", "type"],
)


@cache
def model():
    wrong = (IDS["person3-3"], IDS["livesIn"], IDS["town6"])
    return transkg.fit([*TRIPLES, wrong], "transet_plus", nodes=NODES, dim=16)


def test_every_answer_has_ids_and_names(tmp_path):
    model().save(tmp_path)
    loaded = transkg.load(tmp_path)
    assert tuple(loaded.names().loc[IDS["town1"]]) == ("town1", "about town1")
    best = loaded.predict("PERSON1-3", "livesin", known="none")
    assert (best["tail"][0], best["tail_name"][0]) == (IDS["town1"], "town1")
    assessed = loaded.assess([("person1-3", "livesIn", IDS["town1"])])
    for answers in (best, assessed, loaded.discover(5), loaded.audit(5)):
        assert list(answers)[3:6] == ["head_name", "relation_name", "tail_name"]
        for role in ("head", "relation", "tail"):
            assert answers[f"{role}_name"].map(IDS).tolist() == answers[role].tolist()
    assert best.support[0] == [tuple(map(IDS.get, step)) for step in best.support_names[0]] != []
    assert loaded.audit(20).reason.str.contains("rival value: town3").any()
    assert loaded.similar("town1", 3, type="town").entity_name.str.startswith("town").all()


def test_the_terminal_shows_names_and_programs_get_ids_too(run_command, tmp_path):
    model().save(tmp_path / "model")
    query = "predict", "model", "--head", "person1-3", "--relation", "livesIn", "--known", "none"
    table = run_command(*query, "--format", "table")
    assert table.splitlines()[1].split()[:3] == ["person1-3", "livesIn", "town1"]
    assert "Q" not in table
    assert json.loads(run_command(*query, "--format", "json"))[0]["tail"] == IDS["town1"]
    Path("answers.tsv").write_text(run_command(*query))
    assert run_command("score", "model", "answers.tsv").count("\n") == 11


def test_a_folder_whose_names_were_changed_is_refused(tmp_path):
    model().save(tmp_path)
    (tmp_path / "names.json").write_text("{}")
    with pytest.raises(transkg.InputError, match=r"names\.json: it has changed"):
        transkg.load(tmp_path)


def test_extend_neither_merges_nor_creates_a_near_miss_unless_exact():
    rows = [("new", "knows", "person0-0"), ("Town0", "mayor", "person0-0")]
    with pytest.raises(transkg.InputError, match=r"row 1: .*'Town0'.*\(town0.*--exact"):
        model().extend(rows)
    rows = [(head, relation, IDS[tail]) for head, relation, tail in rows]
    assert model().extend(rows, exact=True).entities == [*model().entities, "Town0", "new"]


def test_extend_takes_the_names_and_types_of_new_entities():
    nodes = pd.DataFrame({"id": ["N1", "N2"], "name": ["Ann", "Rex"], "type": ["person", "dog"]})
    grown = model().extend([("N1", "knows", "person5-1"), ("N2", "knows", "N1")], nodes=nodes)
    assert grown.similar("ann", 1, type="dog").entity_name.tolist() == ["Rex"]
    assert "Ann" in grown.similar("person5-1", 1000, type="person").entity_name.tolist()
    assert grown.names().name[IDS["town1"]] == "town1"


def test_extend_skips_what_is_known_or_false(capsys):
    false = [(IDS["town0"], IDS["mayor"], "nobody", -1)]
    grown = model().extend([(*triple, 1) for triple in TRIPLES] + false)
    assert grown.entities == model().entities
    np.testing.assert_array_equal(grown.score(TRIPLES), model().score(TRIPLES))
    pd.testing.assert_frame_equal(grown.discover(5), model().discover(5))
    assert f"skipped {len(TRIPLES):,} triples that are known already" in capsys.readouterr().err


def test_ids_that_are_numbered_within_each_type_are_looked_up_with_their_types():
    rows = [("drug", n, "binds", "gene", (n + m) % 9) for n in range(9) for m in range(3)]
    frame = pd.DataFrame(rows, columns=["head_type", "head", "relation", "tail_type", "tail"])
    trained = transkg.fit(frame, "transe", epochs=1)
    assert trained.assess(frame[:1]).iloc[0, :3].tolist() == ["drug:0", "binds", "gene:0"]
    assert trained.extend(frame[:1].assign(head_type="virus")).entities[-1] == "virus:0"
