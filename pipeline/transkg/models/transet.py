"""TransET (Wang, Zhou, Liu and Zhou 2021): f = ‖h ⋆ c_h + r − t ⋆ c_t‖.

⋆ is circular correlation, (h ⋆ c)[i] = Σ_j h[j]·c[(j + i) mod d]. c_h is the vector of the
relation's domain type, and c_t that of its range type.

In Fourier space ⋆ is one complex product per frequency: F(h ⋆ c) = conj(F h) · √d F(c). So "entity"
holds conj(F h), "shift" holds F r, and "kernel" holds √d F(c). The basis is orthonormal, which
leaves L2 distances and SGD steps as the paper has them.
"""

from typing import Annotated, ClassVar

import numpy as np
from torch import Generator, Tensor

from transkg.graph.graph import HEAD, SLOTS, TAIL
from transkg.graph.types import slot_types
from transkg.models.base import fourier
from transkg.models.base.algebra import complex_cubes, length, root
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel, Weights
from transkg.models.base.parameter import Parameter, Shape, constant, unit_vectors
from transkg.models.families.translation import ProjectingKernel, Translation, TranslationKernel
from transkg.settings.base import NonNegative
from transkg.settings.run import OnlyIf, SlotSource

TYPE_VECTORS = {HEAD: "c_h", TAIL: "c_t"}


class TransET(Translation):
    class Settings(Translation.Settings):
        recipes: ClassVar[tuple[str, ...]] = ("softmax", "margin", "adversarial")
        defaults = {"sampler": "typed"}
        slot_types: SlotSource = "auto"
        type_rate: Annotated[NonNegative, OnlyIf(lambda run: run.optimiser == "sgd")] = 0.01
        """The type vectors' share of SGD's `lr`."""

    settings: Settings

    def distance(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        h = fourier.correlate(head, relation["c_h"])
        t = fourier.correlate(tail, relation["c_t"])
        residual = h + relation["r"] - t
        if self.settings.norm == 2:  # which is the same in any basis
            return root(residual.squared_length())
        return length(residual.joined() @ self.weights["basis"], 1)

    def buffers(self) -> Weights:
        types = slot_types(self.graph, self.settings.slot_types)
        return {"slots": self.per_direction(types.slots), "basis": fourier.basis(self.settings.dim)}

    def parameters(self) -> dict[str, Parameter]:
        settings, basis, slots = self.settings, self.weights["basis"].cpu(), self.weights["slots"]

        def transformed(shape: Shape, generator: Generator) -> Tensor:
            return unit_vectors((shape[0], settings.dim), generator) @ basis.T

        # A coordinate of "kernel" is √(d/2) times c's, or √d times for a real term. Scaling the
        # learning rate by the square of that makes this SGD on c itself.
        scales = settings.dim / (2 - fourier.real_terms(len(basis)).float().to(self.device))
        return {
            "entity": Parameter(len(basis), transformed),
            "shift": Parameter(len(basis), transformed),
            "kernel": Parameter(
                len(basis),
                constant(fourier.identity(len(basis))),  # c = (1, 0, …)
                index={"domain": slots[:, HEAD], "range": slots[:, TAIL]},
                sgd_scale=settings.type_rate * scales,
            ),
        }

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        # Halved once, and not at each use: every halving costs the gradient a copy.
        symbols = {"r": "shift", "c_h": "domain", "c_t": "range"}
        return rows | {symbol: fourier.halves(rows[name]) for symbol, name in symbols.items()}

    def project(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return fourier.correlate(entity, relation[TYPE_VECTORS[side]]).joined()

    def penalty(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        projected = self.project(head, relation, HEAD), self.project(tail, relation, TAIL)
        return sum(map(complex_cubes, (tail, *projected)), complex_cubes(head))

    def exported(self, entities: Tensor) -> Tensor:
        return fourier.conjugate(entities) @ self.weights["basis"]

    def imported(self, vectors: Tensor, entities: Tensor) -> Tensor:
        return fourier.conjugate(vectors @ self.weights["basis"].T)

    def relation_vectors(self) -> np.ndarray:
        return super().relation_vectors() @ self.weights["basis"].cpu().numpy()

    def kernel(self) -> Kernel | None:
        return _L2Kernel(self) if self.settings.norm == 2 else _L1Kernel(self)


class _L2Kernel(TranslationKernel):
    def adjoint(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        conjugate = fourier.halves(fourier.conjugate(relation[SLOTS[side]]))
        return fourier.correlate(target, conjugate).joined()

    def squares(self, entities: Tensor) -> Tensor:
        return fourier.energy(entities)

    def square_weights(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        return fourier.energy(relation[SLOTS[side]])


class _L1Kernel(ProjectingKernel):
    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return super().embed(entity, relation, side) @ self.model.weights["basis"]
