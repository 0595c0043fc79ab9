"""Makes the runs of an experiment that have no result yet, and writes docs/papers.md."""

import argparse

from experiments import page
from experiments.running import HERE, NAMES, Experiment


def main():
    parser = argparse.ArgumentParser("python -m experiments", description=__doc__)
    parser.add_argument("name", choices=[*NAMES, "figures", "page"])
    parser.add_argument("runs", nargs="*", help="only these, such as fb15k-transe; default: all")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    if options.name == "figures":
        from experiments import figures  # only these need matplotlib

        figures.draw(Experiment(HERE / "tuned", options.device))
    elif options.name != "page":
        experiment = Experiment(HERE / options.name, options.device)
        runs = {f"{dataset}-{run}": (dataset, run) for dataset, run in experiment.runs}
        if unknown := min(set(options.runs) - runs.keys(), default=None):
            parser.error(f"no run is called {unknown}. There are: {', '.join(runs)}")
        for name in options.runs or runs:
            for seed in range(experiment.params["seeds"]):
                experiment.make(*runs[name], seed)
    page.write()


main()
