"""The kernel of L2 translations whose projection is a full matrix, such as TransR."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

import torch
from torch import Tensor

from transkg.graph.graph import HEAD
from transkg.models.base.embedding import Rows
from transkg.models.base.model import Kernel, Scan, Tile, Tiles
from transkg.models.families.translation import Translation, TranslationKernel
from transkg.models.kernels import product
from transkg.models.kernels.lengths import SquareLengths
from transkg.models.kernels.pairwise import ROUNDING

Squares = Callable[[range], tuple[Tensor, Tensor]]  # as SquareLengths gives them


class MatrixKernel(Kernel):
    """Of distance² = −2 (Pᵀq)·e + ‖q‖² + ‖Pe‖², the first two terms are a matrix product. The last
    has no short factors, and takes a pass over the entities for each relation."""

    def __init__(self, model: Translation, same_at_both_ends: bool) -> None:
        self.model, self.same_at_both_ends = model, same_at_both_ends and not model.sided

    def scan(self, queries: int, relations: Tensor | None = None) -> Scan:
        model, first_terms = self.model, _FirstTerms(self.model).scan(queries)
        room = product.KEPT_BYTES // (8 * (len(model.graph.entities) + model.settings.dim**2))
        # If they fit, the squares of all the relations are made at once, and serve every batch.
        # Otherwise those of lone relations are kept, as `predict` comes back to them.
        every = relations.tolist() if relations is not None and len(relations) <= room else []
        kept = lru_cache(room)(lambda *key: cache(_squares(model, *key)))

        def tiles(triples: Tensor, side: int) -> Tiles:
            first_tiles = first_terms(triples, side)
            asked, counts = triples[:, 1].unique_consecutive(return_counts=True)
            made = tuple(every or asked.tolist())
            places = [made.index(each) for each in asked.tolist()]
            make = kept if every or len(made) == 1 else partial(_squares, model)
            squares = make(made, HEAD if self.same_at_both_ends else side)

            def tile(candidates: range) -> Tile:
                (values, error, power), (table, sizes) = (
                    first_tiles(candidates),
                    squares(candidates),
                )
                for place, rows in zip(places, values.split(counts.tolist()), strict=True):
                    rows += table[place]
                assert error is not None
                own = ROUNDING * sizes[places].repeat_interleave(counts)
                return Tile(values, 2 * (error + own), power)

            return tile

        return tiles


class _FirstTerms(TranslationKernel):
    def adjoint(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        origin = target.new_zeros(*target.shape[:-1], self.model.settings.dim)
        return torch.func.vjp(lambda e: self.model.project(e, relation, side), origin)[1](target)[0]

    def square_weights(self, target: Tensor, relation: Rows, side: int) -> Tensor:
        return torch.zeros_like(target[..., :1])


def _squares(model: Translation, relations: tuple[int, ...], side: int) -> Squares:
    entities = model.weights["entity"]
    identity = torch.eye(model.settings.dim).to(entities)[None]  # what P makes of it is P
    stacks = (
        model.project(identity, model.relation_rows(some[:, None], side), side).mT
        for some in torch.tensor(relations, device=model.device).split(model.groups_at_once)
    )
    lengths = SquareLengths(stacks, len(relations))
    return lambda candidates: lengths(entities[candidates.start : candidates.stop])
