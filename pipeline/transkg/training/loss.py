"""What the training step asks of a loss. Most losses need only extend `PairLoss`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import torch
from torch import Tensor

from transkg.compiling.fused import Fused
from transkg.models.base.embedding import Embedding, RowIds, Rows
from transkg.models.base.model import Weights
from transkg.scoring.scorer import Scorer
from transkg.settings.run import RunSettings
from transkg.training.batches import Batch, BatchSampler
from transkg.training.rng import Rng

WIDEST_FUSED = 2**14  # numbers of one triple; a longer program would take seconds to make


class Loss(ABC):
    class Settings(RunSettings):
        pass

    usual_batch: ClassVar[int] = 2048
    compile_above: ClassVar[float] = 3e9  # triples × epochs × dim, at which torch.compile pays
    # Whether each tensor of a batch has a row for each triple, and a triple's loss reads only its own.
    treats_triples_alone: ClassVar[bool] = False
    constrains_entities: ClassVar[bool] = False  # to the unit ball, unless the model says otherwise
    fold_in_passes: ClassVar[int] = 40  # over a new entity's triples
    # Whether most triples have a loss of 0. A CPU then takes the gradient of the others alone.
    mostly_zero: ClassVar[bool] = False

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        assert isinstance(scorer.model, Embedding)
        self.model, self.settings, self.rng = scorer.model, scorer.model.settings, rng
        self.fuses = compiled and self.can_fuse(self.model)

    @abstractmethod
    def batches(self, sampler: BatchSampler, epoch: int) -> Iterable[Batch]:
        """An epoch's triples with their negatives. Epochs count from 0."""

    @abstractmethod
    def row_ids(self, batch: Batch) -> dict[str, RowIds]:
        """The rows that a batch needs. Only those get gradients."""

    @abstractmethod
    def __call__(self, batch: Batch, rows: Rows) -> Tensor:
        """Each triple's loss."""

    def fused(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function that treats each triple alone, as one pass if this run `fuses`."""
        return Fused(function, self.model.learnt.values()) if self.fuses else function

    @classmethod
    def can_fuse(cls, model: Embedding) -> bool:
        """Matrices and shared tables make matrix products, which are quick as they are."""
        by_rows = not (model.grouped or any(table.shared for table in model.tables.values()))
        triples = min(cls.batch_size(model), len(model.graph.train))
        is_short = cls.numbers_per_batch(model) <= WIDEST_FUSED * triples
        return by_rows and is_short and model.device.type == "cpu"

    @classmethod
    def numbers_per_batch(cls, model: Embedding) -> int:
        """About how many numbers a batch gathers or scores, for the check of memory."""
        per_triple = (2 + getattr(model.settings, "negatives", 1)) * model.shape_of("entity")[1]
        return min(cls.batch_size(model), len(model.graph.train)) * per_triple

    def state(self) -> Weights:
        """What one epoch hands to the next."""
        return {}

    def restore(self, state: Weights) -> None:  # noqa: B027 (most losses have no state)
        pass

    @classmethod
    def batch_size(cls, model: Embedding) -> int:
        """On a small graph, full-size batches would leave an epoch too few steps to learn in."""
        triples = len(model.graph.train)
        return model.settings.batch_size or min(cls.usual_batch, max(256, triples // 16))

    def number(self, value: float) -> Tensor:
        """A setting as a tensor, so that another value needs no new compiling."""
        return torch.tensor(value, dtype=torch.float32, device=self.model.device)

    def per_group(self, relations: Tensor) -> Tensor:
        """The relation ids to gather by: for a model with matrices, one for each group."""
        return relations[:, :1] if self.model.grouped else relations
