"""Unstructured (Bordes et al. 2012): f = ‖h − t‖, whatever the relation."""

from torch import Tensor

from transkg.models.base import Rows
from transkg.models.translation import Translation


class Unstructured(Translation):
    relation_tables = ()

    def prepare(self, rows: Rows, relations: Tensor) -> Rows:
        return {"shift": self.weights["entity"].new_zeros(())}
