"""The report as one HTML page, with no script and nothing to fetch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from transkg.report import figures
from transkg.report.data import advice, data_items, data_table
from transkg.report.significance import differences_table, seeds_table
from transkg.report.tables import Runs, Table, category_table, relation_table, results_table


@dataclass(frozen=True)
class Results:
    """All that the stages found on one dataset. The dicts are by run."""

    data: dict[str, Any]
    metrics: Runs
    ranks: dict[str, np.ndarray]
    samples: dict[str, Any]
    curves: dict[str, dict[str, figures.Points]]  # by figure, then run

    def tables(self) -> dict[str, Table]:
        seeds = seeds_table(self.metrics)
        first, mean = (", for the first seed", ", of the mean over seeds") if seeds else ("", "")
        main = f"Link prediction on test, filtered, with ties at their mean rank{first}"
        tables = {
            main: results_table(self.metrics),
            "Mean and standard deviation over seeds": seeds,
            f"Hits@10 by category{first}": category_table(self.metrics),
            f"MRR by relation, for the commonest in test{first}": relation_table(self.samples),
            f"Paired bootstrap over the test triples{mean}": differences_table(self.ranks),
        }
        return {title: table for title, table in tables.items() if table}


def page(datasets: dict[str, Results], tables: dict[str, dict[str, Table]]) -> str:
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    sections = {name: _section(each) | {"tables": tables[name]} for name, each in datasets.items()}
    return environment.from_string(template).render(sections=sections)


def best_first(runs: Runs) -> list[str]:
    """By MRR on the same valid triples: all, or the quarter that no run's evidence was fitted on."""
    figure = "quarter_mrr" if any("without_evidence" in each for each in runs.values()) else "mrr"
    return sorted(runs, key=lambda run: -runs[run]["valid"][figure])


def _with_and_without(metrics: dict[str, Any]) -> tuple[float, float]:
    """A run's MRR, and that of its embedding alone."""
    alone = next((each for key, each in metrics.items() if key.startswith("without_")), None)
    return metrics["filtered"]["mrr"], (alone or metrics["filtered"])["mrr"]


def _section(results: Results) -> dict[str, Any]:
    ordered = best_first(results.metrics)
    mapped = next((run for run in ordered if results.samples[run]["map"]), None)
    return {
        "best": ordered[0],
        "bars": [(run, *_with_and_without(results.metrics[run])) for run in ordered],
        "predictions": results.samples[ordered[0]]["predictions"],
        "curves": {
            "MRR or accuracy on valid": figures.curves(results.curves["valid"], is_loss=False),
            "Loss on train": figures.curves(results.curves["loss"], is_loss=True),
        },
        "mapped": mapped,
        "map": mapped and figures.entity_map(**results.samples[mapped]["map"]),
        "data": data_table(results.data),
        "advice": advice(results.data),
        "notes": data_items(results.data),
    }
