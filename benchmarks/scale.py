"""The train and evaluate stages on generated graphs of English DBpedia's size, and a tenth of it.

    python benchmarks/scale.py [--triples 19000000]

Training is two epochs of TransET with typed negatives, then one check on valid.
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import TRANSKG, duration, hardware, in_new_process, measure, timed
from extraction import RELATIONS, TRIPLES_PER_ENTITY, generated_ids
from transkg.graph.graph import THING, Graph
from transkg.report.tables import markdown

HELD_OUT, RANKED, TYPES = 100_000, 500, 50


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


def train(folder):
    from transkg.stages import train as stage
    from transkg.training.step import TrainStep

    epoch, seconds = TrainStep.epoch, []

    def timed_epoch(step, number):
        took, loss = timed(epoch, step, number)
        seconds.append(took)
        return loss

    TrainStep.epoch = timed_epoch
    os.chdir(folder)
    stage.run("geo", "transet")
    return {"epoch": seconds[-1]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", default=19_000_000, type=int)
    full, rows = parser.parse_args().triples, []
    for triples in (full // 10, full):
        with TemporaryDirectory() as scratch:
            entities = generate(folder := Path(scratch), triples)
            for optimiser in ("sgd", "adagrad"):
                values = {
                    "recipe": "margin",
                    "optimiser": optimiser,
                    "epochs": 2,
                    "compile": "always",
                    "check_facts": RANKED,
                }
                params = {"datasets": ["geo"], "models": ["transet"], "device": "cpu"}
                params |= {"train": {"defaults": values}, "evaluate": {"facts": RANKED}}
                (folder / "params.yaml").write_text(json.dumps(params))
                measure(folder, *TRANSKG, "stage", "configure")
                trained = in_new_process("scale", "train", folder=scratch)
                rows.append(
                    [f"{entities:,}", f"{triples:,}", optimiser, duration(trained["epoch"])]
                )
                rows[-1] += [duration(trained["seconds"]), f"{trained['memory']:.1f} GiB"]
            ranked = measure(folder, *TRANSKG, "stage", "evaluate", "geo", "transet")
            rows[-2] += ["", ""]
            rows[-1] += [duration(ranked.seconds), f"{ranked.memory:.1f} GiB"]
    header = ["Entities", "Triples", "Optimiser", "Epoch", "Train", "Peak", "Evaluate", "Peak"]
    print(f"{hardware()}\n\n{markdown(header, rows)}")


if __name__ == "__main__":
    main()
