import re
import sys
from pathlib import Path

import pytest
from dvc.utils.serialize import load_yaml

from docs import settings_page
from transkg.errors import InputError
from transkg.settings.data import BUILT_IN
from transkg.settings.params import read_params, resolve
from transkg.settings.resolve import MODELS, accepted_by
from transkg.settings.tuning import TUNED
from transkg.settings.unused import unused_settings
from transkg.settings.yaml_file import parse_yaml, read_yaml
from transkg.stages import configure

ROOT = Path(__file__).parents[2]


def params(text=""):
    return resolve(
        {"datasets": ["geo"], "models": ["transet"]} | (parse_yaml(text.encode(), "text") or {})
    )


def test_the_later_layer_wins_and_auto_restores_the_default():
    runs = params("""
        datasets: [geo, umls]
        models: [transe, l1]
        train:
          defaults: {dim: 10, lr: "1e-05", margin: 9}
          models: {l1: {model: transet, norm: 1, dim: 20, margin: auto}, transe: }
          datasets: {umls: {l1: {dim: 30}}}
    """).runs
    assert [runs[key].dim for key in (("umls", "transe"), ("geo", "l1"), ("umls", "l1"))] == [
        10,
        20,
        30,
    ]
    variant = runs["geo", "l1"]
    assert (variant.model, variant.lr, variant.sampler) == ("transet", 1e-5, "typed")
    assert (
        variant.margin == params("train: {defaults: {norm: 1}}").runs["geo", "transet"].margin != 9
    )


@pytest.mark.parametrize(
    ("given", "recipe"),
    [
        ("", "softmax"),
        ("lr: 0.05, epochs: 7", "softmax"),
        ("lr: 0.004", "margin"),
        ("margin: 1", "margin"),
        ("norm: 1", "margin"),
        ("sampler: bernoulli", "margin"),
        ("near: 0.5", "margin"),
        ("negatives: 8", "adversarial"),
        ("margin: 1, temperature: 2", "adversarial"),
    ],
)
def test_the_automatic_recipe_is_one_that_reads_the_settings_given(given, recipe):
    assert params(f"train: {{defaults: {{{given}}}}}").runs["geo", "transet"].recipe == recipe


def test_the_runs_of_a_released_params_file_keep_the_recipe_that_they_were_tuned_for():
    values = read_yaml(ROOT / "tests/fixtures/project_0.3.1/params.yaml")
    tuned = [
        ("fb15k", "transet_margin"),
        *((name, "transrft") for name in ("fb15k", "wn18", "wn11")),
    ]
    for dataset, run in tuned:
        runs = resolve(values | {"datasets": [dataset], "models": [run]}).runs
        assert runs[dataset, run].recipe == "margin"


