"""The exceptions that users are meant to see."""


class InputError(ValueError):
    """A fault in the user's settings or data. Commands print it without a traceback."""


class TrainingFailed(InputError):
    """A run diverged or collapsed, which other settings would mend."""


class NotFinite(InputError):
    def __str__(self) -> str:
        return "the model gives scores that are not finite; train it with a lower `lr`"
