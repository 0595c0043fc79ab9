"""Rules over the entities' stated types and their supertypes, such as: a capital is a city."""

from transkg.graph.types import ancestors, stated_types
from transkg.scoring.traits import TraitFeature, Traits, trait_columns


class Types(TraitFeature):
    columns = trait_columns("types")
    about = "the triples of entities of the same types"

    def find_traits(self) -> Traits:
        graph = self.model.graph
        entities, types = (stated_types(graph) @ ancestors(graph)).nonzero()
        return Traits(entities, types, len(graph.entities))
