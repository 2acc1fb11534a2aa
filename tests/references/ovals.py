"""The Rayleigh quotient of an oval, by the product-to-sum formulas.

A series is a Counter with the keys ("cos", k) and ("sin", k).
"""

from collections import Counter
from fractions import Fraction


def read(series):
    terms = {("cos", k): Fraction(a) for k, a in enumerate(series["cos"])}
    return Counter(terms | {("sin", k): Fraction(b) for k, b in enumerate(series["sin"], 1)})


def times(*pairs):
    """The sum of the products of these pairs."""
    total = Counter()

    def add(wave, k, amount):
        total[wave, abs(k)] += amount * ((k > 0) - (k < 0) if wave == "sin" else 1)

    for f, g in pairs:
        for (first, j), a in f.items():
            for (second, k), b in g.items():
                half = Fraction(a * b, 2)
                if first == second:
                    add("cos", j - k, half)
                    add("cos", j + k, half if first == "cos" else -half)
                else:
                    add("sin", j + k, half)
                    add("sin", j - k, half if first == "sin" else -half)
    return total


def derivative(f):
    return {
        ("sin" if wave == "cos" else "cos", k): (-k if wave == "cos" else k) * a
        for (wave, k), a in f.items()
    }


def mean_square(f):
    return sum(a * a / (2 if k else 1) for (_, k), a in f.items())


def value(r, v):
    """The quotient at length 2π, or None if the curve is open or a series is zero."""
    r, v = read(r), read(v)
    radius, rv = times((r, r)), times((r, v))
    if radius["cos", 1] or radius["sin", 1] or not any(rv.values()):
        return None
    slope = times((derivative(r), v), (derivative(r), v), (r, derivative(v)))
    energy = mean_square(slope) + mean_square(rv)
    return mean_square(r) ** 2 * energy / mean_square(times((radius, rv)))
