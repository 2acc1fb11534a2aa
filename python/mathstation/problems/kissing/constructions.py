"""Kissing configurations that follow from a rule.

Each is an integer array: (size, dimension), or (size, dimension, 2) for entries a + b√r.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from operator import xor

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Configuration:
    vectors: Integers
    sqrt: int | None = None
    weights: Sequence[int] | None = None

    def padded(self, dimension: int) -> Configuration:
        """The same in a larger space, with both directions of each new axis added."""
        _, old, *parts = self.vectors.shape
        if dimension == old:
            return self
        vectors = np.pad(self.vectors, [(0, 0), (0, dimension - old), *[(0, 0)] * len(parts)])
        axes = signed(dimension, [[axis] for axis in range(old, dimension)], 1)
        weights = self.weights and [*self.weights, *[1] * (dimension - old)]
        extra = rational(axes) if parts else axes
        return Configuration(np.concatenate([vectors, extra]), self.sqrt, weights)


def signed(
    dimension: int, supports: Iterable[Sequence[int]], size: int, *, even: bool = False
) -> Integers:
    """±`size` on each support, with all signs or with those that have evenly many minuses."""
    places = np.array(list(supports))
    signs = np.array(list(product((1, -1), repeat=places.shape[1])))
    signs = signs[signs.prod(axis=1) == 1] if even else signs
    vectors = np.zeros((len(places), len(signs), dimension), np.int64)
    np.put_along_axis(vectors, places[:, None, :], size * signs, axis=2)
    return vectors.reshape(-1, dimension)


def rational(vectors: Integers) -> Integers:
    """Integers as pairs [a, 0]."""
    return np.stack([vectors, np.zeros_like(vectors)], axis=-1)


def _span(generators: Sequence[int], length: int) -> Integers:
    """The words of a binary linear code, as rows of bits."""
    words = np.zeros(1, np.int64)
    for generator in generators:
        words = np.concatenate([words, words ^ generator])
    return words[:, None] >> np.arange(length) & 1


def _supports(code: Integers, weight: int) -> list[list[int]]:
    return [np.flatnonzero(word).tolist() for word in code[code.sum(axis=1) == weight]]


def _d_roots(dimension: int, size: int) -> Integers:
    return signed(dimension, combinations(range(dimension), 2), size)


def d_roots(dimension: int) -> Configuration:
    return Configuration(_d_roots(dimension, 1))


def a_roots(dimension: int) -> Configuration:
    """The differences of d + 1 axes, in an orthogonal basis of the hyperplane that they span."""
    k = np.arange(1, dimension + 1)
    basis = np.tri(dimension, dimension + 1, dtype=np.int64)
    basis[k - 1, k] = -k
    first, second = np.nonzero(1 - np.eye(dimension + 1))
    # Basis vector k has squared length k(k + 1), and the coordinates are products with it.
    common = int(np.lcm.reduce((k * (k + 1)).astype(object)))
    weights = [common // int(length) for length in k * (k + 1)]
    return Configuration(basis.T[first] - basis.T[second], weights=weights)


def e_roots(dimension: int) -> Configuration:
    """E8, or for E7 and E6 its roots whose last two or three coordinates are equal."""
    roots = np.concatenate([_d_roots(8, 2), signed(8, [range(8)], 1, even=True)])
    tail = roots[:, dimension - 1 :]
    section = roots[(tail == tail[:, :1]).all(axis=1), :dimension]
    weights = None if dimension == 8 else [*[1] * (dimension - 1), 9 - dimension]
    return Configuration(section, weights=weights)


def icosahedron() -> Configuration:
    rows = [[[0, 0], [2 * s, 0], [t, t]] for s, t in product((1, -1), repeat=2)]
    return Configuration(np.concatenate([np.roll(rows, k, axis=1) for k in range(3)]), sqrt=5)


def barnes_wall() -> Configuration:
    reed_muller = _span([0xFFFF, 0xAAAA, 0xCCCC, 0xF0F0, 0xFF00], 16)
    hyperplanes = signed(16, _supports(reed_muller, 8), 1, even=True)
    return Configuration(np.concatenate([_d_roots(16, 2), hyperplanes]))


def leech() -> Configuration:
    golay = _span([0xC75 << shift | 1 << 23 for shift in range(12)], 24)
    odd = (1 - 2 * golay)[:, None, :] * (1 - 4 * np.eye(24, dtype=np.int64))
    octads = signed(24, _supports(golay, 8), 2, even=True)
    return Configuration(np.concatenate([_d_roots(24, 4), octads, odd.reshape(-1, 24)]))


def shell(dimension: int, blocks: Iterable[Sequence[int]]) -> Configuration:
    """The integer vectors of squared norm 4 on the axes and on blocks that share no triple."""
    axes = signed(dimension, [[axis] for axis in range(dimension)], 2)
    return Configuration(np.concatenate([axes, signed(dimension, blocks, 1)]))


def best_blocks() -> list[tuple[int, ...]]:
    """35 blocks on 11 points with no triple twice: 13 orbits under (0 1 2)(3 4 5)(6 7 8)."""
    seeds = "0135 0179 018a 0347 0368 039a 046a 0489 0567 345a 3469 367a 6789"

    def turned(point: int, turns: int) -> int:
        return point if point > 8 else point - point % 3 + (point + turns) % 3

    orbits = product(seeds.split(), range(3))
    return sorted({tuple(sorted(turned(int(x, 16), k) for x in seed)) for seed, k in orbits})


# The 604s. Axes 0..7 form four pairs, and axes 8..10 are the tail.
_PAIRS = [(0, 1), (2, 3), (4, 5), (6, 7)]
# The colours of +e8, −e8, +e9, −e9, +e10 and −e10.
CORE_COLOURS = {"I": (0, 0, 1, 1, 2, 2), "II": (0, 0, 1, 1, 2, 3)}
# Three orthogonal tail vectors of squared norm 2, times a scale, in Z[√2].
_FRAMES = {
    "A": (3, np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]])[..., None] * np.array([0, 1])),
    "B": (
        2,
        np.array([[[2, 0], [0, 1], [0, 1]], [[-2, 0], [0, 1], [0, 1]], [[0, 0], [2, 0], [-2, 0]]]),
    ),
}
_RECIPES = {1: ("I", "A"), 2: ("I", "B"), 3: ("II", "B")}


def _triples(colour: int) -> Iterable[list[int]]:
    """One axis from each of three pairs. Two triples of one colour share at most one axis."""
    for missed, bits in product(range(4), product((0, 1), repeat=3)):
        picks = list(zip((pair for pair in range(4) if pair != missed), bits, strict=True))
        flips = (pair ^ missed for pair, bit in picks if bit)
        if reduce(xor, flips, (0, 2, 3, 1)[missed]) == colour:
            yield [2 * pair + bit for pair, bit in picks]


def colourings() -> list[tuple[int, ...]]:
    """The valid ones: a colour may serve both ends of a tail axis, but not two axes."""
    return [
        colours
        for colours in product(range(4), repeat=6)
        if sum(len(set(colours[k : k + 2])) for k in (0, 2, 4)) == len(set(colours))
    ]


def core_496(colours: Sequence[int]) -> Integers:
    """The integer core of the 604s, for a colour on each signed tail axis."""
    tails = signed(11, [[8], [9], [10]], 1)
    return np.concatenate(
        [
            signed(11, [[axis] for axis in range(8)], 2),
            signed(11, [first + second for first, second in combinations(_PAIRS, 2)], 1),
            *(signed(11, _triples(c), 1) + tail for c, tail in zip(colours, tails, strict=True)),
        ]
    )


def station_604(number: int) -> Configuration:
    core, frame_name = _RECIPES[number]
    scale, tails = _FRAMES[frame_name]
    frame = np.pad(tails, [(0, 0), (8, 0), (0, 0)])
    beside_pairs = rational(signed(11, _PAIRS, scale))[:, None] + np.concatenate([frame, -frame])
    in_tail = np.tensordot(_d_roots(3, 1), frame, axes=1)
    parts = [
        rational(scale * core_496(CORE_COLOURS[core])),
        beside_pairs.reshape(-1, 11, 2),
        in_tail,
    ]
    return Configuration(np.concatenate(parts), sqrt=2)
