"""Random graphons. The baseline needs over a minute for the benchmark graph at 30 steps."""

import random
from functools import partial

from benchmarks.baselines.misc import check
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "sidorenko"
BENCHMARK = [[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 0], [4, 0, 1]]
CUBE = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]


def graphon(steps, digits):
    rng = random.Random(steps)
    lower = [
        [f"0.{rng.randrange(10**digits):0{digits}}" for _ in range(i + 1)] for i in range(steps)
    ]
    return [[lower[max(i, j)][min(i, j)] for j in range(steps)] for i in range(steps)]


def data(pattern, steps, digits):
    claim = {"pattern": pattern, "upper_bound": 10**30}
    return encode(certificate(KIND, claim, {"matrix": graphon(steps, digits)}))


def cases():
    yield from published(KIND, KIND, check)
    yield Case("benchmark-15-steps", KIND, partial(data, BENCHMARK, 15, 6), check)
    yield Case("benchmark-12-steps-17-digits", KIND, partial(data, BENCHMARK, 12, 17), check)
    yield Case("cube-20-steps", KIND, partial(data, CUBE, 20, 6), check)
    yield Case("k33-30-steps-17-digits", KIND, partial(data, [[0, 1, 2]] * 3, 30, 17), check)
    yield Case("square-150-steps", KIND, partial(data, [[0, 1]] * 2, 150, 6), check)
