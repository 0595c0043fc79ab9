"""A newcomer's way, from an installed transkg and not the checkout."""

import json
import os
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from helpers import town_triples
from installing import call, installed
from projects import ROOT
from transkg.cli import app
from transkg.errors import InputError
from transkg.project import FILES, HERE, create
from transkg.settings.params import read_params, resolve
from transkg.writing import write_text

ODD = r"<script>alert(1)<script> a|b *c* 5% \input{x}"
MISSING = ("person1-3", "livesIn", "town1")


def write_triples(folder):
    triples = [
        (h, ODD if r == "sex" else r, t) for h, r, t in town_triples() if (h, r, t) != MISSING
    ]
    (folder / "facts.tsv").write_text("".join("\t".join(triple) + "\n" for triple in triples))


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory):
    """The project that the README's commands make, and what they print."""
    environment = installed(folder := tmp_path_factory.mktemp("newcomer"), from_git=False)
    write_triples(folder)
    (commands,) = re.findall(
        r"```sh\n(transkg init.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
    )
    assert len(commands.splitlines()) == 3
    return folder / "mine", call(["sh", "-ec", commands], folder, environment)


@pytest.mark.slow
def test_the_readmes_three_commands_find_a_missing_triple(newcomer):
    assert "\t".join(MISSING) in newcomer[1]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.add(data)


@pytest.mark.slow
def test_the_report_is_self_contained_and_labels_stay_text(newcomer):
    reports = newcomer[0] / "reports"
    page = Page((reports / "index.html").read_text())
    assert {"table", "polyline", "circle"} <= page.tags
    assert not {"script", "link", "img", "src", "href"} & (page.tags | page.attributes)
    mrr = json.loads((newcomer[0] / "metrics/mine/transet.json").read_text())["filtered"]["mrr"]
    assert {ODD, f"{mrr:.3f}"} <= page.texts
    assert (
        r"\<script\>alert(1)\<script\> a\|b \*c\* 5% \\input{x}"
        in (reports / "results.md").read_text()
    )
    assert (
        r"a\textbar{}b {*}c{*} 5\% \textbackslash{}input\{x\}"
        in (reports / "results.tex").read_text()
    )


BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
MEASURE = """<iframe src="reports/index.html" style="width: %dpx" onload="
  const page = contentDocument.documentElement;
  document.body.textContent = JSON.stringify({
    overflow: page.scrollWidth - page.clientWidth, text: page.innerText,
    cut: [...page.querySelectorAll('.scroll')].filter(each => each.scrollWidth > each.clientWidth).length,
    scripts: contentDocument.scripts.length,
    fetched: contentWindow.performance.getEntriesByType('resource').length,
    drawn: [...page.querySelectorAll('svg')].map(each => each.getBoundingClientRect().width)})
"></iframe>"""


@pytest.mark.skipif(not BROWSER, reason="needs chromium or google-chrome on the PATH")
@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.slow
def test_in_a_browser_the_report_fits_its_window_and_fetches_nothing(newcomer, tmp_path, width):
    (frame := newcomer[0] / "frame.html").write_text(MEASURE % width)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    private = f"--user-data-dir={tmp_path}", "--host-resolver-rules=MAP * ~NOTFOUND"
    shown = call([BROWSER, *flags.split(), *private, frame.as_uri()], tmp_path)
    seen = json.loads(max(Page(shown).texts, key=len))
    assert [seen[key] for key in ("overflow", "cut", "scripts", "fetched")] == [0, 0, 0, 0]
    assert seen["text"].index("No entity has a type") < seen["text"].index("MRR on test")
    assert ODD in seen["text"]
    assert min(seen["drawn"]) > 200


@pytest.mark.slow
def test_installed_from_git_a_new_project_runs_experiments_at_once(tmp_path):
    environment = installed(tmp_path, from_git=True)
    write_triples(tmp_path)
    call(
        ["transkg", "init", "my project", "--name", "towns", "--triples", "facts.tsv"],
        tmp_path,
        environment,
    )
    changes = "-S", "rho=0.5", "-S", "models=[transet]", "-S", "train.defaults.epochs=5"
    call(["dvc", "exp", "run", *changes], tmp_path / "my project", environment)
    stored = json.loads((tmp_path / "my project/models/towns/transet/model.json").read_text())
    assert stored["settings"]["rho"] == 0.5


