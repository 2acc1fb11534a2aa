"""`sign-uncertainty` and its obstruction: published, optimised and generated witnesses."""

import json
import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from flint import fmpq

from benchmarks.baselines import sign
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

UPPER, OBSTRUCTION = "sign-uncertainty", "sign-uncertainty-obstruction"
THRESHOLD = 14
DATA = Path(__file__).parent / "data"


def baseline(cert: dict[str, Any]) -> object:
    check = sign.check_upper if cert["kind"] == UPPER else sign.check_obstruction
    return check(cert["claim"], cert["witness"])


def bound(threshold: int | str, **witness: Sequence[Any]) -> bytes:
    claim = {"upper_bound": threshold}
    return encode(certificate(UPPER, claim, {"threshold": threshold, **witness}))


def level_series(degree: int) -> list[int]:
    """Nearly equal coefficients, with a constant term that makes P(0) just negative.

    Such a series stays close to e^(t/2) for t up to four times the degree. It is positive
    from `THRESHOLD` on.
    """
    rng = random.Random(degree)
    coefficients = [10**9 + rng.randrange(10**7) for _ in range(degree // 2)]
    at_zero, binomial = 0, 1
    for k, coefficient in zip(range(0, degree, 2), coefficients, strict=True):
        binomial = binomial * 4 * (2 * k + 1) * (2 * k + 3) // ((k + 1) * (k + 2))
        at_zero = 16 * at_zero + coefficient * binomial
    return [-(at_zero >> 2 * degree) - 1, *coefficients]


def spread_roots(count: int) -> list[str]:
    """Double roots near 6π, 10π, 14π, …, whose polynomial has no other root past `THRESHOLD`."""
    rng = random.Random(count)
    return [f"{2 * math.pi * (2 * k + 3) + rng.uniform(-0.01, 0.01):.12f}" for k in range(count)]


def lifted(roots: Sequence[str], height: Fraction) -> list[Fraction]:
    """The coefficients of the double-root witness that takes the value `height` at its roots."""
    basis = list(sign.even_basis(2 * len(roots) + 2))
    slopes = [polynomial.derivative() for polynomial in basis]
    points = [sign.exact(point) for point in [0, *roots]]
    rows = [[p(point) for p in family] for point in points for family in (basis, slopes)]
    weights = sign.solve(rows, [0, -1] + [fmpq(*height.as_integer_ratio()), 0] * len(roots))
    return [
        Fraction(int(weight.p), int(weight.q)) * 4**j * math.factorial(2 * j)
        for j, weight in enumerate(weights)
    ]


def nearly_touching(count: int) -> bytes:
    """Coefficients that cancel to 30 digits at each of `count` points: too many for floats."""
    coefficients = lifted(spread_roots(count), Fraction(1, 10**30))
    return bound(THRESHOLD, coefficients=[math.floor(value * 10**200) for value in coefficients])


def cases() -> Iterator[Case]:
    for kind in (UPPER, OBSTRUCTION):
        yield from published(kind, "sign-uncertainty", baseline)
    for path in sorted(DATA.glob("sign-*.json")):
        yield Case(path.stem, json.loads(path.read_bytes())["kind"], path.read_bytes, baseline)
    generated = {
        "level series, degree 120": partial(bound, THRESHOLD, coefficients=level_series(120)),
        "level series, degree 900": partial(bound, THRESHOLD, coefficients=level_series(900)),
        "16 double roots": partial(bound, THRESHOLD, double_roots=spread_roots(16)),
        "40 double roots": partial(bound, THRESHOLD, double_roots=spread_roots(40)),
        "nearly touching, degree 98": partial(nearly_touching, 24),
    }
    for name, data in generated.items():
        yield Case(name, UPPER, data, baseline)