def test_rho_reaches_only_the_runs_whose_sampler_uses_it():
    runs = params(f"""
        models: [{", ".join(MODELS)}, soft, plain, typed]
        train:
          models:
            soft: {{model: transet, recipe: softmax}}
            plain: {{model: transet, sampler: bernoulli}}
            typed: {{model: transe, sampler: typed}}
    """).runs
    assert [name for (_, name), run in runs.items() if "rho" in run.in_use()] == [
        "transet",
        "transet_plus",
        "soft",
        "typed",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rho: high", "rho must be a number from 0 to 1, got 'high'"),
        ("rho: 1.5", "rho must be a number from 0 to 1"),
        ("rho: true", "rho must be a number"),
        ("rh0: 0.5", "unknown setting 'rh0'. Did you mean rho?"),
        ("device: gpu", "device must be auto, cpu, cuda or cuda:N"),
        ("datasets: geo", "datasets must be a list"),
        ("datasets: [fb15]", "datasets: unknown dataset 'fb15'. Did you mean fb15k?"),
        ("models: [transe, transe]", "transe is listed twice"),
        ("models: [TransE]", "models: unknown model 'TransE'"),
        ("split: {valid: 0.5, test: 0.5}", "split.valid and split.test must add up"),
        ("split: {test: 0}", "split.test must be a share above 0"),
        ("split: 0.1", "split must hold `key: value` pairs"),
        ("evaluate: {hits_at: [0]}", "evaluate.hits_at must be a list of whole numbers"),
        (
            "train: {lr: 0.1}",
            "train.lr: unknown setting 'lr'. Accepted: defaults, models, datasets",
        ),
        ("train: {defaults: {lr: fast}}", "train.defaults.lr must be a number above 0, got 'fast'"),
        ("train: {defaults: {lr: .nan}}", "train.defaults.lr must be a number"),
        ("train: {defaults: {dim: 1.5}}", "train.defaults.dim must be a whole number"),
        ("train: {defaults: {lrr: auto}}", "train.defaults.lrr: unknown setting"),
        (
            "train: {defaults: {sampler: bern}}",
            "train.defaults.sampler must be 'uniform', 'bernoulli'",
        ),
        ("train: {defaults: {rho: 0.5}}", "train.defaults.rho: set `rho` at the top level"),
        ("train: {models: {transh: {norm: 3}}}", "train.models.transh.norm must be 1 or 2"),
        (
            "train: {models: {transe: {slack: 1}}}",
            "train.models.transe.slack: not a setting of transe",
        ),
        ("train: {models: {transt: {}}}", "train.models.transt: unknown model"),
        ("train: {models: {a b: {model: transe}}}", "train.models.a b: a run's name must be"),
        ("train: {models: {data: {model: transe}}}", "cannot be 'data'"),
        ("train: {datasets: {goe: {}}}", "train.datasets.goe: unknown dataset"),
        ("train: {datasets: {umls: {l1: {}}}}", "train.datasets.umls.l1: unknown model"),
        ("train: {defaults: {recipe: hinge}}", "recipe must be one of adversarial, margin"),
        ("train: {defaults: {features: [path]}}", "features must be a list of any of"),
        ("train: {defaults: {recipe: softmax, near: 0.5}}", "softmax shares them"),
        ("train: {defaults: {recipe: softmax, temperature: 0}}", "temperature must be above 0"),
        (
            "train: {defaults: {recipe: margin, negatives: 8}}",
            "the margin recipe has one per triple",
        ),
        ("{models: [complex], train: {defaults: {neighbourhood: scoring}}}", "complex has none"),
        ("sources: {mine: {ontology: [a.owl]}}", "sources.mine must have either `triples`"),
        ("sources: {mine: {file: a.nt}}", "sources.mine.file: unknown setting"),
        ("sources: {../up: {triples: [a.nt]}}", "a dataset's name must be"),
        ("sources: {geo: {triples: [a.nt]}}", "a built-in dataset has that name"),
        ("sample: {fb15k: {entities: 10}}", "comes split cannot be sampled"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_key_and_what_it_accepts(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        params(text)


def test_what_is_left_out_has_its_default_and_even_counting_keeps_to_the_device():
    params = resolve(
        {"datasets": ["geo"], "models": ["popularity"], "device": "cpu", "evaluate": {}}
    )
    assert params.evaluate.hits_at == [1, 3, 10]
    assert params.runs["geo", "popularity"].in_use()["device"] == "cpu"


def test_a_text_model_without_its_library_is_refused_before_any_training(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="its extra `text`"):
        params("train: {defaults: {evidence: true, text_model: some/model}}")


def test_dbpedia_is_sampled_unless_all_is_asked_for():
    assert params().samples["dbpedia"].triples == 600_000
    assert params("sample: {dbpedia: all}").samples == {}


def test_broken_yaml_and_repeated_keys_name_the_line(tmp_path):
    for text in (
        "rho: 0.3\nrho: 0.5\n",
        "rho: 0.3\nmodels: [a",
        "rho: 0\nsplit: {seed: 1, 'seed': 2}",
    ):
        (tmp_path / "params.yaml").write_text(text)
        with pytest.raises(InputError, match="line 2"):
            read_params(tmp_path / "params.yaml")


def test_the_shipped_params_serve_every_model_on_every_dataset():
    values = read_yaml(ROOT / "params.yaml")
    runs = resolve(values | {"datasets": list(BUILT_IN), "models": list(MODELS)}).runs
    assert len(runs) == len(BUILT_IN) * len(MODELS)


def test_the_manual_lists_every_setting_as_the_code_has_it():
    manual = settings_page.PAGE.read_text(encoding="utf-8")
    assert manual == settings_page.with_tables(manual), "run python docs/settings_page.py"
    assert [key for key in accepted_by(*MODELS).model_fields if f"| `{key}`" not in manual] == []


@pytest.mark.parametrize("folder", ["", "pipeline/transkg/project"])
def test_any_project_has_the_benchmarks_tuning_and_names_no_unused_dataset(folder):
    values = read_yaml(ROOT / folder / "params.yaml")
    assert not values["sample"] and "datasets" not in values["train"]
    values |= {"datasets": [*TUNED, "geo"], "sources": {"db100k": {"splits": "any"}}}
    runs = resolve(values | {"models": list(MODELS)}).runs
    for dataset, models in TUNED.items():
        for model, tuned in models.items():
            assert tuned.items() <= runs[dataset, model].in_use().items()
            assert not tuned.items() <= runs["geo", model].in_use().items()


def test_a_users_settings_win_over_the_tuning_which_stays_out_of_other_recipes():
    def rotate(own, dataset="wn18rr"):
        text = f"{{datasets: [{dataset}], models: [rotate], train: {{defaults: {own}}}}}"
        return params(text).runs[dataset, "rotate"]

    assert (rotate("{n3: 0.5}").n3, rotate("{n3: 0.5}").lr) == (
        0.5,
        TUNED["wn18rr"]["rotate"]["lr"],
    )
    for own in ("{recipe: margin}", "{lr: 0.001}", "{margin: 2}"):
        assert rotate(own) == rotate(own, "geo")


def test_no_run_reads_the_names_of_db100k_unless_asked_to():
    runs = params("""
        {datasets: [db100k], sources: {db100k: {splits: any}}, models: [popularity, transe, transh],
         train: {defaults: {evidence: true, recipe: margin}, models: {transh: {text: true}}}}
    """).runs
    assert [run.text for run in runs.values()] == [False, False, True]


def test_a_run_may_have_its_own_rho():
    runs = params("""
        {rho: 0.5, models: [transet, low], train: {models: {low: {model: transet, rho: 0.1}}}}
    """).runs
    assert [run.rho for run in runs.values()] == [0.5, 0.1]


@pytest.mark.parametrize(("recipe", "temperature"), [("auto", 4), ("adversarial", 1)])
def test_the_temperature_goes_by_the_recipe(recipe, temperature):
    runs = params(f"{{models: [transet_plus], train: {{defaults: {{recipe: {recipe}}}}}}}").runs
    assert runs["geo", "transet_plus"].temperature == temperature


def test_yaml_means_what_it_means_to_dvc(tmp_path):
    values = """1e-05 1E3 1.e3 -.5 0.30 1. +1 010 0o10 0x1F 0b11 1_000 .inf 1:30 no yes on Off y true FALSE
        tRue ~ null '1' 2024-01-31 1.2.3 e5 cuda:1 a\\b Łódź"""
    lines = [f"key{n}: [{value}]" for n, value in enumerate(values.split())]
    lines += ["empty:", "base: &base {a: 1, b: 2}", "merged: {<<: *base, b: 3}"]
    (path := tmp_path / "params.yaml").write_text("\n".join(lines), encoding="utf-8")
    assert repr(read_yaml(path)) == repr(load_yaml(path))
    assert parse_yaml(b"[1e-05, no]", "text") == [1e-05, "no"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rho: 0.9", []),
        ("{rho: 0.9, models: [transe, transet]}", []),
        (
            "{rho: 0.9, train: {models: {transet: {rho: 0.1}}}}",
            ["rho is overridden for transet on geo by train.models.transet.rho."],
        ),
        ("{rho: 0.9, models: [transe]}", ["no run reads rho."]),
        ("{rho: 0.9, train: {defaults: {sampler: uniform}}}", ["no run reads rho."]),
        (
            "train: {defaults: {recipe: margin, n3: 0.1, slack: 1}}",
            ["reads train.defaults.n3, train.defaults.slack."],
        ),
        ("train: {models: {transh: {lr: 0.5}}}", ["no run reads train.models.transh.lr."]),
        ("train: {defaults: {lr: 0.5}, models: {transet: {lr: 0.5}}}", []),
        (
            "{seed: 1, train: {defaults: {seed: 2}}}",
            ["seed is overridden for transet on geo by train.defaults.seed."],
        ),
        (
            "train: {defaults: {lr: 0.5}, datasets: {geo: {transet: {lr: auto}}}}",
            ["defaults.lr is overridden for transet on geo by train.datasets.geo.transet.lr."],
        ),
    ],
)
def test_a_setting_that_has_no_effect_is_named(text, expected):
    for part, sentence in zip(expected, unused_settings(params(text)), strict=True):
        assert part in sentence


@pytest.mark.parametrize("folder", ["", "pipeline/transkg/project", "tests/fixtures/project_0.3.1"])
def test_the_shipped_settings_bring_no_notice(folder):
    values = read_yaml(ROOT / folder / "params.yaml")
    for dataset in BUILT_IN:
        for models in (values["models"], *([model] for model in MODELS)):
            changed = values | {"datasets": [dataset], "models": models}
            assert list(unused_settings(resolve(changed))) == []


def test_configure_prints_the_notices(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("{rho: 0.9, datasets: [geo], models: [transe]}")
    configure.run()
    assert "params.yaml: no run reads rho." in capsys.readouterr().err
