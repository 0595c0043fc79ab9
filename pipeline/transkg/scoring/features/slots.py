"""Rules over the slots that an entity fills, such as: whatever has a mayor can be a capital.

They do the work of types on a graph that states none.
"""

from transkg.scoring.traits import TraitFeature, Traits, trait_columns


class Slots(TraitFeature):
    columns = trait_columns("slots")

    def find_traits(self) -> Traits:
        index = self.model.index
        return Traits(*index.queries_of(index.adjacency.keys), index.entities)
