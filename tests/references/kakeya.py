"""Kakeya sets in plain Python, by trying every point with every non-zero vector."""

from itertools import product


def line(point, direction, p):
    return {tuple((x + t * v) % p for x, v in zip(point, direction, strict=True)) for t in range(p)}


def is_valid(claim, points, lines=None):
    p, d = claim["prime"], claim["dimension"]
    if p < 2 or any(p % q == 0 for q in range(2, p)):
        return False
    space, members = set(product(range(p), repeat=d)), set(map(tuple, points))
    if not (len(members) == len(points) == claim["size"] and members <= space):
        return False
    origin = (0,) * d
    if lines is None:
        return all(any(line(x, v, p) <= members for x in members) for v in space - {origin})
    covered = set()
    for x, v in lines:
        if not ({tuple(x), tuple(v)} <= space and any(v) and line(x, v, p) <= members):
            return False
        covered |= line(origin, v, p)
    return covered == space
