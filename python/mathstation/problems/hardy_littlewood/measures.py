"""Point masses for the centred operator whose level set is one unbroken interval.

A cell sets two such measures between two heavy atoms. A hill joins cells at those atoms, growing
and then shrinking, and is again such a measure. With mass M per unit length inside, a long hill has
the ratio (5 − 2M)/(3 − M + M²), whose fixed point is Melas's constant (11 + √61)/12.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A measure of grade g is worth an atom for each 2^(−g/4) of ratio. These are the grades by which
# a hill's central cell, each further cell, and a cell's two parts matter less than what holds them.
_CENTRAL, _FURTHER, _FIRST_PART, _SECOND_PART = 8, 3.6, 14, 21


@dataclass(frozen=True)
class Measure:
    """Its level set runs from the first position less the first mass to the like at the far end."""

    positions: Array
    masses: Array

    def __len__(self) -> int:
        return len(self.masses)

    @property
    def length(self) -> float:
        return float(np.ptp(self.positions) + self.masses[0] + self.masses[-1])

    @property
    def density(self) -> float:
        return float(self.masses.sum()) / self.length

    def spanning(self, start: float, length: float) -> Measure:
        scale = length / self.length
        from_start = self.positions - self.positions[0] + self.masses[0]
        return Measure(start + scale * from_start, scale * self.masses)

    def mirrored(self) -> Measure:
        return Measure(-self.positions[::-1], self.masses[::-1])

    def joined(self, other: Measure) -> Measure:
        """Followed by `other`, scaled and moved so that its first atom is this one's last."""
        scale = self.masses[-1] / other.masses[0]
        positions = self.positions[-1] + scale * (other.positions[1:] - other.positions[0])
        masses = scale * other.masses[1:]
        return Measure(np.append(self.positions, positions), np.append(self.masses, masses))


def nested_hills(most_atoms: int) -> Measure:
    """The measure of the highest grade that has few enough atoms."""

    @cache
    def graded(grade: int) -> Measure:
        worth = 2 ** (grade / 4)
        options = [_chain(max(1, round((worth / 2) ** 0.5)))]
        slope = None
        for inner in np.arange(grade - _CENTRAL, 0, -_FURTHER):
            cell = _cell(graded(round(inner) - _FIRST_PART), graded(round(inner) - _SECOND_PART))
            slope = cell if slope is None else cell.joined(slope)
            options.append(slope.joined(slope.mirrored()))
        return max(options, key=lambda option: worth / (2 * option.density) - len(option))

    return graded(next(grade for grade in count() if len(graded(grade + 1)) > most_atoms))


def _chain(atoms: int) -> Measure:
    return Measure(3 * np.arange(atoms, dtype=np.float64), np.ones(atoms))


def _cell(first: Measure, second: Measure) -> Measure:
    """`first` spans [0, 1] and `second` [2 − 2M, 2 − M], where M is the first one's mass.

    The left atom, with more and more of `first`, covers [−1, 0]. The right atom, with more and
    more of both, covers [2 − M, 4 − 2M]. All the atoms together cover the gap between the parts.
    """
    mass = first.density
    first, second = first.spanning(0, 1), second.spanning(2 - 2 * mass, mass)
    last = 2 - 2 * mass - second.masses.sum()
    return Measure(
        np.concatenate([[-1], first.positions, second.positions, [4 - 2 * mass]]),
        np.concatenate([[1 - mass], first.masses, second.masses, [last]]),
    )
