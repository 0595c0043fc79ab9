"""Rules over the words of names and descriptions, such as: whatever says "Bavarian" is in Germany."""

from transkg.scoring.traits import TraitFeature, Traits, trait_columns


class Words(TraitFeature):
    columns = trait_columns("words")
    about = "the triples of entities with the same words in their texts"

    def find_traits(self) -> Traits:
        entities, words = self.model.graph.words.texts.nonzero()
        return Traits(entities, words, len(self.model.graph.entities))
