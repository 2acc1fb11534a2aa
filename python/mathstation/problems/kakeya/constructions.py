"""Kakeya sets that follow from a rule. Each is a boolean array with an axis per coordinate."""

from __future__ import annotations

from functools import reduce

import numpy as np
from numpy.typing import NDArray

Members = NDArray[np.bool_]


def body(prime: int, dimension: int) -> Members:
    """The points (t, y) with every t² + 4y_i a square: a line for each direction (1, a)."""
    if dimension == 1:
        return np.ones(prime, bool)
    field = np.arange(prime)
    is_square = np.isin(field, field**2 % prime)
    allowed = is_square[(field[:, None] ** 2 + 4 * field) % prime]
    return np.array([_power(row, dimension - 1) for row in allowed])


def _power(factor: Members, times: int) -> Members:
    return reduce(np.logical_and.outer, [factor] * times, np.array(True))


def mockenhaupt_tao(prime: int, dimension: int) -> Members:
    """The body and the whole hyperplane t = 0."""
    members = body(prime, dimension)
    members[0] = True
    return members


def bukh_chao(prime: int, dimension: int) -> Members:
    """The body, and the set of one dimension less in the hyperplane t = 0."""
    members = body(prime, dimension)
    if dimension > 1:
        members[0] |= bukh_chao(prime, dimension - 1)
    return members


def one_pole(prime: int) -> Members:
    """In dimension 3: the body, and in the plane t = 0 the lines z = cy + c/(c − 1)."""
    members, y = body(prime, 3), np.arange(prime)
    for slope in range(prime):
        intercept = slope * pow(slope - 1, -1, prime) if slope != 1 else 0
        members[0, y, (slope * y + intercept) % prime] = True
    members[0, 0, :] = True
    return members


def missing_digit(prime: int, dimension: int) -> Members:
    """The points with no zero coordinate, and those with none above 1. It holds for p = 2 too."""
    field = np.arange(prime)
    return _power(field > 0, dimension) | _power(field < 2, dimension)


def two_subspaces(dimension: int) -> Members:
    """For p = 2, where a line is any two points: a subspace and a complement."""
    members = np.zeros((2 ** (dimension // 2), 2 ** (dimension - dimension // 2)), bool)
    members[0, :] = members[:, 0] = True
    return members.reshape((2,) * dimension)
