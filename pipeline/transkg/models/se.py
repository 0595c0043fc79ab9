"""Structured Embedding (Bordes et al. 2011): f = ‖A_r h − B_r t‖₁. Both start as the identity."""

from torch import Tensor

from transkg.models.algebra import identities, length, transform
from transkg.models.base import Rows, Weights
from transkg.models.embedding import Embedding


class SE(Embedding):
    relation_tables = ("head_matrix", "tail_matrix")
    grouped = True

    def initial_weights(self) -> Weights:
        dim = self.settings.dim
        matrices = {
            table: identities(self.relation_count, dim, dim) for table in self.relation_tables
        }
        return super().initial_weights() | matrices

    def embed(self, entity: Tensor, relation: Rows, side: int) -> Tensor:
        return transform(relation[self.relation_tables[side]], entity)

    def compare(self, head: Tensor, relation: Rows, tail: Tensor) -> Tensor:
        return length(head - tail, self.settings.norm)
