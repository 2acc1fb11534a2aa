"""The one error that bad input raises."""


class InputError(ValueError):
    """A table, formula or setting cannot be used. The message names the cause."""
