"""What a re-ranker is fitted on: held-out answers, each with negatives from its query's shortlist."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import HEAD, TAIL
from transkg.models.base.model import Tiles
from transkg.progress import bar
from transkg.scoring.batches import query_batches
from transkg.scoring.shortlist import Shortlist
from transkg.training.held_out import HeldOut

HARDEST, EVERY = 24, 4  # negatives: the top of the shortlist, and then every fourth place
ABSENT = -1e4  # the logit of a place that holds no candidate


class Examples(NamedTuple):
    """One for each query of a held-out triple. The first of its candidates is its answer."""

    inputs: Tensor  # (n, candidates, columns)
    logits: Tensor  # (n, candidates): the first stage's, plus the log of how many each stands for
    listed: Tensor  # (n,): whether the answer is on the shortlist
    rest: Tensor  # (n,): the logit of all that are not on it, together
    relations: Tensor  # (n,): directed


def examples_of(held_out: HeldOut) -> Iterator[Examples]:
    """A batch at a time."""
    scorer, triples, _ = held_out
    scan = scorer.kernel.scan(2 * len(triples))
    with bar("shortlists", 2 * len(triples), " queries") as progress:
        for side in (HEAD, TAIL):
            for batch in query_batches(scorer.model, triples, side):
                tiles = scorer.tiles(scan, batch, again=True)
                yield _examples(held_out, Shortlist(scorer.for_batch(batch, tiles), tiles), tiles)
                progress.update(len(batch.triples))


def _examples(held_out: HeldOut, shortlist: Shortlist, tiles: Tiles) -> Examples:
    batch, size = shortlist.stage.batch, shortlist.listed.shape[1]
    answers = shortlist.places_of(batch.rows, batch.answers)
    sampled = np.r_[: min(HARDEST, size), HARDEST + EVERY // 2 : size : EVERY]
    places = np.c_[answers, np.tile(sampled, (len(answers), 1))]
    cells = batch.rows[:, None], places

    is_true = held_out.known.contains(batch.completed(shortlist.candidates[cells]))
    usable = shortlist.listed[cells] & ~is_true.reshape(places.shape)
    usable[:, 0] = answers >= 0
    counts = np.r_[1, np.where(sampled < HARDEST, 1, EVERY)]
    logits = np.where(usable, np.log(counts) - shortlist.distances[cells], ABSENT)
    inputs = shortlist.inputs(held_out.scorer.features, batch.rows, places) * usable[..., None]
    rest, relations = _rest(shortlist, tiles)[batch.rows], batch.queries.relations[batch.rows]
    arrays = inputs, logits.astype(np.float32), answers >= 0, rest, relations
    return Examples(*map(torch.from_numpy, arrays))


def _rest(shortlist: Shortlist, tiles: Tiles) -> np.ndarray:
    """(queries,). With this in the loss, corrected scores stay on the scale of the others."""
    stage = shortlist.stage
    sums = ((-each).logsumexp(1) for _, each in stage.unknown(tiles, stage.model.index))
    total = reduce(torch.logaddexp, sums).cpu().numpy().clip(min=ABSENT)
    shares = np.exp((-shortlist.distances - total[:, None]).clip(max=0)) * shortlist.listed
    return total + np.log((1 - shares.sum(1)).clip(min=1e-4))
