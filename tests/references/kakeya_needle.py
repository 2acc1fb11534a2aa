"""The area by slices: between crossings of edges, the length of a slice is linear."""

from fractions import Fraction
from itertools import combinations, pairwise


def value(offsets):
    n = len(offsets)
    if n == 0:
        return None
    # A triangle is its two edges, and an edge is its x at the heights 0 and 1.
    triangles = [
        [(x, x + Fraction(j, n)), (x + Fraction(1, n), x + Fraction(j, n))]
        for j, x in enumerate(map(Fraction, offsets), 1)
    ]
    heights = {Fraction(0), Fraction(1)}
    for (a, b), (c, d) in combinations([edge for edges in triangles for edge in edges], 2):
        if (a - c) * (b - d) < 0:
            heights.add((a - c) / (a - c - b + d))

    def length(y):
        intervals = sorted([a + (b - a) * y for a, b in edges] for edges in triangles)
        total, reach = 0, intervals[0][0]
        for left, right in intervals:
            total += max(right - max(left, reach), 0)
            reach = max(reach, right)
        return total

    return sum((b - a) * length((a + b) / 2) for a, b in pairwise(sorted(heights)))
