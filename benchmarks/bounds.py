"""What evidence costs on awkward graphs, at two sizes: hubs, and very many relations.

    python benchmarks/bounds.py

Each graph is generated. The model is `popularity`, so all the time is that of evidence: fitting it
on 1,000 valid triples, and ranking 1,000 test triples.
"""

import numpy as np

from common import duration, in_new_process, timed
from figures import publish

SIZES, HELD_OUT = (20_000, 200_000), 1000


def hubs(count, random):
    """Every entity is linked to one of three hubs, and to one other entity."""
    leaves = np.arange(3, 3 + count // 2)
    to_hubs = np.c_[leaves, 0 * leaves, leaves % 3]
    return np.r_[to_hubs, np.c_[leaves, 0 * leaves + 1, random.permutation(leaves)]]


def relations(count, random):
    """A relation for every ten triples."""
    return random.integers((count // 10, count // 10, count // 10), size=(count, 3))


def measured(kind, count):
    from transkg.evaluation.ranking import rank
    from transkg.settings.resolve import run_settings
    from transkg.sources.builder import GraphBuilder
    from transkg.training.fit import fit_uncalibrated

    random, builder = np.random.default_rng(0), GraphBuilder()
    triples = random.permutation(globals()[kind](count, random)).astype(str)
    parts = np.split(triples, [HELD_OUT, 2 * HELD_OUT])
    for name, part in zip(("valid", "test", "train"), parts, strict=True):
        builder.add_triples(name, *part.T.tolist())
    graph, settings = builder.build(), run_settings({"model": "popularity", "evidence": True})
    fitting, (scorer, _) = timed(fit_uncalibrated, graph, settings)
    return {"fit": fitting, "rank": timed(rank, scorer, graph.splits["test"], scorer.known)[0]}


def main():
    rows = []
    for kind in ("hubs", "relations"):
        for count in SIZES:
            found = in_new_process("bounds", "measured", kind=kind, count=count)
            times = duration(found["fit"]), duration(found["rank"])
            rows.append([kind, f"{count:,}", *times, f"{found['memory']:.1f} GiB"])
    publish("bounds", ["Graph", "Triples", "Fit", "Ranking", "Peak"], rows)


if __name__ == "__main__":
    main()
