"""Cross-entropy against negatives that a whole batch shares.

Each triple is asked in both directions, with the logit −temperature · f, and pays an N3 penalty.
A negative counts `negative_weight` times, since it stands for entities that were not drawn. With a
product kernel, scoring the negatives is one matrix product; without one it is many times slower.
"""

from collections.abc import Iterable
from itertools import cycle
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.devices import fast_at_bfloat16
from transkg.errors import InputError
from transkg.graph.graph import HEAD, SIDES, TAIL
from transkg.models.base.embedding import Embedding, RowIds, Rows
from transkg.models.kernels.product import ProductKernel
from transkg.scoring.scorer import Scorer
from transkg.settings.base import NonNegative, Positive, PositiveCount, Switch
from transkg.settings.run import OnlyIf, Values
from transkg.training.batches import BatchSampler
from transkg.training.loss import Loss
from transkg.training.rng import Rng

MASKED = 1e9  # added to a distance; a boolean mask would take as long as the rest of the loss


class SharedNegatives(NamedTuple):
    """A batch. The first four are as in `Batches`."""

    heads: Tensor
    relations: Tensor
    tails: Tensor
    real: Tensor
    negatives: Tensor  # (negatives,)
    masks: Tensor  # (2 sides, triples, negatives): MASKED where a negative is an answer in train


