"""The two ratios of an autoconvolution, by integrating it. Each is None for a bad function."""

from fractions import Fraction
from itertools import pairwise


def knots(heights):
    """The width of a step, and the values of f*f that far apart."""
    f = [Fraction(height) for height in heights]
    if not any(f) or min(f) < 0:
        return None, None
    width = Fraction(1, 2 * len(f))
    values = [Fraction(0)] * (2 * len(f) + 1)
    for i, a in enumerate(f):
        for j, b in enumerate(f):
            values[i + j + 1] += width * a * b
    return width, values


def peak(heights):
    width, values = knots(heights)
    return values and max(values) / (width * sum(map(Fraction, heights))) ** 2


def flatness(heights):
    width, values = knots(heights)
    if values is None:
        return None
    # Simpson's rule is exact for the square of a line.
    square = sum(width * (u**2 + (u + v) ** 2 + v**2) / 6 for u, v in pairwise(values))
    mass = sum(width * (u + v) / 2 for u, v in pairwise(values))
    return square / (mass * max(values))
