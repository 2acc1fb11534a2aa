"""Step functions: `overlap-upper`, `autoconvolution-peak` and `autoconvolution-flat`."""

import random
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from benchmarks.baselines import misc, overlap
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

Draw = Callable[[random.Random], Decimal | Fraction | int]

# Ways in which people write heights in [0, 1].
FORMS: dict[str, Draw] = {
    "18 decimals": lambda rng: Decimal(rng.randrange(10**18)).scaleb(-18),
    "binary fractions": lambda rng: Fraction(rng.random()),
    "zeros and ones": lambda rng: rng.randrange(2),
    "floats": lambda rng: Decimal(repr(rng.random() ** 4)),
    "floats down to 1e-300": lambda rng: Decimal(repr(10 ** (-300 * rng.random() ** 8))),
    "12-digit integers": lambda rng: rng.randrange(10**12),
}


def written(value: Decimal | Fraction | int) -> str | int:
    """Without an exponent, which one of the baselines does not read."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value if isinstance(value, int) else str(value)


def profile(steps: int, form: str) -> bytes:
    rng = random.Random(steps)
    half = [FORMS[form](rng) for _ in range(steps // 2)]
    values = [written(value) for value in half + [1 - value for value in half]]
    rng.shuffle(values)
    return encode(certificate("overlap-upper", {"upper_bound": "0.6"}, {"values": values}))


def heights(kind: str, steps: int, form: str) -> bytes:
    rng = random.Random(steps)
    claim = {"upper_bound": 4} if kind.endswith("peak") else {"lower_bound": "0.3"}
    witness = {"heights": [written(FORMS[form](rng)) for _ in range(steps)]}
    return encode(certificate(kind, claim, witness))


def check_overlap(cert: dict[str, Any]) -> object:
    return overlap.check_upper(cert["claim"], cert["witness"])


def cases() -> Iterator[Case]:
    yield from published("overlap-upper", "overlap", check_overlap)
    for steps, form in [
        (18_816, "18 decimals"),
        (114_688, "18 decimals"),
        (114_688, "binary fractions"),
        (70_000, "zeros and ones"),
        (1_000_000, "18 decimals"),
    ]:
        data = partial(profile, steps, form)
        yield Case(f"{steps:,} steps, {form}", "overlap-upper", data, check_overlap)
    for kind in ("autoconvolution-peak", "autoconvolution-flat"):
        yield from published(kind, kind, misc.check)
        for steps, form in [
            (16_384, "binary fractions"),
            (20_000, "floats down to 1e-300"),
            (70_000, "zeros and ones"),
            (100_000, "floats"),
            (400_000, "12-digit integers"),
        ]:
            yield Case(
                f"{steps:,} steps, {form}", kind, partial(heights, kind, steps, form), misc.check
            )
