"""A cap set is a subset of F_3^n with no three distinct points on a line, that is, with no
distinct a, b, c such that a + b + c = 0. Find one with as many points as possible.

The witness is the list of points. Each is a list of n digits from 0 to 2.
"""

import itertools

NAME = "cap-sets"
GOAL = "max"
PARAMETERS = {"dimension": 4}
RELATED = ["dimension"]


def check(witness, dimension):
    """Returns the exact value of a witness, and raises if anything is wrong with it."""
    if dimension < 1 or not isinstance(witness, list):
        raise ValueError("expected a positive dimension and a list of points")
    for point in witness:
        if len(point) != dimension or any(type(x) is not int or not 0 <= x <= 2 for x in point):
            raise ValueError(f"{point} is not a point of F_3^{dimension}")
    points = set(map(tuple, witness))
    if len(points) != len(witness):
        raise ValueError("a point is repeated")
    for a, b in itertools.combinations(points, 2):
        if third(a, b) in points:
            raise ValueError(f"{a}, {b} and {third(a, b)} lie on a line")
    return len(points)


def third(a, b):
    return tuple(-(x + y) % 3 for x, y in zip(a, b, strict=True))


def baseline(dimension):
    """Optional: a result must beat this. The points with digits 0 and 1 are a cap set."""
    return 2**dimension


def canonical(witness):
    """Optional: witnesses with the same canonical form are duplicates."""
    return sorted(witness)


def search(rng, start, dimension):
    """Optional: yields witnesses until it is stopped. Agents with no language model need it.

    This one drops a few points, then adds random ones while any fits.
    """
    space = list(itertools.product(range(3), repeat=dimension))
    current, most = [tuple(point) for point in start or []], 0
    while True:
        cap = rng.sample(current, max(0, len(current) - rng.randint(1, 1 + len(current) // 3)))
        blocked = {*cap, *itertools.starmap(third, itertools.combinations(cap, 2))}
        for point in rng.sample(space, len(space)):
            if point not in blocked:
                blocked.update(third(point, other) for other in cap)
                cap.append(point)
        if len(cap) >= len(current) or rng.random() < 0.02:
            current = cap
        if len(cap) > most:
            most = len(cap)
            yield cap
