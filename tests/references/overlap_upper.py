"""The overlap of a step function, from its definition."""

from fractions import Fraction


def value(values):
    """The largest overlap, or None if the values are not a profile."""
    f, n = [Fraction(height) for height in values], len(values)
    if n == 0 or min(f) < 0 or max(f) > 1 or 2 * sum(f) != n:
        return None
    overlaps = (
        sum(f[i] * (1 - f[i + k]) for i in range(n) if 0 <= i + k < n) for k in range(1 - n, n)
    )
    return 2 * max(overlaps) / n
