"""Finds kissing configurations: the named constructions, or the largest that fits a dimension."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from pydantic import Field, field_validator, model_validator

from mathstation.problems import finding
from mathstation.problems.claims import strongest
from mathstation.problems.kissing import constructions as rules
from mathstation.problems.kissing.constructions import Configuration

MOST_DIMENSIONS = 128


@dataclass(frozen=True)
class _Construction:
    credit: str
    dimensions: range
    build: Callable[[int], Configuration]


def _only(dimension: int, credit: str, build: Callable[[], Configuration]) -> _Construction:
    return _Construction(credit, range(dimension, dimension + 1), lambda _: build())


_STATION = "the Station, arXiv:2608.23691"
_ANY = MOST_DIMENSIONS + 1
_CONSTRUCTIONS = {
    "604-1": _only(
        11,
        f"604 points, construction 1 (EinsteinArena, arXiv:2606.10402; {_STATION})",
        partial(rules.station_604, 1),
    ),
    "604-2": _only(11, f"604 points, construction 2 ({_STATION})", partial(rules.station_604, 2)),
    "604-3": _only(11, f"604 points, construction 3 ({_STATION})", partial(rules.station_604, 3)),
    "582": _only(11, "582 points (Best, 1977)", lambda: rules.shell(11, rules.best_blocks())),
    "e": _Construction("the root system E", range(6, 9), rules.e_roots),
    "d": _Construction("the root system D", range(2, _ANY), rules.d_roots),
    "a": _Construction("the root system A", range(1, _ANY), rules.a_roots),
    "icosahedron": _only(3, "the icosahedron", rules.icosahedron),
    "barnes-wall": _only(16, "the shortest vectors of the Barnes-Wall lattice", rules.barnes_wall),
    "leech": _only(24, "the shortest vectors of the Leech lattice", rules.leech),
}


class Parameters(finding.Parameters):
    dimension: int = Field(ge=1, le=MOST_DIMENSIONS, description="the dimension")
    construction: str | None = Field(
        None, description=f"{', '.join(_CONSTRUCTIONS)}; by default the largest that fits"
    )

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, given: dict[str, object]) -> dict[str, object]:
        """Accepts 1, 2 and 3 for the 604s, names such as E8, and an implied dimension."""
        if given.get("construction") is None:
            return given
        name = str(given["construction"]).lower().replace("_", "-")
        name = {"1": "604-1", "2": "604-2", "3": "604-3", "604": "604-1"}.get(name, name)
        implied: dict[str, object] = {}
        if name[:1] in ("a", "d", "e") and name[1:].isdecimal():
            name, implied = name[0], {"dimension": name[1:]}
            if str(given.get("dimension", implied["dimension"])) != implied["dimension"]:
                raise ValueError(
                    f"{given['construction']} is not in dimension {given['dimension']}"
                )
        elif name in _CONSTRUCTIONS and len(_CONSTRUCTIONS[name].dimensions) == 1:
            implied = {"dimension": _CONSTRUCTIONS[name].dimensions[0]}
        return {**implied, **given, "construction": name}

    @field_validator("construction")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is not None and name not in _CONSTRUCTIONS:
            raise ValueError(
                f"unknown construction {name!r}; there are {', '.join(_CONSTRUCTIONS)}"
            )
        return name

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.construction and self.dimension not in _CONSTRUCTIONS[self.construction].dimensions:
            raise ValueError(f"there is no {self.construction} in dimension {self.dimension}")
        return self


def construct(parameters: Parameters) -> Iterator[finding.Candidate]:
    dimension, options = parameters.dimension, []
    for name, rule in _CONSTRUCTIONS.items():
        if parameters.construction in (None, name) and rule.dimensions[0] <= dimension:
            own = min(dimension, rule.dimensions[-1])
            method = f"{rule.credit}{own}" if len(rule.dimensions) > 1 else rule.credit
            method += ", and the remaining axes" if own < dimension else ""
            options.append((rule.build(own), own, method))
    best, _, method = max(options, key=lambda option: len(option[0].vectors) - 2 * option[1])
    yield candidate(best.padded(dimension), method)


def candidate(configuration: Configuration, method: str) -> finding.Candidate:
    witness = {key: getattr(configuration, key) for key in ("sqrt", "weights", "vectors")}
    return finding.Candidate(strongest("kissing", witness), method)
