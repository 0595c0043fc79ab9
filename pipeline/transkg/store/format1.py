"""Turns what a folder of format 1 holds into what format 2 would hold, with the same scores.

Its files are the same. Its evidence is a first stage over three features, with no re-ranker.
"""

from transkg.scoring.feature import Tables
from transkg.settings.run import Values

NEW_NAMES = {
    "routes": "paths.relations",
    "rule_confidences": "paths.confidences",
    "neighbours": "neighbourhood.relations",
    "confidences": "neighbourhood.confidences",
    "evidence": "head.weights",
    "strength": "head.strength",
}
# Its probabilities were of another kind, so a calibrator is fitted anew.
DROPPED = ("score_scale", "calibration", "relation_calibration")


def upgraded_settings(stored: Values) -> Values:
    unstated = {"features": ["priors", "itself", "paths"], "shortlist": 0}
    return stored | unstated if stored.get("evidence") else stored


def upgraded_tables(tables: Tables) -> Tables:
    return {
        NEW_NAMES.get(name, name): table for name, table in tables.items() if name not in DROPPED
    }
