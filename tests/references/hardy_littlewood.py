"""Lists every block, and measures their union by counting open blocks from left to right."""

from fractions import Fraction
from itertools import pairwise


def value(positions, masses, alpha):
    y, k, alpha = list(map(Fraction, positions)), list(map(Fraction, masses)), Fraction(alpha)
    if not (0 <= alpha <= 1 and len(y) == len(k) > 0 and min(k) > 0 and y == sorted(set(y))):
        return None
    events = []
    for i in range(len(y)):
        mass = 0
        for j in range(i, len(y)):
            mass += k[j]
            if y[j] - y[i] < 2 * mass:
                events += [(y[j] - (1 + alpha) * mass, 1), (y[i] + (1 + alpha) * mass, -1)]
    length = depth = 0
    for (here, change), (there, _) in pairwise(sorted(events)):
        depth += change
        length += (there - here) * (depth > 0)
    return length / (2 * sum(k))
