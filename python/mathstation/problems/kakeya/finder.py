"""Finds small Kakeya sets: a named family, or the smallest of those that apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import isqrt
from typing import Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from mathstation.problems import finding
from mathstation.problems.claims import strongest
from mathstation.problems.kakeya import constructions as rules

MOST_POINTS = 50_000_000

Name = Literal["one-pole", "bukh-chao", "mockenhaupt-tao", "missing-digit"]


@dataclass(frozen=True)
class _Family:
    credit: str
    build: Callable[[int, int], rules.Members]
    odd_only: bool = True
    dimension: int | None = None

    def obstacle(self, prime: int, dimension: int) -> str | None:
        if self.odd_only and prime == 2:
            return "needs an odd prime"
        return None if self.dimension in (None, dimension) else f"needs dimension {self.dimension}"


_FAMILIES: dict[Name, _Family] = {
    "one-pole": _Family(
        "the one-pole family (the Station, arXiv:2608.23691)",
        lambda prime, _: rules.one_pole(prime),
        dimension=3,
    ),
    "bukh-chao": _Family("the recursion of Bukh and Chao", rules.bukh_chao),
    "mockenhaupt-tao": _Family("the family of Mockenhaupt and Tao", rules.mockenhaupt_tao),
    "missing-digit": _Family(
        "the missing-digit set (Kopparty, Lev, Saraf and Sudan)", rules.missing_digit, False
    ),
}


class Parameters(finding.Parameters):
    prime: int = Field(le=MOST_POINTS, description="the order of the field")
    dimension: int = Field(ge=1, le=20, description="the dimension")
    construction: Name | None = Field(
        None, description=f"{', '.join(_FAMILIES)}; by default the smallest that applies"
    )

    @field_validator("construction", mode="before")
    @classmethod
    def _spelling(cls, name: object) -> object:
        return name.lower().replace("_", "-") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _possible(self) -> Self:
        prime, dimension = self.prime, self.dimension
        if prime < 2 or any(prime % factor == 0 for factor in range(2, isqrt(prime) + 1)):
            raise ValueError(f"{prime} is not prime")
        if prime**dimension > MOST_POINTS:
            raise ValueError(f"F_{prime}^{dimension} has over {MOST_POINTS:,} points, the limit")
        name = self.construction
        if name and (obstacle := _FAMILIES[name].obstacle(prime, dimension)):
            raise ValueError(f"{name} {obstacle}")
        return self


def construct(parameters: Parameters) -> Iterator[finding.Candidate]:
    space = parameters.prime, parameters.dimension
    options = [
        (family.build(*space), family.credit)
        for name, family in _FAMILIES.items()
        if parameters.construction in (None, name) and not family.obstacle(*space)
    ]
    yield candidate(*min(options, key=lambda option: np.count_nonzero(option[0])))


def candidate(members: rules.Members, method: str) -> finding.Candidate:
    witness = {"points": np.argwhere(members)}
    return finding.Candidate(strongest("kakeya", witness, {"prime": len(members)}), method)