class SoftmaxLoss(Loss):
    class Settings(Loss.Settings):
        defaults = {"optimiser": "adagrad", "epochs": 60, "check_every": 3}
        by_scale = {"L2": {"temperature": 6.0}}
        negatives: PositiveCount = 256
        negative_weight: Positive = 1.0
        temperature: NonNegative = 1.0
        n3: NonNegative = 0.02
        squared: Annotated[Switch, OnlyIf(lambda run: run.scale != "product")] = False
        precision: Literal["auto", "float32", "bfloat16"] = "auto"

        def check(self, given: Values) -> None:
            if not self.temperature:
                raise InputError(
                    "temperature must be above 0 with recipe: softmax, or nothing is learnt"
                )
            if self.neighbourhood == "loss":
                raise InputError(
                    "neighbourhood: loss needs the margin or adversarial recipe; use scoring"
                )
            if given.get("near") or given.get("sampler", "uniform") != "uniform":
                raise InputError(
                    "sampler and near choose each triple's own negatives, and recipe: softmax "
                    "shares them across a batch; remove them, or use margin or adversarial"
                )

    settings: Settings
    compile_above, fold_in_passes = 3e8, 4

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        settings, self.index = self.settings, scorer.index
        self.temperature, self.n3 = self.number(settings.temperature), self.number(settings.n3)
        self.negative_weight = self.number(settings.negative_weight)
        self.width = min(settings.negatives, self.index.entities)
        self.kernel = scorer.kernel if isinstance(scorer.kernel, ProductKernel) else None
        self.power = self.kernel.power if self.kernel else 1
        precision = settings.precision
        if precision == "auto":
            precision = (
                "bfloat16" if compiled and fast_at_bfloat16(self.model.device) else "float32"
            )
        self.dtype = getattr(torch, precision)

    def batches(self, sampler: BatchSampler, epoch: int) -> Iterable[SharedNegatives]:
        """Negatives are a window of the shuffled entities. In an index under that order, the known
        answers among them are one short run per query, and no pair has to be looked up."""
        count, width, ids = self.index.entities, self.width, self.model.ids
        entities = self.rng.permutation(count).long()
        known = self.index.with_answers_as(entities.argsort().cpu().numpy())
        starts = cycle(min(start, count - width) for start in range(0, count, width))
        shuffled = sampler.shuffled()
        triples = np.stack([column.flatten(1).cpu().numpy() for column in shuffled[:3]], -1)
        for start, own, (heads, relations, tails, real) in zip(
            starts, triples, zip(*shuffled, strict=True), strict=False
        ):
            window, masks = (
                range(start, start + width),
                real.new_zeros(2, len(own), width, dtype=self.dtype),
            )
            for side in (HEAD, TAIL):
                masks[side][tuple(map(ids, known.answers(known.queries(own, side), window)))] = (
                    MASKED
                )
            yield SharedNegatives(
                heads, relations, tails, real, entities[start : window.stop].clone(), masks
            )

    def row_ids(self, batch: SharedNegatives) -> dict[str, RowIds]:
        entities = {
            "head": self._spread(batch.heads),
            "tail": self._spread(batch.tails),
            "negatives": batch.negatives,
        }
        found = {name: RowIds("entity", ids) for name, ids in entities.items()}
        for asked, side in SIDES.items() if self.model.sided else [("tail", TAIL)]:
            own = self.model.row_ids(self._directed(batch, side))
            found |= {f"{asked}.{name}": ids for name, ids in own.items()}
        return found

    def __call__(self, batch: SharedNegatives, rows: Rows) -> Tensor:
        model, head, tail, negatives = self.model, rows["head"], rows["tail"], rows["negatives"]
        if self.kernel:
            negatives = self.kernel.candidate_vectors(negatives).to(self.dtype)
        losses = []
        for asked, side in (("tail", TAIL), ("head", HEAD)):
            if side == TAIL or model.sided:
                own = {k.partition(".")[2]: v for k, v in rows.items() if k.startswith(f"{asked}.")}
                relation = model.prepare(own, self._directed(batch, side))
                positive = model.distance(head, relation, tail).flatten() ** self.power
                penalty = self.n3 * model.penalty(head, relation, tail).flatten()
            negative = self._against(head if side == TAIL else tail, relation, negatives, side)
            losses.append(self._cross_entropy(positive, negative + batch.masks[side]) + penalty)
        return (losses[0] + losses[1]) * batch.real.flatten()

    def _against(self, anchor: Tensor, relation: Rows, negatives: Tensor, side: int) -> Tensor:
        """(triples, negatives): the distances, raised to `power`."""
        if self.kernel:
            queries = self.kernel.query_vectors(anchor, relation, side).flatten(0, -2)
            return self.kernel.match(queries.to(self.dtype), relation, negatives).float()
        negatives = negatives.expand(*anchor.shape[:-2], -1, -1)
        head, tail = (anchor, negatives) if side == TAIL else (negatives, anchor)
        return self.model.distance(head, relation, tail).flatten(0, -2)

    def _cross_entropy(self, positive: Tensor, negative: Tensor) -> Tensor:
        """From (triples,) and (triples, negatives). logsumexp would take each exponential twice."""
        top = self._logits(torch.minimum(positive, negative.amin(-1)).detach())
        own, others = self._logits(positive) - top, self._logits(negative) - top[:, None]
        return (own.exp() + self.negative_weight * others.exp().sum(-1)).log() - own

    def _logits(self, powers: Tensor) -> Tensor:
        wanted = 2 if self.settings.squared and self.settings.scale != "product" else 1
        if self.power > wanted:
            # An expanded square can round to zero or less, where the root's gradient is unbounded.
            return -self.temperature * (powers.abs() + 1e-5).sqrt()
        return -self.temperature * (powers if self.power == wanted else powers * powers)

    def _spread(self, ids: Tensor) -> Tensor:
        """Without a kernel, the formula itself broadcasts over a last dimension of negatives."""
        return ids if self.kernel else ids[..., None]

    def _directed(self, batch: SharedNegatives, side: int) -> Tensor:
        return self._spread(self.model.directed(self.per_group(batch.relations), side))

    @classmethod
    def batch_size(cls, model: Embedding) -> int:
        if model.settings.batch_size or isinstance(model.kernel(), ProductKernel):
            return super().batch_size(model)
        return 256  # each of its triples then holds a vector for each negative

    @classmethod
    def numbers_per_batch(cls, model: Embedding) -> int:
        entities, size = model.shape_of("entity")
        width = min(model.settings.in_use()["negatives"], entities)
        per_triple = 4 * size + width * (1 if isinstance(model.kernel(), ProductKernel) else size)
        return min(cls.batch_size(model), len(model.graph.train)) * per_triple
