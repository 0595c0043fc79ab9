"""Rules over the words of names and descriptions, such as: whatever says "Bavarian" is in Germany."""

from transkg.scoring.traits import TraitFeature, Traits, trait_columns


class Words(TraitFeature):
    columns = trait_columns("words")

    def find_traits(self) -> Traits:
        return Traits(*self.model.graph.words.texts.nonzero(), len(self.model.graph.entities))
