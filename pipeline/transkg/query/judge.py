"""A model by ids, with all that its answers need: what is known, probabilities and support."""

from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from transkg.errors import InputError
from transkg.evaluation.calibration import Calibration
from transkg.evaluation.candidates import Search, filled
from transkg.evaluation.ranking import Block
from transkg.graph.graph import HEAD, TAIL
from transkg.models.adjustments import adjustment_of
from transkg.models.base import Model
from transkg.models.index import FactIndex

FACT_COLUMNS = ("head", "relation", "tail")
NAME_COLUMNS = tuple(f"{role}_name" for role in FACT_COLUMNS)
USUAL_LOOPS = 0.01  # the share of a relation's facts that must be self-loops for one to be offered


class Judge:
    def __init__(self, model: Model) -> None:
        self.model, self.graph, self.adjustment = model, model.graph, adjustment_of(model)
        self._known: dict[str, FactIndex] = {}

    @cached_property
    def calibration(self) -> Calibration:
        if "calibration" not in self.model.weights:  # a folder from transkg 0.1
            from transkg.training.calibrating import calibrate

            calibrate(self.model)
        return Calibration(self.model, self.adjustment)

    @cached_property
    def search(self) -> Search:
        return Search(self.model, self.adjustment, 1)

    @cached_property
    def allows_loops(self) -> np.ndarray:
        heads, relations, tails = self.graph.train.T
        loops, sizes = (
            np.bincount(relations, w, len(self.graph.relations)) for w in (heads == tails, None)
        )
        return (loops > 1) & (loops >= USUAL_LOOPS * sizes)

    def known_facts(self, which: str) -> np.ndarray:
        if which == "all":
            return self.graph.known
        if which not in ("train", "none"):
            raise InputError(f"known must be all, train or none, got {which!r}")
        return self.graph.train if which == "train" else self.graph.train[:0]

    def known(self, which: str) -> FactIndex:
        if which == "train":
            return self.model.train_index
        if which not in self._known:
            self._known[which] = FactIndex(self.graph, self.known_facts(which), self.model.device)
        return self._known[which]

    def holds(self, facts: np.ndarray, which: str) -> np.ndarray:
        return self.known(which).holds(*self.model.ids(facts).T.contiguous()).cpu().numpy()

    def sensible(self, facts: np.ndarray) -> np.ndarray:
        return (facts[:, 0] != facts[:, 2]) | self.allows_loops[facts[:, 1]]

    def answers(self, block: Block, which: str, count: int, search: Search) -> np.ndarray:
        """About `count` new and sensible facts for each question of a block."""
        keys, candidates = search.nearest(block, self.known(which), count + 1)
        facts = filled(block.facts, block.side, candidates)[keys.isfinite().flatten()].cpu().numpy()
        return facts[self.sensible(facts)]

    def scored(self, facts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean score of the two sides, and the logit of each relation's narrower side."""
        calibration = self.calibration
        scores = [calibration.scores(facts, side) for side in (HEAD, TAIL)]
        logits = np.empty(len(facts), np.float32)
        for side in (HEAD, TAIL):
            own = calibration.narrow_sides[facts[:, 1]] == side
            logits[own] = calibration.logits(facts[own], side, scores[side][own])
        return (scores[0] + scores[1]) / 2, logits

    def frame(
        self, facts: np.ndarray, scores: np.ndarray, logits: np.ndarray, **more: Any
    ) -> pd.DataFrame:
        """Facts by label. A model that had no valid facts has no probabilities."""
        texts = dict(zip(FACT_COLUMNS, self.graph.labels(facts), strict=True))
        if self.graph.has_names:
            texts |= zip(NAME_COLUMNS, self.graph.names(facts), strict=True)
        columns = {title: pd.array(cells, dtype=object) for title, cells in texts.items()}
        chances = expit(logits) if len(self.graph.parts["valid"]) else np.full(len(facts), np.nan)
        return pd.DataFrame({**columns, "score": scores, "probability": chances, **more})

    def support(self, facts: np.ndarray) -> dict[str, Any]:
        """For each fact, the facts of train on the best path that speaks for it, as columns."""
        paths: dict[int, list[list[int]]] = {}
        for side in (HEAD, TAIL) if self.adjustment else ():
            assert self.adjustment
            (rows,) = np.nonzero(self.calibration.narrow_sides[facts[:, 1]] == side)
            found = self.adjustment.best_paths(facts[rows], side)
            paths |= {int(rows[row]): path for row, path in found.items()}
        steps = np.array([step for path in paths.values() for step in path], int).reshape(-1, 3)

        def column(texts: list[list[str]]) -> pd.Series:
            spelt, cells = zip(*texts, strict=True), [list[Any]() for _ in facts]
            for row, path in paths.items():
                cells[row] = list(islice(spelt, len(path)))
            return pd.Series(cells, dtype=object)

        named = {"support_names": column(self.graph.names(steps))} if self.graph.has_names else {}
        return {"support": column(self.graph.labels(steps)), **named}
