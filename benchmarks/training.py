"""Every model and recipe beside PyKEEN and TorchKGE: the same work, each in a process of its own.

    python benchmarks/training.py [DATASET ...] [--runs NAME ...] [--device cuda]

A dataset is a built-in name or a folder of split tables.
"""

import argparse
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from common import duration, hardware, in_new_process, prepare
from figures import publish
from transkg.settings.resolve import MODELS, run_settings

WORK = {"dim": 100, "epochs": 200, "recipe": "margin", "batch_size": 4800, "sampler": "uniform"}
OTHER_RECIPE = {"batch_size": 2048, "reverse": False, "evidence": False}
RUNS = {name: {"model": name} for name in MODELS if name not in ("popularity", "transet_plus")} | {
    "complex": {"model": "complex", "reverse": False},
    "rotate": {"model": "rotate", "norm": 2},  # PyKEEN's form
    "transe_l1": {"model": "transe", "norm": 1},
    "transet_typed": {"model": "transet", "sampler": "typed"},
    "transe_adversarial": OTHER_RECIPE | {"model": "transe", "recipe": "adversarial"},
    "distmult_softmax": OTHER_RECIPE | {"model": "distmult", "recipe": "softmax", "negatives": 256},
    "transet_plus": OTHER_RECIPE | {"model": "transet_plus", "recipe": "softmax", "reverse": True},
}
IN_BOTH = {"transe", "transe_l1", "transh", "transr", "transd", "distmult", "complex"}
PEERS = {
    "pykeen": IN_BOTH
    | {"unstructured", "se", "ntn", "rotate", "transe_adversarial", "distmult_softmax"},
    "torchkge": IN_BOTH,
}
IN_TURNS = ("transe", "transh", "transet", "transet_typed", "transrft")
HEADER = ["Run", "Epoch", "PyKEEN", "TorchKGE", "Ranking", "PyKEEN", "TorchKGE"]
HEADER += ["Start, s", "Peak, GiB", "Hits@10 (epochs)", "Our last (epochs)"]


def installed_peers():
    return list(filter(find_spec, PEERS))


def settings_of(name, device):
    return run_settings(WORK | RUNS[name] | {"device": device}).model_dump()


def among_ours(folder, device, cache):
    runs = [settings_of(name, device) for name in IN_TURNS]
    epochs = in_new_process("trainers.ours", "in_turns", cache, folder=folder, runs=runs)["epochs"]
    return [
        [name, duration(epoch), f"{epoch / epochs[0]:.2f}", f"{epoch / epochs[1]:.2f}"]
        for name, epoch in zip(IN_TURNS, epochs, strict=True)
    ]


def compare(folder, name, options, cache):
    """A row of the table. PyKEEN goes first, and the epochs that it reaches set the quality check."""
    values = settings_of(name, options.device)
    work, peers, epochs = {"folder": folder, "values": values}, {}, 0
    for peer in (peer for peer in installed_peers() if name in PEERS[peer]):
        same = {"values": values | {"epochs": epochs}, "limit": 3 * options.limit} if epochs else {}
        arguments = work | {"limit": options.limit} | same
        peers[peer] = in_new_process(f"trainers.with_{peer}", "trial", **arguments)
        epochs = epochs or peers[peer]["epochs"]
    limit = 10**6 if name in options.in_full else options.limit
    ours = in_new_process("trainers.ours", "trial", cache, **work, limit=limit, compare_at=epochs)
    everyone = [ours, *(peers.get(peer, {}) for peer in PEERS)]

    def ratios(key):
        theirs = [f"{each[key] / ours[key]:,.1f}x" if key in each else "" for each in everyone[1:]]
        return [duration(ours[key]), *theirs]

    def listed(key, digits, given=everyone):
        cells = [f"{each[key]:.{digits}f}" if key in each else "-" for each in given]
        return " / ".join(cells)

    alike = [ours, *(each if each.get("epochs") == epochs else {} for each in everyone[1:])]
    quality = f"{listed('hits', 2, alike)} ({epochs})" if epochs else ""
    last = f"{ours['last_hits']:.3f} ({ours['epochs']})"
    return [
        f"{Path(folder).name}, {name}",
        *ratios("epoch"),
        *ratios("ranking"),
        listed("start", 0),
        listed("memory", 1),
        quality,
        last,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["umls", "geo", "fb15k"])
    parser.add_argument("--runs", nargs="+", default=list(RUNS), choices=list(RUNS))
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--limit", default=5, type=float, help="seconds of training for each trainer"
    )
    parser.add_argument(
        "--in-full",
        nargs="*",
        default=["transe", "transh", "transd", "transr", "distmult", "complex"],
        help="runs that we train for all the epochs, whatever the limit",
    )
    options = parser.parse_args()
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", *installed_peers()))
    print(f"{hardware()}; {options.device}; {versions}")
    with TemporaryDirectory() as scratch:
        for dataset in options.datasets:
            folder = prepare(dataset, scratch)
            cache, title = Path(scratch, "cache"), f"{Path(dataset).name}_{options.device}"
            rows = [compare(folder, name, options, cache) for name in options.runs]
            publish(f"epochs_{title}", HEADER, rows)
            if set(IN_TURNS) <= set(options.runs):
                header = ["In turns", "Epoch", "To TransE", "To TransH"]
                publish(f"in_turns_{title}", header, among_ours(folder, options.device, cache))


if __name__ == "__main__":
    main()
