"""The grid pool: the vectors of squared norm 4 with entries (a + b√r)/q that fit beside a core."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from math import isqrt, sqrt

import numpy as np
from numpy.typing import NDArray

from mathstation.problems.kissing.constructions import Integers
from mathstation.problems.kissing.exact import Floats

Axes = NDArray[np.bool_]

# Partial vectors times constraints. A longer list of partial vectors is thinned at random.
_MOST_PRODUCTS = 20_000_000
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Pool:
    """Where a change of sign maps the core to itself, only the positive sign is listed."""

    pairs: Integers
    radicand: int
    denominator: int
    mirrors: Axes

    @classmethod
    def beside(
        cls, core: Floats, radicand: int, denominator: int, rng: np.random.Generator
    ) -> Pool:
        """The pool of a core of unit vectors. A radicand of 1 keeps it rational."""
        mirrors = np.array([_is_mirror(core, axis) for axis in range(core.shape[1])])
        order = np.argsort(mirrors, kind="stable")
        binding = core[(core[:, mirrors] > -_TOLERANCE).all(axis=1)]
        found = _enumerate(binding[:, order], mirrors[order], radicand, denominator, rng)
        return cls(found[:, np.argsort(order)], radicand, denominator, mirrors)

    def __str__(self) -> str:
        top = f"(a + b*sqrt({self.radicand}))" if self.radicand > 1 else "a"
        size = orbit_sizes(self.pairs, self.mirrors).sum()
        return f"vectors of squared norm 4 with entries {top}/{self.denominator} ({size:.0f} fit)"

    def values(self, pairs: Integers) -> Floats:
        return np.divide(pairs[..., 0] + sqrt(self.radicand) * pairs[..., 1], self.denominator)

    def orbits(self, imposed: Axes, most: int, rng: np.random.Generator) -> Integers:
        """At most `most` vectors that are 60° from their own images in the `imposed` mirrors."""
        entries = self.values(self.pairs[:, imposed])
        pairs = self.pairs[((entries == 0) | (entries >= 1)).all(axis=1)]
        sizes = orbit_sizes(pairs, self.mirrors & ~imposed)
        # Sparse vectors tend to come first, since they have the fewest images.
        order = np.argsort(sizes * rng.exponential(size=len(sizes)))
        return mirrored(pairs[order[np.cumsum(sizes[order]) <= most]], self.mirrors & ~imposed)


def orbit_sizes(pairs: Integers, axes: Axes) -> Floats:
    return np.asarray(2.0 ** pairs[:, axes].any(axis=2).sum(axis=1))


def mirrored(pairs: Integers, axes: Axes) -> Integers:
    """The vectors with every choice of signs on these axes."""
    for axis in np.flatnonzero(axes):
        images = pairs[pairs[:, axis].any(axis=1)]
        images[:, axis] *= -1
        pairs = np.concatenate([pairs, images])
    return pairs


def _is_mirror(core: Floats, axis: int) -> bool:
    rows = np.rint(core * 2**24).astype(np.int64)
    images = rows * np.where(np.arange(core.shape[1]) == axis, -1, 1)
    return set(map(bytes, rows)) == set(map(bytes, images))


def _enumerate(
    core: Floats, positive: Axes, radicand: int, denominator: int, rng: np.random.Generator
) -> Integers:
    """Fills in a coordinate at a time, and drops what no remaining coordinates could mend."""
    norm, root = 4 * denominator**2, sqrt(radicand)
    most_b = isqrt(norm // radicand) if radicand > 1 else 0
    grid = product(range(-2 * denominator, 2 * denominator + 1), range(-most_b, most_b + 1))
    entries = np.array([(a, b) for a, b in grid if abs(a) + abs(b) * root <= 2 * denominator])
    dimension, room = core.shape[1], max(_MOST_PRODUCTS // (len(core) + 20), 1)
    picks = np.zeros((1, 0), np.int16)
    # The squared norm so far is (whole + mixed·√r)/q².
    whole, mixed = np.zeros(1, np.int64), np.zeros(1, np.int64)
    products = np.zeros((1, len(core)), np.float32)
    for axis in range(dimension):
        column = core[:, axis].astype(np.float32)
        relief = np.linalg.norm((core * ~positive)[:, axis + 1 :], axis=1).astype(np.float32)
        parents, choices = [], []
        for choice, (a, b) in enumerate(entries):
            value = np.float32((a + b * root) / denominator)
            if positive[axis] and value < 0:
                continue
            left, cross = norm - whole - a * a - radicand * b * b, mixed + 2 * a * b
            # What is left of the norm, and of its conjugate, is a sum of squares.
            fits = left >= np.abs(cross) * root if axis + 1 < dimension else (left | cross) == 0
            (rows,) = np.nonzero(fits)
            reach = np.sqrt(left[rows] - cross[rows] * root, dtype=np.float32) / denominator
            least = products[rows] + value * column
            if relief.any():
                least -= reach[:, None] * relief
            parents.append(rows[(least <= 1 + _TOLERANCE).all(axis=1)])
            choices.append(np.full(len(parents[-1]), choice, np.int16))
        rows, picked = np.concatenate(parents), np.concatenate(choices)
        if len(rows) > room:
            kept = rng.choice(len(rows), room, replace=False)
            rows, picked = rows[kept], picked[kept]
        a, b = entries[picked].T
        picks = np.column_stack([picks[rows], picked])
        whole, mixed = whole[rows] + a * a + radicand * b * b, mixed[rows] + 2 * a * b
        values = ((a + b * root) / denominator).astype(np.float32)
        products = products[rows] + values[:, None] * column
    return entries[picks]
