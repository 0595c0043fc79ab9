"""TransE (Bordes et al. 2013): f = ‖h + r − t‖."""

from transkg.models.translation import Translation


class TransE(Translation):
    """A translation with no projection."""
