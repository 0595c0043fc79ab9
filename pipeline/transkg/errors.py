"""The exceptions that users are meant to see."""


class InputError(ValueError):
    """A fault in the user's settings or data. Commands print it without a traceback."""


class RowError(InputError):
    """A fault in a row of a frame, counted from 0."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"row {row}: {cause}")
        self.row, self.cause = row, cause


class NotFinite(InputError):
    def __str__(self) -> str:
        return "the model gives scores that are not finite; train it with a lower `lr`"
