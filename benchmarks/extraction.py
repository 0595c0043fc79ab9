"""Extract and split on generated dumps of DBpedia's shape, beside rdflib's Graph.parse.

    python benchmarks/extraction.py FOLDER [--triples 19000000]

The dumps are generated once and kept in FOLDER. Graph.parse reads the one that is a tenth the size.
"""

import argparse
import bz2
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from common import TRANSKG, measure
from figures import publish

BLOCK = 100_000  # lines in each bzip2 stream
TRIPLES_PER_ENTITY, RELATIONS = 3.2, 660  # about as in English DBpedia
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
GRAPH_PARSE = "import bz2, rdflib, sys; rdflib.Graph().parse(bz2.open(sys.argv[1]), format='nt')"


def generated_ids(numbers, total, random):
    """Triples grouped by subject, with a few hubs and a long tail among the objects."""
    entities = int(total / TRIPLES_PER_ENTITY)
    heads = (np.arange(numbers.start, numbers.stop) / TRIPLES_PER_ENTITY).astype(int)
    relations = (RELATIONS * random.random(len(heads)) ** 4).astype(int)
    return (
        heads.clip(max=entities - 1),
        relations,
        (entities * random.random(len(heads)) ** 5).astype(int),
    )


def block(start, total, names):
    words = np.random.default_rng(0).integers(97, 123, (4096, 9), np.uint8)
    words = [bytes(word[: 4 + n % 6]).decode().capitalize() for n, word in enumerate(words)]
    random = np.random.default_rng(start)

    def resource(n):
        return f"<http://dbpedia.org/resource/{words[n % 4096]}_{words[n * 7919 % 4093]}_{n >> 12}>"

    if names:
        numbers = range(start, min(start + BLOCK, int(total / TRIPLES_PER_ENTITY)))
        lines = [f'{resource(n)} <{LABEL}> "{words[n % 4096]} {n}"@en .\n' for n in numbers]
        return bz2.compress("".join(lines).encode())
    heads, relations, tails = generated_ids(range(start, min(start + BLOCK, total)), total, random)
    rows = zip(heads.tolist(), relations.tolist(), tails.tolist(), strict=True)
    lines = [
        f"{resource(h)} <http://dbpedia.org/ontology/{words[r].lower()}> {resource(t)} .\n"
        for h, r, t in rows
    ]
    return bz2.compress("".join(lines).encode())


def generate(folder, total, names=False):
    """The dump of so many triples or, with `names`, that of a label for each of its entities."""
    path = folder / f"{total}{'-names' * names}.ttl.bz2"
    if not path.exists():
        with ProcessPoolExecutor() as pool:
            path.write_bytes(
                b"".join(pool.map(partial(block, total=total, names=names), range(0, total, BLOCK)))
            )
    return path


def stages(folder, *dumps):
    params = {
        "datasets": ["dump"],
        "models": ["transe"],
        "sources": {"dump": {"triples": [dump.name for dump in dumps]}},
    }
    (folder / "params.yaml").write_text(json.dumps(params))
    stage = partial(measure, folder, *TRANSKG, "stage")
    stage("configure")
    return stage("extract", "dump"), stage("split", "dump")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--triples", default=19_000_000, type=int)
    options = parser.parse_args()
    folder, small, large = options.folder, options.triples // 10, options.triples
    folder.mkdir(parents=True, exist_ok=True)
    dumps = {size: generate(folder, size) for size in (small, large)}

    results = {("rdflib Graph.parse", small): measure(folder, "-c", GRAPH_PARSE, dumps[small].name)}
    for size, dump in dumps.items():
        results["extract", size], results["split", size] = stages(folder, dump)
    named = stages(folder, dumps[large], generate(folder, large, names=True))
    results["extract, with names", large], results["split, with names", large] = named
    rows = [
        [name, f"{size:,}", f"{seconds:.1f} s", f"{size / seconds:,.0f}", f"{memory:.2f} GiB"]
        for (name, size), (seconds, memory, _) in results.items()
    ]
    both = {size: results["extract", size][0] + results["split", size][0] for size in dumps}
    publish("extraction", ["Step", "Triples", "Time", "Lines/s", "Peak memory"], rows)
    ratio = results["rdflib Graph.parse", small][0] / results["extract", small][0]
    print(f"Speed-up over Graph.parse: {ratio:.1f}x")
    print(f"Ten times the input costs {both[large] / both[small]:.1f} times the time.")


if __name__ == "__main__":
    main()
