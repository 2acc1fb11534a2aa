"""Pushes points apart on the sphere in floating point, then makes the result exact."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
from scipy.optimize import minimize

from mathstation.problems.kissing import exact
from mathstation.problems.kissing.constructions import Configuration
from mathstation.problems.kissing.exact import Floats
from mathstation.problems.kissing.recognition import recognise

Energy = Callable[[Floats], tuple[float, Floats]]
"""From the matrix of cosines, whose diagonal is −1, to a value and its derivatives."""


def fresh(size: int, dimension: int, rng: np.random.Generator) -> Configuration | None:
    """A configuration from random points. Half of the tries begin with opposite pairs."""
    paired = size % 2 == 0 and bool(rng.integers(2))
    points = rng.standard_normal((size // (1 + paired), dimension))
    # A soft repulsion finds the highly symmetric configurations far more often than overlaps do.
    points = _relax(points, partial(_repulsion, int(rng.integers(3, 9)), paired), 400)
    return _settle(np.concatenate([points, -points]) if paired else points)


def grown(points: Floats, size: int, rng: np.random.Generator) -> Configuration | None:
    """A configuration from `points` and new ones, each put in a roomy place."""
    while len(points) < size:
        probes = exact.normalised(rng.standard_normal((200, points.shape[1])))
        points = np.vstack([points, probes[(probes @ points.T).max(axis=1).argmin()]])
    return _settle(points + 10 ** rng.uniform(-3, -1) * rng.standard_normal(points.shape))


def _settle(points: Floats) -> Configuration | None:
    points = _relax(points, partial(_overlap, 0.4999), 600)
    if _closest(points) > 0.502:
        return None
    if _closest(points) >= 0.5:
        points = _relax(points, partial(_overlap, 0.5), 2000, precision=0)
    return next(filter(exact.holds, _exact_forms(points)), None)


def _exact_forms(points: Floats) -> Iterator[Configuration]:
    """Plain rounding if there is room to spare. Pairs that touch need their cosines recognised."""
    room = 0.5 - _closest(points)
    if room > 1e-12:
        yield exact.rounded(points, int(np.log2(4 * np.sqrt(points.shape[1]) / room)) + 1)
    if room > -1e-7:
        rows = [[f"{x:.7f}" for x in row] for row in points]
        for proposal in islice(recognise([list(row) for row in rows], None, None), 6):
            yield exact.read(proposal.witness)


def _closest(points: Floats) -> float:
    return float(_cosines(points).max())


def _cosines(units: Floats) -> Floats:
    cosines = units @ units.T.copy()
    np.fill_diagonal(cosines, -1)
    return cosines


def _overlap(most: float, cosines: Floats) -> tuple[float, Floats]:
    excess = np.maximum(cosines - most, 0)
    return float(np.vdot(excess, excess)) / 2, excess


def _repulsion(power: int, paired: bool, cosines: Floats) -> tuple[float, Floats]:
    """The logarithm of Σ (1 + cosine)^2k, over the opposite points too if `paired`."""
    value, slopes = 1e-300, np.zeros_like(cosines)
    for sign in (1, -1)[: 1 + paired]:
        base = 1 + sign * cosines
        np.fill_diagonal(base, 0)
        terms = base * base
        odd = base
        for _ in range(power - 1):
            odd = odd * terms
        value += float(np.vdot(odd, base))
        slopes += sign * 2 * power * odd
    return float(np.log(value)), slopes / value


def _relax(points: Floats, energy: Energy, steps: int, precision: float = 1e-12) -> Floats:
    def objective(flat: Floats) -> tuple[float, Floats]:
        vectors = flat.reshape(points.shape)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        units = vectors / lengths
        value, slopes = energy(_cosines(units))
        gradient = 2 * slopes @ units
        gradient -= (gradient * units).sum(axis=1, keepdims=True) * units
        return value, (gradient / lengths).ravel()

    options = {"maxiter": steps, "ftol": precision, "gtol": 1e-13}
    start = exact.normalised(points).ravel()
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return exact.normalised(result.x.reshape(points.shape))
