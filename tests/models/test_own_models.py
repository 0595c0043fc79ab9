"""A model that a user brings, as the manual writes it."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import transkg
from helpers import town_triples, towns, trained, untrained
from naive import brute_force_ranks
from transkg.evaluation.metrics import evaluate
from transkg.models import Embedding, Parameter
from transkg.models.base.algebra import transform
from transkg.models.transe import TransE
from transkg.scoring.scorer import Scorer
from transkg.settings.base import Share
from transkg.settings.parts import names
from transkg.training.step import TrainStep

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial-model.md").read_text(encoding="utf-8")
SIMPLE = re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1]


@pytest.fixture
def simple(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_models.py").write_text(SIMPLE, encoding="utf-8")
    return "my_models.py:SimplE"


class Rescal(Embedding):
    """It has matrices, a setting of its own and no fast path."""

    class Settings(Embedding.Settings):
        damping: Share = 1.0

    def parameters(self):
        dim = self.settings.dim
        return {"entity": Parameter(dim), "matrix": Parameter((dim, dim))}

    def distance(self, head, relation, tail):
        products = head[..., :, None] * relation["matrix"] * tail[..., None, :]
        return -self.settings.damping * products.sum((-2, -1))


class Transformed(Rescal):
    def distance(self, head, relation, tail):
        return -(head * transform(relation["matrix"], tail)).sum(-1)


class Masked(Rescal):
    """What it prepares is no row of a relation."""

    def prepare(self, rows, relations):
        return rows | {"mask": torch.arange(self.settings.dim) % 2.0}

    def distance(self, head, relation, tail):
        return -(head * relation["mask"] * transform(relation["matrix"], tail)).sum(-1)


@pytest.mark.parametrize("model", [Transformed, Rescal, Masked])
def test_a_batch_is_sorted_by_relation_only_if_the_formula_allows(model):
    step = TrainStep(Scorer(untrained(towns(), model=model, recipe="margin", compile="always")))
    assert (getattr(step.take, "func", None) == step.on_sorted_pairs) == (model is Transformed)


class Stretched(TransE):
    """It inherits a fast path that no longer fits."""

    def distance(self, head, relation, tail):
        return (2 * head + relation["shift"] - tail).norm(dim=-1)


@pytest.mark.parametrize("recipe", names("recipe"))
@pytest.mark.parametrize("model", [None, Rescal, Stretched])
def test_it_learns_by_every_recipe_and_its_ranks_are_exact(simple, model, recipe):
    scorer, _ = trained(model=model or simple, recipe=recipe, dim=12, epochs=40, patience=0)
    result = evaluate(scorer, [10])
    assert result.metrics["filtered"]["mrr"] > 0.15  # a blind guess has 0.04
    np.testing.assert_allclose(
        result.ranks[:20], brute_force_ranks(scorer, result.triples[:20])[1], atol=1
    )


def test_it_gets_evidence_and_every_command_but_only_when_the_caller_names_it(simple, run_command):
    transkg.fit(town_triples(), simple, dim=8, epochs=5, evidence=True).save("model")
    Path("new.tsv").write_text("Ann\tknows\tperson0-0\n")
    Path("old.tsv").write_text("town0\tmayor\tperson0-0\n")
    commands = [
        ["predict", "model", "--head", "town0", "--relation", "mayor"],
        ["score", "model", "old.tsv"],
        ["discover", "model"],
        ["audit", "model"],
        ["similar", "model", "town0"],
        ["extend", "model", "new.tsv", "--out", "grown"],
        ["export", "model", "vectors.tsv"],
    ]
    for command in commands:
        run_command(*command, "--model", simple)
    Path("my_models.py").write_text("open('ran', 'w')")
    for command in commands[:5]:
        assert "--model" in run_command(*command, status=2)
    assert not Path("ran").exists()


def test_a_class_brings_its_own_settings_and_is_needed_to_load_its_folder(tmp_path):
    model = transkg.fit(town_triples(), Rescal, dim=4, epochs=1, damping=0.5)
    model.save(tmp_path)
    stored = json.loads((tmp_path / "model.json").read_text())["settings"]
    assert (stored["model"], stored["damping"]) == ("test_own_models.py:Rescal", 0.5)
    for copy in (transkg.load(tmp_path, model=Rescal), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.score(town_triples()), model.score(town_triples()))
    with pytest.raises(transkg.InputError, match=r"trained with .*Rescal"):
        transkg.load(tmp_path, model=Stretched)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        (Rescal, {"damping": 2}, "damping must be a number from 0 to 1"),
        (Rescal, {"slack": 1}, "slack: not a setting of"),
        ("my_models.py:Simple", {}, "is no model"),
        ("gone.py:SimplE", {}, "gone.py, which does not exist"),
        (dict, {}, "is no model"),
    ],
)
def test_a_slip_is_named(simple, model, settings, message):
    with pytest.raises(transkg.InputError, match=message):
        transkg.fit(town_triples(), model, **settings)
