"""A finished run: its scorer, and the record of how that was made."""

from collections.abc import Sequence
from dataclasses import dataclass

from transkg.scoring.scorer import Scorer
from transkg.settings.run import RunSettings, Values

History = Sequence[Sequence[float | None]]  # by epoch: its number, loss, lr and valid figure


@dataclass(frozen=True)
class Run:
    scorer: Scorer
    settings: Values  # those that it read
    history: History
    made_with: dict[str, str]  # the device, and the libraries' versions; empty before 0.4


def for_use(settings: RunSettings) -> RunSettings:
    """`compile: always` is for training. A user who asks one query should not wait for a compiler."""
    return (
        settings.model_copy(update={"compile": "auto"})
        if settings.compile == "always"
        else settings
    )
