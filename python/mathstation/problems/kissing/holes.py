"""The pool of holes: vertices of {x : ⟨x, c⟩ ≤ 1/2 for each c in a core} of length 1 or more.

Each points in a direction at least 60° from the whole core, whatever the core's coordinates.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat

from mathstation.problems.kissing import exact
from mathstation.problems.kissing.constructions import Configuration, Integers
from mathstation.problems.kissing.exact import Floats

_FAR = 100.0
_LONGEST_BITS = 256


@dataclass(frozen=True)
class Holes:
    units: Floats
    walls: Integers
    """For each hole, the members of the core that fix it; −1 where the core leaves it free."""


def find(core: Floats, probes: int, rng: np.random.Generator) -> Holes:
    """Walks outwards in random directions, along each wall that it meets, as far as a vertex."""
    dimension = core.shape[1]
    points = np.zeros((probes, dimension))
    heading = exact.normalised(rng.standard_normal((probes, dimension)))
    normals, walls = np.zeros((probes, 0, dimension)), np.full((probes, dimension), -1)
    free, everyone = np.zeros(probes, bool), np.arange(probes)
    gaps = np.full((probes, len(core)), 0.5)

    def along_walls(vectors: Floats) -> Floats:
        vectors = vectors - np.einsum(
            "pk,pkd->pd", np.einsum("pkd,pd->pk", normals, vectors), normals
        )
        return exact.normalised(vectors)

    for step in range(dimension):
        rates = heading @ core.T
        urgency = (rates - 1e-9) / np.maximum(gaps, 1e-14)
        wall = urgency.argmax(axis=1)
        rate = rates[everyone, wall]
        distance = np.where(rate > 1e-9, gaps[everyone, wall] / np.maximum(rate, 1e-9), _FAR)
        distance = np.where(free, 0, np.minimum(distance, _FAR))
        free |= distance >= _FAR
        points += distance[:, None] * heading
        gaps -= distance[:, None] * rates
        walls[:, step] = np.where(free, -1, wall)
        normals = np.concatenate([normals, along_walls(core[wall])[:, None]], axis=1)
        heading = along_walls(points + 1e-3 * rng.standard_normal(points.shape))
    units = exact.normalised(points)
    (deep,) = np.nonzero((units @ core.T).max(axis=1) <= 0.5 + 1e-10)
    deep = deep[np.unique(units[deep].round(7) + 0.0, axis=0, return_index=True)[1]]
    return Holes(units[deep], walls[deep])


def exactly(core: Configuration, core_units: Floats, holes: Holes) -> Configuration:
    """The holes in the field of the core. One with room to spare is rounded if that is shorter."""
    pairs = exact.as_pairs(exact.rounded(holes.units, 40, core))
    roomy = (holes.units @ core_units.T).max(axis=1) < 0.5 - 1e-9
    for row, walls in enumerate(holes.walls):
        vertex = _vertex(exact.subset(core, walls)) if walls.min() >= 0 else None
        if vertex is not None and not (roomy[row] and np.abs(vertex).max() >> _LONGEST_BITS):
            pairs[row] = vertex
    return exact.from_pairs(pairs, core.sqrt, core.weights)


def _vertex(walls: Configuration) -> Any:
    """The direction at equal angles to d vectors: exact, if their lengths have rational ratios."""
    pairs = exact.as_pairs(walls) * np.array(walls.weights or 1, object).reshape(-1, 1)
    a, b = pairs[..., 0], pairs[..., 1]
    lengths = [math.isqrt(norm) for norm in (exact.stretched(walls) ** 2).sum(axis=1)]
    ratios = [Fraction(length, min(lengths)).limit_denominator(2**30) for length in lengths]
    common = math.lcm(*(ratio.denominator for ratio in ratios))
    right = [[int(ratio * common)] for ratio in ratios] + [[0]] * len(a)
    system = fmpz_mat(np.block([[a, (walls.sqrt or 0) * b], [b, a]]).tolist())
    try:
        solution = [int(x) for x in system.solve(fmpz_mat(right)).numer_denom()[0].entries()]
    except ZeroDivisionError:
        return None
    return np.array(solution, object).reshape(2, -1).T // math.gcd(*solution)
