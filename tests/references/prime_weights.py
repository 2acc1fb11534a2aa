"""A plain checker for `prime-weights`: F at every point of a period, and A(f) in arb."""

import math
from fractions import Fraction

from flint import arb, ctx


def height(weights, x):
    return sum(Fraction(f) * (x // k) for k, f in weights)


def peak(weights):
    scale = math.lcm(*(Fraction(f).denominator for _, f in weights))
    whole = [(k, int(Fraction(f) * scale)) for k, f in weights]
    period = range(1, math.lcm(*(k for k, _ in weights)) + 1)
    return Fraction(max(sum(f * (x // k) for k, f in whole) for x in period), scale)


def constant(weights, bits=600):
    """A(f), to about `bits` bits."""
    with ctx.workprec(bits):
        terms = (
            arb(k).log() * Fraction(f).numerator / Fraction(f).denominator / k for k, f in weights
        )
        mantissa, exponent = (-sum(terms)).mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def value(weights):
    """A(f) if the weights meet the theorem's conditions, and otherwise None."""
    keys = [k for k, _ in weights]
    if not keys or min(keys) < 1 or len(set(keys)) < len(keys):
        return None
    if sum(Fraction(f) / k for k, f in weights) != 0 or peak(weights) > 1:
        return None
    return constant(weights)
