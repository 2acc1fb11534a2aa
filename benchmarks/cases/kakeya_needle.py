"""Keich's triangles as fractions, and disturbed ones as short and long decimals."""

import random
from fractions import Fraction
from functools import partial

from benchmarks.baselines.misc import check
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "kakeya-needle"


def keich(levels):
    """Keich's 2^levels offsets."""
    return [
        sum(Fraction((1 - t) * (i >> (levels - t) & 1), levels << t) for t in range(1, levels + 1))
        for i in range(1 << levels)
    ]


def disturbed(levels, places):
    rng, scale = random.Random(levels), 10**places
    return [
        Fraction(round(x * scale) + rng.randrange(scale >> levels), scale) for x in keich(levels)
    ]


def data(make, *arguments):
    offsets = [str(x) for x in make(*arguments)]
    return encode(certificate(KIND, {"n": len(offsets), "upper_bound": 1}, {"offsets": offsets}))


def cases():
    yield from published(KIND, KIND, check)
    yield Case("keich-n512", KIND, partial(data, keich, 9), check)
    yield Case("n512-12-digits", KIND, partial(data, disturbed, 9, 12), check)
    yield Case("n128-100-digits", KIND, partial(data, disturbed, 7, 100), check)
