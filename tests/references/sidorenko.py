"""Sums over every placing of the left vertices."""

from fractions import Fraction
from itertools import product
from math import lcm, prod


def value(matrix, pattern):
    rows, m = [list(map(Fraction, row)) for row in matrix], len(matrix)
    labels = {label for labels in pattern for label in labels}
    entries = [entry for row in rows for entry in row]
    if not (
        pattern
        and all(0 < len(labels) == len(set(labels)) for labels in pattern)
        and labels == set(range(len(labels)))
        and all(len(row) == m for row in rows)
        and rows == [list(column) for column in zip(*rows, strict=True)]
        and all(0 <= entry <= 1 for entry in entries)
        and any(entries)
    ):
        return None
    scale = lcm(*(entry.denominator for entry in entries))
    w = [[int(entry * scale) for entry in row] for row in rows]
    total = sum(
        prod(sum(prod(w[x[i]][y] for i in labels) for y in range(m)) for labels in pattern)
        for x in product(range(m), repeat=len(labels))
    )
    density = Fraction(total, m ** (len(labels) + len(pattern)))
    return density / (scale * sum(entries) / m**2) ** sum(map(len, pattern))
