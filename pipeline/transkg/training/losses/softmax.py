"""Cross-entropy against negatives that a whole batch shares.

Each triple is asked in both directions, with the logit −temperature · f, and pays an N3 penalty.
A negative counts `negative_weight` times, since it stands for entities that were not drawn. With a
product kernel, scoring the negatives is one matrix product; without one it is many times slower.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from transkg.devices import fast_at_bfloat16
from transkg.errors import InputError
from transkg.graph.graph import HEAD, SIDES, TAIL
from transkg.graph.types import slot_types
from transkg.models.base.embedding import Embedding, RowIds, Rows
from transkg.models.kernels.product import ProductKernel
from transkg.scoring.scorer import Scorer
from transkg.settings.base import NonNegative, Positive, PositiveCount, Switch
from transkg.settings.run import OnlyIf, SlotSource, Values
from transkg.training.batches import BatchSampler
from transkg.training.loss import Loss
from transkg.training.rng import Rng
from transkg.training.shared_negatives import SharedNegatives, SharedSampler, TypeWeights

FEWEST_NEGATIVES = 32  # for `recipe: auto`; fewer were surely meant for each triple
LOWEST_LR = 0.03  # likewise; a lower one was surely meant for SGD


class SoftmaxLoss(Loss):
    class Settings(Loss.Settings):
        defaults = {"optimiser": "adagrad", "epochs": 100, "check_every": 3, "averaging": 0.8}
        by_scale = {"L2": {"temperature": 4.0, "lr": 0.15, "n3": 0.04}, "product": {"lr": 0.2}}
        negatives: PositiveCount = 512
        negative_weight: Positive | None = Field(
            default=None, description="auto, or a number above 0"
        )
        """How many times a negative counts under softmax."""
        sampler: Literal["uniform", "typed"] = "uniform"
        slot_types: Annotated[SlotSource, OnlyIf(lambda run: run.sampler == "typed")] = "auto"
        temperature: NonNegative = 1.0
        """Multiplies the distances in a softmax."""
        n3: NonNegative = 0.02
        """The weight of the N3 penalty."""
        squared: Annotated[Switch, OnlyIf(lambda run: run.scale != "product")] = False
        """Use the squared distance as the logit."""
        precision: Literal["auto", "float32", "bfloat16"] = "auto"
        """Of softmax's products: `float32`, or for a large job `bfloat16` if the hardware has it."""

        def check(self, given: Values) -> None:
            if not self.temperature:
                raise InputError(
                    "temperature must be above 0 with recipe: softmax, or nothing is learnt"
                )
            if self.neighbourhood == "loss":
                raise InputError(
                    "neighbourhood: loss needs the margin or adversarial recipe; use scoring"
                )
            if given.get("near"):
                raise InputError(
                    "near chooses each triple's own negatives, and recipe: softmax shares them "
                    "across a batch; remove it, or use margin or adversarial"
                )

        def suits(self, given: Values) -> bool:
            usual = self.scale != "L1" and self.optimiser == "adagrad"
            return usual and self.negatives >= FEWEST_NEGATIVES and self.lr >= LOWEST_LR

    settings: Settings
    compile_above, fold_in_passes = 3e8, 16

    def __init__(self, scorer: Scorer, rng: Rng, compiled: bool) -> None:
        super().__init__(scorer, rng, compiled)
        settings, by_type = self.settings, None
        self.temperature, self.n3 = self.number(settings.temperature), self.number(settings.n3)
        if settings.sampler == "typed":
            by_type = TypeWeights(slot_types(scorer.graph, settings.slot_types), settings.rho)
        self.negatives = SharedSampler(
            self.model, rng, settings.negatives, settings.negative_weight, by_type
        )
        self.kernel = scorer.kernel if isinstance(scorer.kernel, ProductKernel) else None
        self.power = self.kernel.power if self.kernel else 1
        precision = settings.precision
        if precision == "auto":
            large = len(scorer.graph.train) * settings.epochs * settings.dim > self.compile_above
            fast = compiled and large and fast_at_bfloat16(self.model.device)
            precision = "bfloat16" if fast else "float32"
        self.dtype = getattr(torch, precision)
        self._queries, self._of_products = self.fused(self.queries), self.fused(self.of_products)

    def batches(self, sampler: BatchSampler, epoch: int) -> Iterable[SharedNegatives]:
        return self.negatives.epoch(sampler.shuffled())

    def row_ids(self, batch: SharedNegatives) -> dict[str, RowIds]:
        entities = {
            "head": self._spread(batch.heads),
            "tail": self._spread(batch.tails),
            "negatives": batch.negatives,
        }
        found = {name: RowIds("entity", ids) for name, ids in entities.items()}
        for asked, side in SIDES.items() if self.model.sided else [("tail", TAIL)]:
            own = self.model.row_ids(self._directed(batch.relations, side))
            found |= {f"{asked}.{name}": ids for name, ids in own.items()}
        return found

    def __call__(self, batch: SharedNegatives, rows: Rows) -> Tensor:
        own = {name: each for name, each in rows.items() if name != "negatives"}
        weights, shares = batch.weights.flatten(0, 1), batch.shares.flatten()
        if self.kernel:
            positive, penalty, queries = self._queries(batch.relations, own)
            candidates = self.kernel.candidate_vectors(rows["negatives"]).to(self.dtype)
            found = queries.flatten(0, -3).to(self.dtype) @ candidates.T
            losses = self._of_products(positive.flatten(), found.float(), weights, shares)
        else:
            against = partial(self._against, rows["negatives"])
            positive, penalty, negative = self._by_side(batch.relations, own, against)
            losses = self._cross_entropy(
                positive.flatten(), negative.flatten(0, -2), weights, shares
            )
        return (losses + penalty.flatten()).view(-1, 2).sum(1) * batch.real.flatten()

    def queries(self, relations: Tensor, rows: Rows) -> tuple[Tensor, ...]:
        """Two (triples, sides), as `_by_side` gives them, and the (triples, sides, vectors, k) queries."""
        assert self.kernel is not None
        return self._by_side(relations, rows, self.kernel.all_query_vectors)

    def _by_side(
        self, relations: Tensor, rows: Rows, ask: Callable[..., Tensor]
    ) -> tuple[Tensor, ...]:
        """For each side: the distance raised to `power`, the penalty, and what `ask` makes of the query."""
        model, head, tail, found = self.model, rows["head"], rows["tail"], []
        for asked, side in SIDES.items():
            if side == HEAD or model.sided:
                prefix = f"{asked if model.sided else 'tail'}."
                own = {k.removeprefix(prefix): v for k, v in rows.items() if k.startswith(prefix)}
                relation = model.prepare(own, self._directed(relations, side))
                positive = model.distance(head, relation, tail) ** self.power
                penalty = self.n3 * model.penalty(head, relation, tail).expand_as(positive)
            found.append((positive, penalty, ask(head if side == TAIL else tail, relation, side)))
        positives, penalties, answers = zip(*found, strict=True)
        return (
            torch.stack(positives, -1),
            torch.stack(penalties, -1),
            torch.stack(answers, relations.dim()),
        )

    def _against(self, negatives: Tensor, anchor: Tensor, relation: Rows, side: int) -> Tensor:
        """(..., negatives): the distances, by the formula itself."""
        negatives = negatives.expand(*anchor.shape[:-2], -1, -1)
        head, tail = (anchor, negatives) if side == TAIL else (negatives, anchor)
        return self.model.distance(head, relation, tail)

    def of_products(
        self, positive: Tensor, products: Tensor, weights: Tensor, shares: Tensor
    ) -> Tensor:
        """`products` is (queries, vectors of a query, negatives)."""
        assert self.kernel is not None
        return self._cross_entropy(
            positive, self.kernel.combined(*products.unbind(1)), weights, shares
        )

    def _cross_entropy(
        self, positive: Tensor, negative: Tensor, weights: Tensor, shares: Tensor
    ) -> Tensor:
        """(queries,). `negative` and `weights` are (queries, negatives)."""
        top = self._logits(torch.minimum(positive, negative.amin(-1)).detach())
        own, others = self._logits(positive) - top, self._logits(negative) - top[:, None]
        total = own.exp() + shares * (weights * others.exp()).sum(-1)
        return total.clamp(min=1e-37).log() - own  # all but a known answer's term may underflow

    def _logits(self, powers: Tensor) -> Tensor:
        wanted = 2 if self.settings.squared and self.settings.scale != "product" else 1
        if self.power > wanted:
            # An expanded square can round to zero or less, where the root's gradient is unbounded.
            return -self.temperature * (powers.abs() + 1e-5).sqrt()
        return -self.temperature * (powers if self.power == wanted else powers * powers)

    def _spread(self, ids: Tensor) -> Tensor:
        """Without a kernel, the formula itself broadcasts over a last dimension of negatives."""
        return ids if self.kernel else ids[..., None]

    def _directed(self, relations: Tensor, side: int) -> Tensor:
        return self._spread(self.model.directed(self.per_group(relations), side))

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
