"""`prime-weights`."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from math import isqrt
from typing import Any

from benchmarks.baselines import misc
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "prime-weights"
CHEBYSHEV = {1: 1, 2: -1, 3: -1, 5: -1, 30: 1}


def weights(period: int, keys: int, places: int) -> dict[int, Fraction]:
    """Chebyshev's weights, disturbed at divisors of `period` and shrunk to stay under the roof."""
    rng = random.Random(period)
    small = [k for k in range(2, isqrt(period) + 1) if period % k == 0]
    divisors = sorted({*small, *(period // k for k in small)})
    chosen = [*divisors[: keys // 2], *rng.sample(divisors, keys // 2), period]
    noise = {
        k: Fraction(rng.randint(-(10**places), 10**places), 10 ** (places + 4)) for k in chosen
    }
    shrink = 1 - sum(map(abs, noise.values()), Fraction(0))
    noise[1] = -sum((f / k for k, f in noise.items()), Fraction(0))
    return {k: shrink * CHEBYSHEV.get(k, 0) + noise.get(k, 0) for k in {*CHEBYSHEV, *noise}}


def generated(period: int, keys: int, places: int) -> bytes:
    pairs = [[k, str(f)] for k, f in weights(period, keys, places).items()]
    return encode(certificate(KIND, {"lower_bound": "0.8"}, {"weights": pairs}))


def check(cert: dict[str, Any]) -> object:
    return misc.prime_weights(cert["claim"], cert["witness"])


def cases() -> Iterator[Case]:
    yield from published(KIND, "prime-weights", check)
    for period, keys, places in [
        (9_699_690, 200, 5),
        (30_000_000, 100, 5),
        (232_792_560, 256, 3),
        (2_162_160, 256, 16),
        (2_162_160, 256, 60),
    ]:
        name = f"period {period:,}, {places + 4} decimals"
        yield Case(name, KIND, partial(generated, period, keys, places), check)
