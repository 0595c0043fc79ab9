"""KR-EAR (Lin, Liu and Sun 2016): relations and attributes are modelled apart.

A relation whose tails come from a small closed set is an attribute. Its value v scores
‖tanh(W_a e + b_a) − v‖, less a bonus for how often v goes with e's other attributes in train.
Every other relation is TransE's.
"""

from functools import cached_property, partial

import torch
from torch import Tensor

from transkg.graph.attributes import Correlations, attributes
from transkg.graph.graph import TAIL
from transkg.models.algebra import identities, transform
from transkg.models.base import Estimates, Rows, Scan, Tiles, Weights
from transkg.models.embedding import Place
from transkg.models.translation import Translation


class KREAR(Translation):
    grouped = True
    factorised = False  # the bonus comes off the distance, not off its square

    def initial_weights(self) -> Weights:
        chosen = torch.from_numpy(attributes(self.graph, self.settings.attribute_values))
        numbers = (chosen.cumsum(0) * chosen).repeat(1 + self.sided)  # from 1; row 0 goes unused
        matrices = identities(int(numbers.max()) + 1, self.settings.dim, self.settings.dim)
        return super().initial_weights() | {"matrix": matrices, "attribute": numbers}

    def places(self, relations: Tensor) -> dict[str, Place]:
        return super().places(relations) | {
            "matrix": Place("matrix", self.weights["attribute"][relations])
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {"is_attribute": self.weights["attribute"][relations, None] > 0}

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        if side == TAIL:
            return entity
        classified = (transform(relation["matrix"], entity) + relation["shift"]).tanh()
        return classified.where(relation["is_attribute"], entity + relation["shift"])

    # As in the paper, the correlation is a factor of its own, which no vector takes part in.

    @cached_property
    def correlations(self) -> Correlations:
        chosen = self.weights["attribute"][: len(self.graph.relations)] > 0
        return Correlations(self.graph, chosen.cpu().numpy())

    def distances(self, facts: Tensor, side: int) -> Tensor:
        bonus = torch.from_numpy(self.correlations.of(facts.cpu().numpy())).to(self.device)
        return super().distances(facts, side) - self.settings.correlation * bonus

    def scanner(self, questions: int, relations: Tensor | None = None) -> Scan:
        embedded = super().scanner(questions)

        def with_bonus(facts: Tensor, side: int, tiles: Tiles, among: range) -> Estimates:
            estimates = tiles(among)
            found = self.correlations.against(facts.cpu().numpy(), side, among)
            rows, bonus = map(torch.from_numpy, found)
            estimates.values[rows] -= self.settings.correlation * bonus.to(self.device)
            return estimates

        return lambda facts, side: partial(with_bonus, facts, side, embedded(facts, side))
