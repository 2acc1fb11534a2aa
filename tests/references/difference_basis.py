"""How far a set of marks measures, from the set of all its differences."""

from itertools import count


def covers(marks):
    """The largest n with all of 1, ..., n among the differences, or None if a mark is repeated."""
    if len(set(marks)) < len(marks):
        return None
    differences = {a - b for a in marks for b in marks}
    return next(n for n in count() if n + 1 not in differences)
