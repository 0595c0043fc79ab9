"""Semantic Matching Energy, bilinear (Bordes et al. 2014).

f = −((W ×₃ r)h + b)·((W′ ×₃ r)t + b′). Every W ×₃ r starts near the identity.
"""

import torch
from torch import Generator, Tensor

from transkg.models.base.algebra import onto_sphere
from transkg.models.base.embedding import Rows
from transkg.models.base.parameter import Parameter, Shape, constant, gaussian
from transkg.models.families.matching import SemanticMatching, affine_maps
from transkg.settings.run import Automatic

TENSORS = ("head_tensor", "tail_tensor")


class SMEBilinear(SemanticMatching):
    class Settings(SemanticMatching.Settings):
        by_recipe = {"softmax": {"reverse": True}}
        relation_dim: Automatic = None

    settings: Settings
    grouped = True

    def parameters(self) -> dict[str, Parameter]:
        dim = self.settings.dim
        slices = self.settings.relation_dim or dim

        def near_ones(shape: Shape, generator: Generator) -> Tensor:
            return onto_sphere(1 + gaussian(shape, generator) / 2)

        def near_identities(shape: Shape, generator: Generator) -> Tensor:
            return (torch.eye(dim) + gaussian(shape, generator) / dim**0.5) / slices**0.5

        fast = self._sgd_scale(0.3, min(dim, 100))
        tensor = Parameter(
            (slices, dim, dim), near_identities, shared=True, sgd_scale=fast, adagrad_scale=1 / dim
        )
        return {
            "entity": Parameter(dim),
            "relation": Parameter(slices, near_ones, sgd_scale=self._sgd_scale(1, 3)),
            **dict.fromkeys(TENSORS, tensor),
            "biases": Parameter((2, dim), constant(0.0), shared=True, sgd_scale=fast),
        }

    def _sgd_scale(self, usual: float, highest: float) -> float:
        """What sets a relation apart is a sliver of the batch's mean gradient on the shared tables,
        so they need a far higher rate. The wider the margin, the less of that they can bear."""
        values = self.settings.in_use()
        if values["recipe"] != "margin" or values.get("shared_rows") != "mean":
            return usual
        return max(usual, highest / max(1, 8 * values["margin"]) ** 2)

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        maps = (torch.einsum("...k,...kij->...ij", rows["relation"], rows[x]) for x in TENSORS)
        return affine_maps(maps, rows["biases"])
