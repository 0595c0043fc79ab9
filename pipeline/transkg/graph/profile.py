"""What to know about a split graph before trusting a score on it. No model reads this."""

from typing import Any

import numpy as np

from transkg.graph.graph import HEAD, SPLITS, TAIL, Graph, unique
from transkg.graph.lookalikes import lookalikes
from transkg.graph.types import DeclaredTypes, stated_types

LISTED = 20


def profile(graph: Graph, labelled: set[str]) -> dict[str, Any]:
    """The dataset's statistics. `labelled` names the splits whose negatives came with the data.

    Those negatives count towards the split's size.
    """
    triples, test = graph.distinct(graph.known), graph.splits["test"]
    false = {name: len(graph.splits.get(f"{name}_false", ())) for name in SPLITS}
    slots = graph.slots[triples[:, 1]] > 0
    return {
        "triples": len(triples),
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        "types": len(np.unique(graph.slots)) if graph.slots.any() else 0,
        **{name: len(graph.splits[name]) + (name in labelled) * false[name] for name in SPLITS},
        "false_facts": {
            "origin": "labelled" if "test" in labelled else "generated",
            "valid": false["valid"],
            "test": false["test"],
        },
        "repeated_in_train": len(graph.train) - len(unique(graph.keys(graph.train))),
        "valid_in_train": int(graph.within(graph.splits["valid"], graph.train).sum()),
        "test_in_train": int(graph.within(test, graph.train).sum()),
        "test_unseen": int(graph.unseen(test).sum()),
        "linked_share": _share(graph.linked(test)),
        "type_coverage": {
            "entities": _share(np.diff(stated_types(graph).indptr) > 0),
            "facts_with_domain": _share(slots[:, HEAD]),
            "facts_with_range": _share(slots[:, TAIL]),
            "facts_with_both": _share(slots.all(axis=1)),
        },
        "type_clashes": _clashes(graph, triples),
        **_lookalikes(graph, triples),
    }


def _share(flags: np.ndarray) -> float:
    return round(float(flags.mean()), 4)


def _clashes(graph: Graph, triples: np.ndarray) -> dict[str, Any]:
    clashing = np.logical_or(*DeclaredTypes(graph).clashes(triples).T)
    counts = np.bincount(triples[clashing, 1])
    worst = np.argsort(-counts, kind="stable")[:LISTED]
    return {
        "facts": int(clashing.sum()),
        "share": _share(clashing),
        "worst": [
            {
                "relation": graph.relations[r],
                "name": graph.name("relations", r),
                "facts": int(counts[r]),
            }
            for r in worst
            if counts[r]
        ],
    }


def _lookalikes(graph: Graph, triples: np.ndarray) -> dict[str, Any]:
    found = lookalikes(graph, triples)

    def listed(chosen: np.ndarray) -> dict[str, Any]:
        largest = [
            {
                "relations": [graph.relations[r] for r in found.relations[at]],
                "names": [graph.name("relations", r) for r in found.relations[at]],
                "pairs": int(found.pairs[at]),
                "share": round(float(found.shares[at]), 4),
            }
            for at in np.flatnonzero(chosen)[:LISTED]
        ]
        return {"count": int(chosen.sum()), "largest": largest}

    return {"twins": listed(~found.inverse), "inverses": listed(found.inverse)}
