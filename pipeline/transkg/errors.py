"""The one exception that users are meant to see."""


class InputError(ValueError):
    """A fault in the user's settings or data. Commands print it without a traceback."""
