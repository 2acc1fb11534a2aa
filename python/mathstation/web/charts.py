"""Lays out charts for `templates/chart.html`. Places are percentages, so a chart fits any width."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from matplotlib.ticker import MaxNLocator

from mathstation.web.addresses import Address

Point = tuple[float, float]
_MARGIN, _TICKS, _LARGEST = 0.06, 4, 1e300


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    label: str
    style: str = "plain"
    link: Address | None = None


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    style: str = "plain"
    """`cloud` draws the points alone."""
    label: str = ""


@dataclass(frozen=True)
class Level:
    y: float
    style: str
    label: str = ""


@dataclass(frozen=True)
class Scale:
    label: str
    log: bool = False
    whole: bool = False


def _drawable(*values: float) -> bool:
    return all(abs(value) <= _LARGEST for value in values)


def spans_decades(values: Sequence[float]) -> bool:
    return bool(values) and 0 < 100 * min(values) < max(values)


def staircase(points: Sequence[Point], end: float) -> list[Point]:
    """Each value holds until the next, and the last until `end`."""
    ends = [*(x for x, _ in points[1:]), end]
    return [p for (x, y), until in zip(points, ends, strict=False) for p in ((x, y), (until, y))]


class Axis:
    def __init__(self, scale: Scale, values: Iterable[float]) -> None:
        self.scale, known = scale, [value for value in values if _drawable(value)]
        # An exact fit has no error, so a logarithmic axis has its 0 a decade below the least.
        self._floor = min((value for value in known if value > 0), default=1) / 10 or 1e-300
        self._has_zero = 0 in known
        places = [self._place(value) for value in known] or [0]
        low, high = min(places), max(places)
        margin = _MARGIN * (high - low)
        if margin <= 1e-13 * abs(high):
            margin = 1.2 if scale.whole or scale.log or not high else abs(high) / 20
        self._low, self._high = low - margin, high + margin

    def _place(self, value: float) -> float:
        return math.log10(max(value, self._floor)) if self.scale.log else value

    def _share(self, place: float) -> float:
        return 100 * (place - self._low) / (self._high - self._low)

    def at(self, value: float) -> float:
        return self._share(self._place(value))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        whole = self.scale.whole or self.scale.log
        locator = MaxNLocator(_TICKS + 1, steps=[1, 2, 5, 10], integer=whole)
        ticks = map(float, locator.tick_values(self._low, self._high))
        places = [place for place in ticks if self._low <= place <= self._high]
        if not self.scale.log:
            return [(self._share(place), f"{place:z,.12g}") for place in places]
        least = math.log10(self._floor) + 0.5
        powers = [(self._share(p), f"{10**p:,.5g}") for p in places if least < p <= 300]
        return [(self.at(0), "0"), *powers] if self._has_zero else powers


@dataclass(frozen=True)
class Chart:
    title: str
    across: Scale
    up: Scale
    lines: Sequence[Line] = ()
    marks: Sequence[Mark] = ()
    levels: Sequence[Level] = ()
    reaches: Sequence[float] = ()
    """Values that the horizontal axis must show."""

    @cached_property
    def _points(self) -> list[Point]:
        return [*(p for line in self.lines for p in line.points), *((m.x, m.y) for m in self.marks)]

    @cached_property
    def x(self) -> Axis:
        return Axis(self.across, [*(x for x, _ in self._points), *self.reaches])

    @cached_property
    def y(self) -> Axis:
        return Axis(self.up, [*(y for _, y in self._points), *(each.y for each in self.levels)])

    def path(self, line: Line) -> str:
        points = (point for point in line.points if _drawable(*point))
        places = [f"{self.x.at(x):.2f} {100 - self.y.at(y):.2f}" for x, y in points]
        if line.style == "cloud":
            return "".join(f"M{place}h.001" for place in places)
        return f"M{'L'.join(places)}" if places else ""
