"""The train stage and `discover`, on a generated graph of English DBpedia's size.

    python benchmarks/scale.py [--triples 19000000]

The model is TransET+ with its re-ranker, trained for one epoch with 16 negatives.
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import TRANSKG, duration, measure
from extraction import RELATIONS, TRIPLES_PER_ENTITY, generated_ids
from figures import publish
from transkg.graph.graph import THING, Graph

HELD_OUT, RANKED, TYPES = 100_000, 100, 50
COMMANDS = {
    "train": "stage train geo transet_plus",
    "discover": "discover models/geo/transet_plus",
}


def generate(folder, triples):
    """Save a graph with so many triples in train. A third of its domains and ranges are declared."""
    random, count = np.random.default_rng(0), int(triples / TRIPLES_PER_ENTITY)
    train = np.stack(generated_ids(range(triples), triples, random), axis=1).astype(np.int32)
    splits = {"train": train}
    for name in ("valid", "test", "valid_false", "test_false"):
        splits[name] = np.stack([random.choice(column, HELD_OUT) for column in train.T], axis=1)
    labels = [
        [f"http://example.org/{kind}/{n:08}" for n in range(size)]
        for kind, size in (("resource", count), ("relation", RELATIONS), ("type", TYPES))
    ]
    slots = random.integers(-2 * TYPES, TYPES, (RELATIONS, 2)).clip(min=0)
    none = np.zeros((0, 2), np.int32)
    Graph(*labels[:2], [THING, *labels[2]], splits, slots, none, none).save(
        folder / "data/geo/split"
    )
    return count


def processor_time():
    return os.times().children_user + os.times().children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", default=19_000_000, type=int)
    triples, rows = parser.parse_args().triples, []
    params = {"datasets": ["geo"], "models": ["transet_plus"]}
    params["train"] = {"defaults": {"epochs": 1, "negatives": 16, "check_facts": RANKED}}
    with TemporaryDirectory() as scratch:
        entities = generate(folder := Path(scratch), triples)
        (folder / "params.yaml").write_text(json.dumps(params))
        measure(folder, *TRANSKG, "stage", "configure")
        for step, command in COMMANDS.items():
            before = processor_time()
            memory = measure(folder, *TRANSKG, *command.split()).memory
            seconds = processor_time() - before
            rows.append(
                [f"{entities:,}", f"{triples:,}", step, duration(seconds), f"{memory:.1f} GiB"]
            )
            publish("scale", ["Entities", "Triples", "Step", "Processor time", "Peak"], rows)


if __name__ == "__main__":
    main()
