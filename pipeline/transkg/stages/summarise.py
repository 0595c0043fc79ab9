"""Writes rho and each run's MRR to the metrics file that `dvc exp show` lists first."""

from transkg.stages.layout import SUMMARY, metrics_file, read_json, settings_file
from transkg.writing import whole, write_json


def run() -> None:
    listed = read_json(settings_file("summarise"))
    figures = {
        dataset: {
            name: read_json(metrics_file(dataset, name))["filtered"]["mrr"]
            for name in listed["models"]
        }
        for dataset in listed["datasets"]
    }
    with whole(SUMMARY) as temporary:
        # Not plain "rho", or DVC would rename the column of the setting itself.
        write_json(temporary, {"params": {"rho": listed["rho"]}, "mrr": figures})
