"""TransRFT: f = ω(h, r, t) · ‖h⊥ + (r + β) − t⊥‖, with TransH's projection x⊥ = x − (w·x)w.

The flexible translation β is slack along a learnt unit direction u. The weight ω comes from the
relation's neighbourhood, a feature that the scorer multiplies by: scoring/features/neighbourhood.py.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from transkg.models.base.algebra import dot, length, onto_hyperplane, onto_sphere
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel
from transkg.models.base.parameter import Parameter
from transkg.models.families.translation import ProjectingKernel, Translation, TranslationKernel
from transkg.settings.base import NonNegative


class TransRFT(Translation):
    class Settings(Translation.Settings):
        recipes = ("softmax", "margin", "adversarial")
        defaults = {"norm": 1, "neighbourhood": "scoring"}
        by_recipe = {"softmax": {"norm": 2, "reverse": True}}
        slack: NonNegative = 0.1
        """How far the translation can flex; 0 turns it off."""

    settings: Settings

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        w, r, u = relation["normal"], relation["shift"], relation["direction"]
        residual = onto_hyperplane(head - tail, w) + r  # h⊥ + r − t⊥
        return length(residual + self.beta(dot(residual, u), u), self.settings.norm)

    def beta(self, along: Tensor, u: Tensor) -> Tensor:
        """β cancels the residual's part along u, as far as the slack allows."""
        return -along.clamp(-self.settings.slack, self.settings.slack) * u

    def parameters(self) -> dict[str, Parameter]:
        unit = Parameter(self.settings.dim, constraint=onto_sphere)
        return super().parameters() | {"normal": unit, "direction": unit}

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {name: onto_sphere(rows[name]) for name in ("normal", "direction")}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return onto_hyperplane(entity, relation["normal"])

    def kernel(self) -> Kernel | None:
        return _L2Kernel(self) if self.settings.norm == 2 else _L1Kernel(self)


class _L2Kernel(TranslationKernel):
    """With x = q − e⊥ and a = x·u: ‖x + β‖² = ‖x‖² − c (2a − c), where c is a within the slack."""

    model: TransRFT

    def other_query_vectors(self, anchor: Tensor, relation: Rows, side: int) -> list[Tensor]:
        """For w·e, and for a. A candidate's vector is (e, ‖e‖², 1)."""
        w, u = relation["normal"], relation["direction"]
        offset = dot(self.target(anchor, relation, side), u)
        return [pad(w, (0, 2)), torch.cat([pad(-onto_hyperplane(u, w), (0, 1)), offset], -1)]

    def combined(self, first: Tensor, *others: Tensor) -> Tensor:
        (heights, along), slack = others, self.model.settings.slack
        flex = along.clamp(-slack, slack)
        return first - heights * heights - flex * (2 * along - flex)


class _L1Kernel(ProjectingKernel):
    model: TransRFT

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        u = relation["direction"]
        along = dot(head, u) - dot(tail, u)  # once per entity, and not once per pair
        return length(head - tail + self.model.beta(along, u), self.model.settings.norm)
