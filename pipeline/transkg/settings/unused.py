"""Finds the settings in params.yaml that do not take effect, which would otherwise go unseen."""

from collections import defaultdict
from collections.abc import Iterator

from transkg.settings.params import RUN_DEFAULTS, Params, Place, own_layers

# A params.yaml from `init` may spell these defaults out, so they are no choice of the user's.
SPELT_OUT = {
    ("rho",): RUN_DEFAULTS.rho,
    ("seed",): RUN_DEFAULTS.seed,
    ("train", "defaults", "dim"): RUN_DEFAULTS.dim,
}


def unused_settings(params: Params) -> Iterator[str]:
    """Sentences on what a later layer overrides, and on what no run reads."""
    # Not train.datasets, which may hold settings for many datasets that are not in use.
    by_run = [("train", "models", run) for run in params.section(("train", "models"))]
    given = {place for layer in by_run for place in _chosen(params, layer)}
    read, overridden = set(), defaultdict(list)
    for (dataset, run), settings in params.runs.items():
        layers = (), ("train", "defaults"), *own_layers(dataset, run)
        last = {key: (*layer, key) for layer in layers for key in params.section(layer)}
        used = settings.in_use()
        for layer in layers:
            for place, value in _chosen(params, layer).items():
                given.add(place)
                if (key := place[-1]) in used:
                    read.add(place)
                    if params.values[dataset, run][key] != value:
                        overridden[place].append(f"{run} on {dataset} by {'.'.join(last[key])}")
    for place, runs in overridden.items():
        yield f"{'.'.join(place)} is overridden for {', and for '.join(runs)}."
    if unread := ", ".join(sorted(map(".".join, given - read))):
        yield f"no run reads {unread}. That depends on a run's model, recipe and sampler."


def _chosen(params: Params, layer: Place) -> dict[Place, object]:
    """The training settings that the user gave in a layer."""
    return {
        (*layer, key): value
        for key, value in params.section(layer).items()
        if (key != "model" if layer else key in ("rho", "seed"))
        and value not in ("auto", SPELT_OUT.get((*layer, key), "auto"))
    }
