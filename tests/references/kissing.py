"""Kissing configurations in plain Python, with numbers a + b√r as pairs of Fractions."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import isqrt


def sign(a, b, r):
    if (a >= 0) == (b >= 0) or not a or not b:
        return (a + b > 0) - (a + b < 0)
    larger = a if a * a > r * b * b else b
    return 1 if larger > 0 else -1


def signed_square_cosines(vectors, r=2, weights=None):
    """cos·|cos| for each pair."""
    rows = [
        [tuple(map(Fraction, x if isinstance(x, list) else (x, 0))) for x in v] for v in vectors
    ]
    weights = [Fraction(w) for w in weights or [1] * len(rows[0])]

    def times(x, y):
        return x[0] * y[0] + r * x[1] * y[1], x[0] * y[1] + x[1] * y[0]

    def dot(u, v):
        terms = [times(x, y) for x, y in zip(u, v, strict=True)]
        return tuple(sum(w * t[k] for w, t in zip(weights, terms, strict=True)) for k in (0, 1))

    for (u, m), (v, n) in combinations([(row, dot(row, row)) for row in rows], 2):
        g, (c, d) = dot(u, v), times(m, n)
        scale = sign(*g, r) / Fraction(c * c - r * d * d)
        yield tuple(part * scale for part in times(times(g, g), (c, -d)))


def is_valid(claim, vectors, sqrt=None, weights=None):
    if len(vectors) != claim["size"] or any(len(v) != claim["dimension"] for v in vectors):
        return False
    if sqrt is not None and (sqrt < 0 or isqrt(sqrt) ** 2 == sqrt):
        return False
    if weights is not None and (len(weights) != claim["dimension"] or min(weights) <= 0):
        return False
    if not vectors or any(all(x in (0, [0, 0]) for x in v) for v in vectors):
        return False
    cosines = signed_square_cosines(vectors, sqrt or 2, weights)
    return all(sign(a - Fraction(1, 4), b, sqrt or 2) <= 0 for a, b in cosines)


def invariants(vectors, sqrt=None, weights=None):
    counts = Counter(signed_square_cosines(vectors, sqrt or 2, weights))
    return {
        "touching_pairs": counts[Fraction(1, 4), 0],
        "antipodal_pairs": counts[-1, 0],
        "distinct_angles": len(counts),
    }
