import csv
import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from helpers import labelled, read, signatures
from transkg.errors import InputError
from transkg.graph.export import write_tables
from transkg.graph.graph import SPLITS, THING

ROWS = [
    ("NA", "null", "007"),
    ("7", "null", "nan"),
    ('"Big Al', "lives in", "Smyrna, Georgia"),
    ("#hash", "a;b", "None"),
    ("Zürich", "null", " padded "),
    ("=1+1", "null", "NA"),
]
PLAIN = [("ann", "knows", "bob"), ("bob", "knows", "cy"), ("cy", "likes", "ann")]
HEADER = ("head", "relation", "tail")


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def quoted(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def zipped(name, text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
        archive.writestr(f"__MACOSX/._{name}", "")
    return content.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active.iter_rows() for cell in row if cell.value):
        cell.data_type = "s"  # =1+1 too
    book.save(content := io.BytesIO())
    return content.getvalue()


def triples(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return sorted(labelled(read(triples=[folder / name])[0]))


FORMS = {
    "plain.tsv": tsv(ROWS),
    "plain.csv": quoted(ROWS),
    "packed.tsv.gz": gzip.compress(tsv(ROWS).encode()),
    "tabs.csv": tsv(ROWS),
    "commas.txt": quoted(ROWS),
    "windows.tsv": "\ufeff" + tsv(ROWS).replace("\n", "\r\n"),
    "old-mac.tsv": tsv(ROWS).replace("\n", "\r"),
    "no-final-newline.tsv": tsv(ROWS)[:-1],
    "blank-rows.tsv": "\n\t\t\n" + tsv(ROWS).replace("\n", "\n \n"),
    "blank-rows.csv": ",,\n" + quoted(ROWS) + ",,\n\n",
    "empty-columns.csv": quoted([(*row, "", "") for row in ROWS]),
    "semicolons.csv": quoted(ROWS, delimiter=";"),
    "all-quoted.csv": quoted(ROWS, quoting=csv.QUOTE_ALL),
    "all-quoted.tsv": quoted([HEADER, *ROWS], quoting=csv.QUOTE_ALL, delimiter="\t"),
    "header.tsv": tsv([("HEAD", " Relation", "tail "), *ROWS]),
    "rdf-names.csv": quoted([("Subject", "Predicate", "Object"), *ROWS]),
    "id-names.csv": quoted([("head_id", "Relation ID", "tail-entity"), *ROWS]),
    "edge-list.csv": quoted([("Source", "Target", "Type"), *((h, t, r) for h, r, t in ROWS)]),
    "reordered.csv": quoted([HEADER[::-1], *(row[::-1] for row in ROWS)]),
    "extra-columns.csv": quoted(
        [("", *HEADER, "note"), *((n, *row, "x\ny") for n, row in enumerate(ROWS))]
    ),
    "titled.csv": "Our graph, 2026\n\n" + quoted([HEADER, *ROWS], delimiter=";"),
    "long-title.csv": "Our graph, exported, 2026\n" + quoted([HEADER, *ROWS]),
    "padded-title.csv": quoted([("My knowledge graph", "", ""), HEADER, *ROWS]),
    "title-only.tsv": "Facts\n" + tsv(ROWS),
    "comments.tsv": "# one two\n" + tsv(ROWS) + "# end\n",
    "prose-comments.csv": "# made by Ann, Bob, Cy\n" + quoted(ROWS) + "# in May, 2026\n",
    "provenance.csv": quoted([("s", "p", "o", "source"), *((*row, "wiki") for row in ROWS)]),
    "edge-labels.csv": quoted([("from", "to", "label"), *((h, t, r) for h, r, t in ROWS)]),
    "neo4j.csv": quoted([(":START_ID", ":END_ID", ":TYPE"), *((h, t, r) for h, r, t in ROWS)]),
    "pandas.csv": pd.DataFrame(ROWS).to_csv(),
    "joined.tsv": tsv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "typed-and-labelled.csv": quoted(
        [("source", "type", "target", "label"), *((*row, 1) for row in ROWS)]
    ),
    "commented-out.tsv": tsv(
        [*ROWS, ("#p1", "null", "x"), ("# p2", "works", "x"), ("#NA", "was", "x")]
    ),
    "packed.tsv.zst": pa.compress(tsv(ROWS).encode(), "zstd", asbytes=True),
    "packed.zip": zipped("facts.csv", quoted(ROWS)),
    "sheet.xlsx": workbook([("Our graph",), (), HEADER, *ROWS]),
    "edges.sif": tsv(ROWS),
    "labelled.tsv": tsv([*((*row, "1") for row in ROWS), ("x", "null", "y", "-1")]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_ordinary_form_gives_the_same_labels(tmp_path, name):
    assert triples(tmp_path, name, FORMS[name]) == sorted(ROWS)


@pytest.mark.parametrize(
    ("name", "separator"), [("a.csv", ", "), ("a.txt", " "), ("a.txt", " | "), ("a.tsv", "  \t")]
)
def test_hand_typed_spacing(tmp_path, name, separator):
    assert triples(tmp_path, name, "\n".join(map(separator.join, PLAIN))) == PLAIN


def test_triples_that_resemble_a_header_stay_triples(tmp_path):
    rows = [
        ("subject_1", "property_3", "object_7"),
        *PLAIN,
        ("s", "p", "o"),
        ("target_1", "type", "source_2"),
    ]
    assert triples(tmp_path, "a.tsv", tsv(rows)) == sorted(rows)


def test_parquet_by_name_or_place_with_numbers_as_text(tmp_path):
    pd.DataFrame(ROWS, columns=HEADER, index=list("abcdef")).iloc[:, ::-1].to_parquet(
        tmp_path / "a.parquet"
    )
    pd.DataFrame([(1, "r", 2)], columns=list("xyz")).astype({"y": "category"}).to_parquet(
        tmp_path / "b.parquet"
    )
    graph, _ = read(triples=[tmp_path / "a.parquet", tmp_path / "b.parquet"])
    assert sorted(labelled(graph)) == sorted([*ROWS, ("1", "r", "2")])

    pd.DataFrame([PLAIN[0], ("a", None, "b")], columns=HEADER).to_parquet(tmp_path / "c.parquet")
    with pytest.raises(InputError, match=r"c\.parquet:2: the relation is empty"):
        read(triples=[tmp_path / "c.parquet"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", tsv([*PLAIN, ("a", "r")]), ":4: expected head, relation, tail; found 2"),
        ("a.csv", '0,"Oslo"\n', ":1: expected head, relation, tail; found 2"),
        ("a.tsv", tsv([*PLAIN, ("a", "", "b")]), ":4: the relation is empty"),
        ("a.csv", quoted([HEADER, *PLAIN]) + "a,r,Smyrna, Georgia\n", ":5: expected"),
        ("a.csv", quoted(PLAIN) + "a,r,Smyrna, Georgia\n", ":4: "),
        ("a.csv", quoted(PLAIN) + '"Big Al,r,b\nc,r,d\n', ":4: a quote is unclosed"),
        ("a.csv", quoted([*PLAIN, ("a\nb", "r", "c")]), ":4: the head holds a tab, line break"),
        (
            "a.tsv",
            tsv([(*row, "wiki") for row in PLAIN]),
            ":1: the table has 4 columns and no header",
        ),
        (
            "a.csv",
            "Source,Target,Type,Label\na,b,Directed,r\nb,c,Directed,s\nc,a,Directed,u\n",
            ":1: .* could each be the relation",
        ),
        (
            "a.csv",
            "h,r,t,ok\na,r,b,True\na,r,c,False\n",
            ":1: the column 'ok' holds only false and true",
        ),
        ("a.csv", "h,r,t\n1.23457E+17,r,b\n", ":2: the head is a long number that has lost digits"),
        ("a.xlsx", "text", ": not an Excel workbook"),
        ("a.csv", "a,1;r;b,2\nc,3;r;d,4\n", ":1: commas and semicolons could each be"),
        ("a.tsv", "ann knows bob\n" + tsv(PLAIN), ":1: .* either a title or a row"),
        (
            "a.tsv",
            tsv([*PLAIN, ("cy", "knows", "bob ")]),
            ":4: 'bob ' and 'bob' differ only by spaces",
        ),
        ("a.tsv", tsv([("Wer", "Was", "Wen"), *PLAIN * 4]), ":1: .* like a header"),
        ("a.tsv", tsv([*PLAIN, ROWS[4]]).encode("cp1252"), ":4: the text is not UTF-8"),
        ("a.tsv", tsv(PLAIN).encode("utf-16"), ":1: the text is not UTF-8"),
        (
            "a.csv",
            "from,relation,to,source\na,r,b,c\n",
            ":1: 'source' and 'from' could each be the head",
        ),
        ("a.csv", "head_id,head_name,relation,tail\n1,a,r,b\n", ":1: .* could each be the head"),
        ("a.csv", "head,tail,kind\na,b,r\n", ":1: no column is named `relation`"),
        ("a.csv", "h,r,t,ok\na,r,b,1\na,r,c,-1\n", ":1: the column 'ok' holds only -1 and 1"),
        ("a.tsv", tsv([*PLAIN, HEADER, *PLAIN]), ":1: rows stand above the header"),
        (
            "a.parquet",
            pd.DataFrame(PLAIN, columns=["head", "tail", "x"]).to_parquet(),
            ": no column is named",
        ),
        ("a.parquet", "text", ": not a Parquet table"),
    ],
)
def test_what_is_wrong_or_ambiguous_names_file_line_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=name + message):
        triples(tmp_path, name, content)


def fill(folder, **files):
    for name, content in files.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(content, encoding="utf-8")
    return folder


def test_a_ready_split_stays_as_published_with_its_types_and_false_triples(tmp_path):
    fill(
        tmp_path,
        train_tsv=tsv([*PLAIN, PLAIN[0]]),
        dev_csv="ann,knows,cy,1\nann,knows,ann,-1\n",
        test_txt=tsv(
            [(*HEADER, "label"), ("ann", "knows", "new", "1"), ("ann", "knows", "odd", "-1")]
        ),
        relation_types_tsv="knows\tPerson\tThing\nlikes\t\tPerson\nunused\tA\n",
        entity_types_csv="Entity,Type\nann,Person,Singer\nbob\nnobody,Person\n",
    )
    graph, notes = read(splits=tmp_path)
    assert +notes.skipped == {"types_without_facts": 1, "signatures_without_facts": 1}
    assert labelled(graph, "train") == [*PLAIN, PLAIN[0]]
    assert labelled(graph, "valid") == [("ann", "knows", "cy")]
    assert labelled(graph, "test_false") == [("ann", "knows", "odd")]
    assert signatures(graph) == {"knows": ("Person", THING), "likes": (THING, "Person")}
    assert [(graph.entities[e], graph.types[t]) for e, t in graph.entity_types] == [
        ("ann", "Person"),
        ("ann", "Singer"),
    ]


def test_the_tables_that_split_writes_read_back_the_same(tmp_path):
    graph, _ = read(
        splits=fill(
            tmp_path,
            train_csv=quoted(ROWS),
            valid_csv="NA,null,7,1\n7,null,7,-1",
            test_csv="7,null,NA",
        )
    )
    (tmp_path / "out").mkdir()
    write_tables(graph, tmp_path / "out", labelled={"valid"})
    again, _ = read(splits=tmp_path / "out")
    assert all(labelled(again, part) == labelled(graph, part) for part in (*SPLITS, "valid_false"))


def test_stray_spaces_are_found_across_files(tmp_path):
    with pytest.raises(InputError, match=r"test\.tsv:1: 'cy ' and 'cy' differ"):
        read(
            splits=fill(
                tmp_path, train_tsv=tsv(PLAIN), valid_tsv=tsv(PLAIN), test_tsv="ann\tknows\tcy \n"
            )
        )


def test_a_missing_or_doubled_table_is_named(tmp_path):
    with pytest.raises(InputError, match="has no valid table"):
        read(splits=fill(tmp_path, train_tsv=tsv(PLAIN)))
    with pytest.raises(InputError, match=r"both train\.csv and train\.tsv"):
        read(splits=fill(tmp_path, train_csv=quoted(PLAIN)))


OPENKE = {
    "entity2id_txt": "3\r\nNew York\t2\r\n007\t0\r\nNA\t1\r\n",
    "relation2id_txt": "1\nnear 0\n",
    "train2id_txt": "2\n0 1 0\n1 2 0\n",
    "valid2id_txt": "1\n2\t0\t0\n",
    "test2id_txt": "1\n0 2 0\n",
}


def test_openke_folders_list_head_tail_relation(tmp_path):
    graph, _ = read(splits=fill(tmp_path, **OPENKE))
    assert labelled(graph, "train") == [("007", "near", "NA"), ("NA", "near", "New York")]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test2id_txt": "1\n0 9 0\n"}, "test2id.txt:2: no name is listed for the id '9'"),
        ({"test2id_txt": "2\n0 2 0\n"}, "test2id.txt:1: announces 2 rows, but 1 follow"),
        ({"test2id_txt": "1\n0 2\n"}, "test2id.txt:2: expected 3 ids"),
        ({"entity2id_txt": '0,"Oslo"\n'}, "entity2id.txt:1: expected a name, a tab and an id"),
        ({"entity2id_txt": "a\t0\nb\t0\n"}, "entity2id.txt:2: .* listed twice"),
    ],
)
def test_a_faulty_openke_folder(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read(splits=fill(tmp_path, **OPENKE | change))


def test_each_column_of_types_is_unpadded_by_itself(tmp_path):
    (tmp_path / "facts.tsv").write_text("a\tr\tb\nb\tr\tc\n")
    (tmp_path / "types.csv").write_text("".join(f"{name},City ,Place\n" for name in "abc"))
    graph, _ = read(triples=[tmp_path / "facts.tsv"], types=[tmp_path / "types.csv"])
    assert graph.types[1:] == ["City", "Place"]


def test_other_columns_may_be_nested_or_partly_empty(tmp_path):
    frame = pd.DataFrame({"head": list("abc"), "relation": "r", "tail": list("bca")})
    frame.assign(sources=[["x"], [], ["y"]]).to_parquet(tmp_path / "a.parquet", row_group_size=1)
    frame.assign(sign=["1", "-1", ""]).to_csv(tmp_path / "a.csv", index=False)
    for name in ("a.parquet", "a.csv"):
        assert labelled(read(triples=[tmp_path / name])[0]) == list(frame.itertuples(index=False))
