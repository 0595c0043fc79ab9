"""Each tutorial, step by step as it is written, from an installed transkg."""

import json
import re

import pytest

from installing import call, installed
from projects import ROOT

STEP = re.compile(r"(?s)(?:ave this as `(\S+)`[^`]*)?```(sh|python|yaml)\n(.*?)```")


def follow(page, folder, from_git):
    """Run its commands and save its files, in one shell in folder/work. Gives what that printed."""
    steps = STEP.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))
    script = [
        code if kind == "sh" else f"cat >{file} <<'END'\n{code}END\n" for file, kind, code in steps
    ]
    (folder / "work").mkdir()
    return call(["sh", "-ec", "".join(script)], folder / "work", installed(folder, from_git))


@pytest.mark.slow
def test_the_first_finds_the_missing_fact_and_the_wrong_one(tmp_path):
    shown = follow("tutorial-graph.md", tmp_path, from_git=False)
    assert re.search(r"\tLyon\tcountry\tFrance\t\S+\t0\.9", shown)
    assert re.search(r"\tMunich\tcountry\tSpain\t.*better value: Germany", shown)
    assert re.search(r"\tMunich\tcountry\tGermany\t.*\tfor\t", shown)


@pytest.mark.slow
def test_the_second_tunes_only_the_readers_model_and_gives_the_table(tmp_path):
    shown = follow("tutorial-model.md", tmp_path, from_git=True)
    assert [shown.count(f"Running stage 'train@geo-{run}'") for run in ("simple", "transet")] == [
        2,
        1,
    ]
    before, after = re.search(r"seeds.mean.valid_mrr +(\S+) +(\S+)", shown).groups()
    assert 0.5 < float(before) < float(after)
    assert "complex over simple" in shown and "mean rank, for the first seed" in shown
    project = tmp_path / "work/compare"
    seeds = json.loads((project / "metrics/geo/simple.json").read_bytes())["seeds"]
    assert rf"{seeds['mean']['mrr']:.3f} $\pm$" in (project / "reports/results.tex").read_text()
