"""What training and evaluation ask of a model. Throughout, a lower distance is more plausible."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.graph.graph import Graph
from transkg.graph.paths import Links
from transkg.models.index import FactIndex
from transkg.settings.run import RunSettings

Weights = dict[str, Tensor]
Rows = dict[str, Tensor]  # rows gathered from those tables, by their name in a formula


class Estimates(NamedTuple):
    """Distances from questions to a range of candidates, by a fast route that may round."""

    values: Tensor  # (questions, candidates): the distances, raised to `power`
    error: Tensor | None  # (questions,): how far off a value can be; None if exact
    power: int = 1

    def rooted(self) -> "Estimates":
        """Of the distances themselves, in a new tensor."""
        if self.power == 1 or self.error is None:
            return self._replace(values=self.values.clone())
        values = self.values.abs().sqrt_()
        least = torch.maximum(values.amin(1), self.error.sqrt()).clamp(min=1e-30)
        return Estimates(values, self.error / least)


Tiles = Callable[[range], Estimates]  # of a block of questions, for a range of candidates
Scan = Callable[[Tensor, int], Tiles]  # given the block's facts, and the side to replace


class Model(ABC):
    """A scoring rule and its weights. Facts are (n, 3) tensors of head, relation and tail ids."""

    def __init__(
        self,
        graph: Graph,
        settings: RunSettings,
        device: torch.device,
        weights: Weights | None = None,
    ) -> None:
        self.graph, self.settings, self.device = graph, settings, device
        if weights is None:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(settings.seed)
                weights = self.initial_weights()
        self.weights = {name: table.contiguous().to(device) for name, table in weights.items()}

    def initial_weights(self) -> Weights:
        """All that the model stores, before training."""
        return {}

    @property
    @abstractmethod
    def sided(self) -> bool:
        """Whether a fact's distance depends on the side asked for."""

    @abstractmethod
    def distances(self, facts: Tensor, side: int) -> Tensor:
        """The exact distance of each fact, when `side` is the one being predicted."""

    @abstractmethod
    def scanner(self, questions: int, relations: Tensor | None = None) -> Scan:
        """A way to set questions against every entity, under today's weights. Their number, with
        those of later scans, tells whether compiling will repay its wait. `relations` are all that
        they will ask of, in order, if the caller knows."""

    @property
    def learnt(self) -> Weights:
        """The tables that gradients move."""
        return {}

    def facts(self, part: str) -> Tensor:
        return self.ids(self.graph.parts[part])

    def ids(self, facts: np.ndarray) -> Tensor:
        return torch.from_numpy(facts).long().to(self.device)

    def question_keys(self, facts: Tensor, side: int) -> Tensor:
        """In order of relation and anchor, and equal for facts that ask the same."""
        return facts[:, 1] * len(self.graph.entities) + facts[:, 2 - 2 * side]

    @cached_property
    def train_index(self) -> FactIndex:
        return FactIndex(self.graph, self.graph.train, self.device)

    @cached_property
    def links(self) -> Links:
        return Links(self.graph)
