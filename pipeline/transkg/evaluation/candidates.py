"""The best candidates for questions, and a sample of all the others to fit weights on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from transkg.evaluation.ranking import TILES, Block, blocks
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments.base import Adjustment, Clues, adjusted_distances
from transkg.models.base import Model
from transkg.models.index import FactIndex

RIVALS = 48


class Sample(NamedTuple):
    """A block of questions, each with its answer and then its rivals."""

    facts: Tensor
    side: int
    candidates: Tensor  # (questions, 1 + rivals)
    log_counts: Tensor  # the same shape: how many entities each stands for


class Search:
    """Sets about that many questions against all entities."""

    def __init__(self, model: Model, adjustment: Adjustment | None, questions: int) -> None:
        self.model, self.adjustment, self.scan = model, adjustment, model.scanner(questions)
        self.entities, (_, width) = range(len(model.graph.entities)), TILES[model.device.type]
        self.width = width * (16 if questions == 1 else 1)  # a lone question's time is all overhead

    def nearest(
        self, block: Block, known: FactIndex, count: int, luck: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """For each fact, the lowest distances (plus `luck`) and whose they are. Known answers have ∞."""
        facts, side = block.questions, block.side
        tiles, found = self.scan(facts, side), []
        clues = self.adjustment and Clues(self.adjustment, facts, side)
        for start in self.entities[:: self.width]:
            among = self.entities[start : start + self.width]
            keys = (clues.estimates(tiles(among), among) if clues else tiles(among).rooted()).values
            if luck is not None:
                keys += luck[start : among.stop]
            keys[known.answers(facts, side, among)] = torch.inf
            keys, places = keys.topk(min(count, len(among)), largest=False)
            found.append((keys, places + start))
        keys, candidates = (torch.cat(each, 1) for each in zip(*found, strict=True))
        keys, places = keys.topk(min(count, len(self.entities)), largest=False)
        return keys[block.rows], candidates.gather(1, places)[block.rows]

    def samples(self, facts: Tensor, known: FactIndex, sharpness: float) -> Iterator[Sample]:
        """Priority samples (Duffield, Lund and Thorup 2007) by exp(−sharpness · distance): strong
        rivals for certain, and a few of the weak, each weighted to stand for its like."""
        random = np.random.default_rng(0)
        for side in (HEAD, TAIL):
            for block in blocks(self.model, facts, side):
                draws = random.standard_exponential(len(self.entities), np.float32)
                luck, asked = torch.from_numpy(-draws / sharpness).to(facts.device), block.facts
                keys, rivals = self.nearest(block, known, RIVALS + 1, luck)
                # The first key left out is the bar that the others had to pass.
                keys, rivals, bar = keys[:, :-1], rivals[:, :-1], keys[:, -1:]
                log_counts = (sharpness * (keys - luck[rivals] - bar)).clamp(min=0)
                log_counts = pad(log_counts.where(keys.isfinite(), -1e4), (1, 0))
                candidates = torch.cat([asked[:, 2 * side, None], rivals], 1)
                yield Sample(asked, side, candidates, log_counts.cpu())


def filled(facts: Tensor, side: int, candidates: Tensor) -> Tensor:
    """Each fact with each of its row's candidates on that side, as one list."""
    grid = facts[:, None].repeat(1, candidates.shape[1], 1)
    grid[:, :, 2 * side] = candidates
    return grid.view(-1, 3)


def spread(model: Model, adjustment: Adjustment | None = None) -> float:
    """The unit of a model's distances: how much they vary among false facts and some true."""
    graph = model.graph
    sizes = len(graph.entities), len(graph.relations), len(graph.entities)
    false = np.random.default_rng(0).integers(sizes, size=(1000, 3))
    facts = torch.from_numpy(np.r_[false, graph.train[:: len(graph.train) // 100 + 1]])
    return float(adjusted_distances(model, adjustment, facts.to(model.device), TAIL).std()) or 1.0
