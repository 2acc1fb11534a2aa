"""A run's database, and the gate of its archive."""

from mathstation.problems import ProblemError

NOT_UNICODE = "some of the text is not valid Unicode"


class RunError(ProblemError):
    """A run cannot be made, opened or continued, for the reason given."""
