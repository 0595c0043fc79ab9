"""Changes to any model's distances by what train says of a candidate: evidence, and TransRFT's ω."""

from transkg.models.adjustments.base import Adjustment
from transkg.models.adjustments.evidence import Evidence
from transkg.models.adjustments.neighbourhood import Neighbourhood
from transkg.models.base import Model


def adjustment_of(model: Model) -> Adjustment | None:
    """The one stored with the model, if it has any."""
    if model.settings.evidence:
        return Evidence.of(model)
    return None if model.settings.neighbourhood == "none" else Neighbourhood.of(model)
