"""Defaults for the benchmarks, which were chosen on their valid. A user's own settings win."""

from transkg.settings.run import Values

RECIPE = "softmax"  # the one that they were chosen for

# By dataset, then model. db100k is not built in, so it is the `sources` entry of that name.
TUNED: dict[str, dict[str, Values]] = {
    "codex_m": {"transet_plus": {"dim": 200, "rotation": False, "text": False}},
    "db100k": {
        "transet_plus": {"temperature": 5, "rotation": False, "kernel_rate": 0.15}
        | {"negatives": 1024, "epochs": 18, "check_every": 6},
    },
    "fb15k": {
        "transet_plus": {"temperature": 8, "n3": 0.01, "rotation": False, "kernel_rate": 0.15}
        | {"epochs": 15},
    },
    "fb15k237": {
        "complex": {"n3": 0.05},
        "distmult": {"dim": 200, "n3": 0.05},
        "transet_plus": {"dim": 200, "n3": 0.05, "rotation": False, "kernel_rate": 0.15}
        | {"path_length": 3},
    },
    "wn18rr": {
        "complex": {"lr": 0.3, "n3": 0.1},
        "distmult": {"dim": 200, "lr": 0.3, "n3": 0.1},
        "rotate": {"lr": 0.1, "n3": 0.05, "min_gain": 0.0005},
        "transet_plus": {"dim": 200, "n3": 0.05, "hidden": 0.1},
    },
}

# For every run on the dataset. DB100K's names give its split away.
REQUIRED: dict[str, Values] = {"db100k": {"text": False}}