def test_with_no_data_the_project_has_the_default_settings_on_geo(tmp_path):
    create(tmp_path, "mine", {}, None)
    params = read_params(tmp_path / "params.yaml")
    defaults = resolve({"datasets": ["geo"], "models": params.models})
    assert replace(params, values=defaults.values) == defaults  # the file spells out `auto`
    assert "transet_plus" in params.models


def test_the_templates_are_real_files_and_the_stages_are_the_checkouts():
    assert not [name for name in FILES.values() if (HERE / name).is_symlink()]
    stages = (ROOT / "dvc.yaml").read_text().replace("python pipeline/run.py", "transkg")
    assert (HERE / FILES["dvc.yaml"]).read_text() == stages
    for name in (".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitattributes"):
        assert (HERE / FILES[name]).read_text() == (ROOT / name).read_text()


def test_init_takes_models_and_names_the_inputs_that_lie_outside(tmp_path):
    inside, outside = tmp_path / 'new/Łódź: "a" #1.tsv', tmp_path / "types.tsv"
    write_text(inside, "a\tr\tb\n")
    write_text(outside, "a\tPerson\n")
    options = "--name", "1e5", "--triples", inside, "--types", outside, "--models", "transe,rotate"
    done = CliRunner().invoke(app, ["init", str(inside.parent), *map(str, options)])
    params = read_params(tmp_path / "new/params.yaml")
    assert params.models == ["transe", "rotate"]
    assert params.sources["1e5"].triples == [inside.name]
    assert params.sources["1e5"].types == [str(outside)]
    assert re.findall("(.*) lies outside the project", done.output) == [str(outside)]


def test_the_version_is_printed():
    done = CliRunner().invoke(app, ["--version"])
    assert (done.exit_code, done.output) == (0, f"transkg {version('transkg')}\n")


def test_an_unknown_model_makes_nothing(tmp_path):
    with pytest.raises(InputError, match="Did you mean transe"):
        create(tmp_path / "new", "mine", {}, ["transee"])
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("mine", {"triples": [Path("gone.nt")]}, "gone.nt: no such file"),
        ("my data", {"triples": [ROOT / "README.md"]}, "name must be"),
        ("mine", {"types": [ROOT / "README.md"]}, "either `triples`"),
        (
            "mine",
            {"triples": [ROOT / "README.md"], "colour": "red"},
            "mine.colour: unknown setting",
        ),
    ],
)
def test_bad_input_makes_nothing(tmp_path, name, inputs, message):
    with pytest.raises(InputError, match=message):
        create(tmp_path / "new", name, inputs, None)
    assert not (tmp_path / "new").exists()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        create(tmp_path, "mine", {}, None)
    assert (tmp_path / "params.yaml").read_text() == "mine"


def test_init_shows_how_it_read_each_file_and_records_the_options(run_command):
    Path("edges.csv").write_bytes("x,y,kind\nQ1,Q2,née\nQ2,Q3,née\n".encode("cp1252"))
    Path("nodes.csv").write_text("key,called\nQ1,Ann\n")
    options = "--triples", "edges.csv", "--nodes", "nodes.csv", "--encoding", "cp1252"
    assert "--columns head=" in run_command(
        "init", "mine", *options, "--columns", "tail=y", status=2
    )
    assert not Path("mine").exists()
    columns = "--columns", "head=x,relation=kind,tail=2", "--node-columns", "id=key,name=called"
    shown = run_command("init", "mine", *options, *columns)
    for line in (
        "head = x, relation = kind, tail = y",
        "Q1  |  née  |  Q2",
        "3 entities (1 with a name)",
    ):
        assert line in shown
    source = read_params(Path("mine/params.yaml")).sources["mine"]
    assert (source.columns["tail"], source.encoding) == (2, "cp1252")
