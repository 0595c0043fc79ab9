"""Runs the papers' experiments, and writes docs/papers.md from their results."""

import argparse

from experiments import page, running, tuning


def main():
    parser = argparse.ArgumentParser("python -m experiments", description=__doc__)
    parser.add_argument("name", choices=[*running.NAMES, "figures", "page"])
    parser.add_argument("runs", nargs="*", help="only these, such as fb15k-transe; default: all")
    parser.add_argument("--missing", action="store_true", help="skip runs that have results")
    options = parser.parse_args()
    if options.name == "figures":
        from experiments import figures  # only these need matplotlib

        figures.draw()
    elif options.name != "page":
        run = tuning.run if options.name == "tuning" else running.run
        run(options.name, options.runs, options.missing)
    page.write()


main()
