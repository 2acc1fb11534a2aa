"""Alpöge's map, made larger in ways that keep a constant determinant and a collision."""

import random
from dataclasses import dataclass
from functools import partial

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from benchmarks.baselines.misc import check
from benchmarks.cases import Case, published
from mathstation.verifiers import certificate, encode

KIND = "jacobian"


@dataclass
class Counterexample:
    polynomials: list
    points: list
    determinant: fmpq

    @property
    def variables(self):
        return self.polynomials[0].context().gens()

    def fields(self):
        """The claim and the witness."""
        polynomials = [
            [[str(c), [int(e) for e in exponents]] for exponents, c in p.terms()]
            for p in self.polynomials
        ]
        points = [[str(x) for x in point] for point in self.points]
        claim = {"dimension": len(polynomials), "determinant": str(self.determinant)}
        return claim, {"polynomials": polynomials, "points": points}


def alpoge(dimension=3):
    x, y, z, *others = fmpq_mpoly_ctx.get(("x", dimension), "lex").gens()
    u = 1 + x * y
    polynomials = [
        u**3 * z + y**2 * u * (4 + 3 * x * y),
        y + 3 * x * u**2 * z + 3 * x * y**2 * (4 + 3 * x * y),
        2 * x - 3 * x**2 * y - x**3 * z,
    ]
    quarters = [(0, 0, -1), (4, -6, 26), (-4, 6, 26)]
    points = [[fmpq(c, 4) for c in point] + [fmpq(0)] * len(others) for point in quarters]
    return Counterexample(polynomials + others, points, fmpq(-2))


def sheared(example, place, shift):
    """The map after x_place ↦ x_place + shift, where the shift does not involve x_place."""
    inner = [x + shift * int(i == place) for i, x in enumerate(example.variables)]
    points = [[x - shift(*p) * int(i == place) for i, x in enumerate(p)] for p in example.points]
    polynomials = [p.compose(*inner) for p in example.polynomials]
    return Counterexample(polynomials, points, example.determinant)


def mixed(example, size, seed=0):
    """The map between two random affine maps with entries up to `size`."""
    rng, n = random.Random(seed), len(example.polynomials)

    def invertible():
        while True:
            matrix = fmpq_mat(n, n, [rng.randint(-size, size) for _ in range(n * n)])
            if matrix.det():
                return matrix

    def apply(matrix, vector):
        return [sum(a * x for a, x in zip(row, vector, strict=True)) for row in matrix.tolist()]

    before, after = invertible(), invertible()
    inner = [x + 1 for x in apply(before, example.variables)]
    return Counterexample(
        apply(after, [p.compose(*inner) for p in example.polynomials]),
        [apply(before.inv(), [x - 1 for x in point]) for point in example.points],
        example.determinant * before.det() * after.det(),
    )


def bent(degree, dimension=3, size=2):
    """Of a higher degree, and sparse."""
    example = alpoge(dimension)
    x, y, z, *others = example.variables
    return sheared(sheared(example, 0, y**degree + z + sum(others)), 1, size * z**2 - x)


def squared():
    example = alpoge()
    polynomials = [p.compose(*example.polynomials) for p in example.polynomials]
    return Counterexample(polynomials, example.points, example.determinant**2)


def cubic(dimension):
    """Alpöge's map with its degree lowered, two new variables at a time, towards 3."""
    example = alpoge(dimension)
    polynomials, x = example.polynomials, example.variables
    ring = polynomials[0].context()
    for new in range(3, dimension - 1, 2):
        terms = [(sum(e), i, e, c) for i, p in enumerate(polynomials) for e, c in p.terms()]
        degree, index, exponents, coefficient = max(terms)
        if degree <= 3:
            break
        factors = [v for v, e in enumerate(exponents) for _ in range(e)][: degree // 2]
        half = ring.from_dict({tuple(factors.count(v) for v in range(dimension)): 1})
        for place, part in (new, half), (new + 1, ring.from_dict({exponents: 1}) / half):
            polynomials[place] = x[place] + part
            for point in example.points:
                point[place] = -part(*point)
        polynomials[index] -= coefficient * polynomials[new] * polynomials[new + 1]
    return example


def data(make):
    return encode(certificate(KIND, *make().fields()))


def cases():
    yield from published(KIND, KIND, check)
    for name, make in {
        "squared": squared,
        "bent": lambda: bent(3),
        "bent-5-variables": lambda: bent(2, 5),
        "bent-long-coefficients": lambda: bent(2, 4, 10**9),
        "dense-degree-7": lambda: mixed(alpoge(), 3),
        "dense-long-coefficients": lambda: mixed(alpoge(), 10**12),
        "dense-high-degree": lambda: mixed(bent(2), 2),
        "dense-5-variables": lambda: mixed(alpoge(5), 2),
        "lowered-13-variables": lambda: cubic(13),
    }.items():
        yield Case(name, KIND, partial(data, make), check)
