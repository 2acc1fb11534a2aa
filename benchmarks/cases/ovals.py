"""`ovals`: the published curves, and dense ones with sines."""

import random
from collections.abc import Iterator
from functools import partial

from benchmarks.baselines import misc
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode


def oval(degree: int, places: int) -> bytes:
    """A small change to the circle. r has even frequencies only, so the curve closes."""
    rng = random.Random(degree)

    def terms(period: int) -> list[str | int]:
        return [
            0 if k % period else f"{rng.choice(['', '-'])}0.0000{rng.randrange(10**places)}"
            for k in range(1, degree + 1)
        ]

    r, v = ({"cos": [1, *terms(period)], "sin": terms(period)} for period in (2, 1))
    return encode(certificate("ovals", {"upper_bound": 2}, {"r": r, "v": v}))


def cases() -> Iterator[Case]:
    yield from published("ovals", "ovals", misc.check)
    for degree, places in [(4, 12), (24, 400), (64, 16)]:
        name = f"degree {degree}, {places} digits"
        yield Case(name, "ovals", partial(oval, degree, places), misc.check)
