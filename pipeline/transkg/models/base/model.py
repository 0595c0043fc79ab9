"""What a scorer asks of any model. A model gives distances, so lower is more plausible."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.graph.index import TripleIndex
from transkg.settings.parts import model_class
from transkg.settings.run import RunSettings

Weights = dict[str, Tensor]

CPU = torch.device("cpu")


class Tile(NamedTuple):
    """Distances from a batch of queries to a range of candidates, by a route that may round."""

    values: Tensor  # (queries, candidates): the distances, raised to `power`
    error: Tensor | None  # (queries,): how far off a value can be; None if all are exact
    power: int = 1

    def rooted(self) -> Tile:
        """The distances themselves, in a new tensor."""
        if self.power == 1 or self.error is None:
            return self._replace(values=self.values.clone())
        values = self.values.abs().sqrt_()
        least = torch.maximum(values.amin(1), self.error.sqrt()).clamp(min=1e-30)
        return Tile(values, self.error / least)


Tiles = Callable[[range], Tile]  # gives one batch's tile for a range of candidates
Scan = Callable[[Tensor, int], Tiles]  # takes (queries, 3) triples by relation, and the side to ask


class Kernel(ABC):
    """A way to score queries against all entities."""

    @abstractmethod
    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        """A function that scores batches of queries. It caches, so make a new one after training.

        `queries` is about how many there will be, which tells whether compiling repays its wait.
        `relations` are all that they will ask of, in order, if the caller knows.
        """


class Model(ABC):
    """Weights, and the graph whose entities and relations they are for."""

    class Settings(RunSettings):
        pass

    def __init__(
        self,
        graph: Graph,
        settings: RunSettings,
        device: torch.device = CPU,
        weights: Weights | None = None,
    ) -> None:
        """Without `weights`, the model has only its buffers until `initialise` is called."""
        self.graph, self.settings, self.device = graph, settings, device
        weights = self.buffers() if weights is None else weights
        self.weights = {name: table.contiguous().to(device) for name, table in weights.items()}

    def buffers(self) -> Weights:
        """Tables that are made from the graph and stored, but not learnt."""
        return {}

    def initialise(self) -> None:  # noqa: B027 (a model may have no parameters)
        """Give the parameters their starting values, by the run's seed."""

    @property
    def learnt(self) -> Weights:
        """The tables that gradients move."""
        return {}

    @property
    @abstractmethod
    def sided(self) -> bool:
        """Whether a triple's distance depends on which side is asked for."""

    @abstractmethod
    def distances(self, triples: Tensor, side: int) -> Tensor:
        """(n,): the exact distance of each of (n, 3) triples, when `side` is asked for."""

    def kernel(self) -> Kernel | None:
        """A fast path. None is always correct."""
        return None

    def entity_vectors(self, entities: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(entities, size)"""
        raise InputError(f"{self.settings.model} only counts triples, and has no vectors")

    def relation_vectors(self) -> np.ndarray:
        """(relations, size)"""
        return self.entity_vectors()

    def ids(self, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).long().to(self.device)

    @cached_property
    def index(self) -> TripleIndex:
        """Of the graph's train."""
        return TripleIndex(self.graph, self.graph.train)

    def but(self, **changes: Any) -> Self:
        """The same model with another `graph`, `settings`, `device` or `weights`."""
        kept = {key: getattr(self, key) for key in ("graph", "settings", "device", "weights")}
        return type(self)(**kept | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        # As arrays, since multiprocessing would move tensors' memory from under their other users.
        arrays = {name: table.cpu().numpy() for name, table in self.weights.items()}
        return _unpickled, (self.graph, self.settings, self.device, arrays)


def _unpickled(
    graph: Graph, settings: RunSettings, device: torch.device, arrays: dict[str, np.ndarray]
) -> Model:
    weights = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return model_class(settings.source)(graph, settings, device, weights)
