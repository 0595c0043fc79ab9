"""TransRFT: f = ω(h, r, t) · ‖h⊥ + (r + β_r) − t⊥‖, with TransH's projection.

The flexible translation β_r is slack along a learned unit direction u_r: the residual x loses
clamp(x·u_r, ±slack)·u_r. The weight ω is in adjustments/neighbourhood.py.
"""

from torch import Tensor

from transkg.models.algebra import dot, length, onto_hyperplane, onto_sphere
from transkg.models.base import Rows
from transkg.models.embedding import Limits
from transkg.models.translation import Translation

UNIT = ("normal", "direction")


class TransRFT(Translation):
    relation_tables = ("shift", *UNIT)
    same_at_both_ends = True
    factorised = False  # the clamp is not linear in the candidate

    def limits(self) -> Limits:
        return dict.fromkeys(UNIT, onto_sphere)

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return rows | {name: onto_sphere(rows[name]) for name in UNIT}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return onto_hyperplane(entity, relation["normal"])

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        direction, slack = relation["direction"], self.settings.slack
        along = (dot(head, direction) - dot(tail, direction)).clamp(-slack, slack)
        return length(head - tail - along * direction, self.settings.norm)
