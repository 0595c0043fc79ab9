"""The docs' tables of figures are those that the benchmarks wrote."""

from pathlib import Path


def test_the_docs_have_the_benchmarks_figures(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import figures

    texts = [page.read_text(encoding="utf-8") for page in figures.PAGES]
    assert list(map(figures.with_tables, texts)) == texts, "run python benchmarks/figures.py"
    shown = {
        name for text in texts for _, names in figures.TABLE.findall(text) for name in names.split()
    }
    assert "whole_pipeline" in shown
