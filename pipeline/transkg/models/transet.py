"""TransET (Wang, Zhou, Liu and Zhou 2021): f = ‖h⊥ + r − t⊥‖, h⊥[i] = Σ_j h[j]·c[(j + i) mod d].

c is the vector of the relation's domain type for heads, and of its range type for tails.

In Fourier space the sum is one complex product per frequency: F(h⊥) = conj(F h) · √d F(c). So
"entity" holds conj(F h), "shift" holds F r, and "kernel" holds the multiplier √d F(c). The basis
is orthonormal, which leaves L2 distances and SGD steps as the paper has them.
"""

import torch
from torch import Tensor

from transkg.graph.graph import HEAD, SLOTS, TAIL
from transkg.graph.types import slot_types
from transkg.models import fourier
from transkg.models.algebra import complex_cubes, root
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Place
from transkg.models.translation import Translation


class TransET(Translation):
    def initial_weights(self) -> Weights:
        basis = fourier.basis(self.settings.dim)
        slots = slot_types(self.graph, infer=self.settings.slot_types == "inferred").slots
        return {name: table @ basis.T for name, table in super().initial_weights().items()} | {
            "kernel": fourier.ones(len(basis)).repeat(int(slots.max()) + 1, 1),  # c = (1, 0, …)
            "slots": torch.from_numpy(slots).repeat(2 if self.sided else 1, 1),
            "basis": basis,
        }

    def places(self, relations: Tensor) -> dict[str, Place]:
        slots = self.weights["slots"]
        kernels = {name: Place("kernel", slots[relations, side]) for side, name in SLOTS.items()}
        return super().places(relations) | kernels

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        # Halved once, and not at each use: every halving costs the gradient a copy.
        for name in ("shift", *SLOTS.values()):
            real, imag = rows[name].chunk(2, -1)
            rows = rows | {f"{name}_real": real, f"{name}_imag": imag}
        return rows

    def _correlate(self, entity: Tensor, relation: Rows, side: int) -> tuple[Tensor, Tensor]:
        return fourier.multiply(
            entity, relation[f"{SLOTS[side]}_real"], relation[f"{SLOTS[side]}_imag"]
        )

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.cat(self._correlate(entity, relation, side), -1)

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return super().embed(entity, relation, side) @ self.weights["basis"]

    def formula(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        if self.settings.norm == 1:  # L1 needs the paper's basis; L2 is the same in any
            return super().formula(head, relation, tail)
        heads, tails = self._correlate(head, relation, HEAD), self._correlate(tail, relation, TAIL)
        real = heads[0] + relation["shift_real"] - tails[0]
        imag = heads[1] + relation["shift_imag"] - tails[1]
        return root((real * real + imag * imag).sum(-1))

    def pull_back(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.cat(
            fourier.multiply(point, *fourier.conjugate(relation[SLOTS[side]]).chunk(2, -1)), -1
        )

    def squares(self, entities: Tensor) -> Tensor:
        return fourier.energy(entities)

    def square_weights(self, point: Tensor, relation: Rows, side: int) -> Tensor:
        return fourier.energy(relation[SLOTS[side]])

    def cubes(self, x: Tensor) -> Tensor:
        return complex_cubes(x)

    def rate(self, table: str) -> Tensor | float:
        if table != "kernel":
            return super().rate(table)
        # A multiplier is √(d/2) times c's coordinate (√d for a real term). Scaling the rate by
        # the square of that makes this SGD on c itself.
        real = fourier.real_terms(self.weights["kernel"].shape[1]).to(self.device)
        return self.settings.type_rate * self.settings.dim / torch.where(real, 1.0, 2.0)

    def exported(self, entities: Tensor) -> Tensor:
        return fourier.conjugate(entities) @ self.weights["basis"]
