"""Measures with few blocks, with every block, and with no structure."""

import random
from fractions import Fraction
from functools import partial
from itertools import accumulate

from benchmarks.baselines.misc import check
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "hardy-littlewood"


def chain(n, spacing):
    return [i * Fraction(spacing) for i in range(n)], [1] * n


def scattered(n, mean_gap, digits):
    """Masses of mean 1. The gate is hardest to predict when the mean gap is 2."""
    rng, scale = random.Random(n), 10**digits
    gaps = [Fraction(rng.randint(1, 2 * mean_gap * scale), scale) for _ in range(n)]
    return list(accumulate(gaps)), [Fraction(rng.randint(1, 2 * scale), scale) for _ in range(n)]


def data(alpha, make, *arguments):
    positions, masses = ([str(x) for x in column] for column in make(*arguments))
    witness = {"positions": positions, "masses": masses}
    return encode(certificate(KIND, {"alpha": alpha, "lower_bound": 0}, witness))


def cases():
    yield from published(KIND, KIND, check)
    yield Case("chain-5000-apart", KIND, partial(data, "1/3", chain, 5000, "3.99"), check)
    yield Case("chain-1000-close", KIND, partial(data, 0, chain, 1000, "1.999"), check)
    yield Case("scattered-300", KIND, partial(data, 0, scattered, 300, 3, 16), check)
    yield Case("scattered-2000", KIND, partial(data, 0, scattered, 2000, 2, 16), check)
    yield Case("scattered-2000-long", KIND, partial(data, "0.2", scattered, 2000, 3, 200), check)
