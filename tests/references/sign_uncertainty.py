"""Both sign uncertainty kinds, in powers of t, with rational matrices and Sturm's theorem."""

import math
from fractions import Fraction
from itertools import pairwise

from flint import fmpq, fmpq_mat, fmpq_poly


def exact(number):
    return fmpq(*Fraction(number).as_integer_ratio())


def laguerre(n):
    """L_n with parameter -1/2, from its explicit sum."""
    terms = [(-4) ** i * math.comb(n, i) * math.perm(2 * n, 2 * (n - i)) for i in range(n + 1)]
    terms = [term * math.factorial(i) for i, term in enumerate(terms)]
    return fmpq_poly(terms, 4**n * math.factorial(n) ** 2)


def series(coefficients):
    return sum((exact(c) * laguerre(2 * j) for j, c in enumerate(coefficients)), fmpq_poly())


def solve(rows, right):
    matrix = fmpq_mat(rows)
    return matrix.solve(fmpq_mat([[v] for v in right])).entries() if matrix.det() else None


def positive_from(p, start):
    start = exact(start)
    if p(start) <= 0:
        return False
    chain = [p, p.derivative()]
    while chain[-1] != 0:
        chain.append(-(chain[-2] % chain[-1]))

    def changes(values):
        return sum(a != b for a, b in pairwise(value > 0 for value in values if value != 0))

    return changes(q(start) for q in chain) == changes(q[max(q.degree(), 0)] for q in chain)


def coefficients_hold(coefficients, threshold):
    p = series(coefficients)
    return Fraction(threshold) > 0 and p(0) <= 0 and positive_from(p, threshold)


def double_roots_hold(roots, threshold):
    points = [exact(point) for point in [0, *roots]]
    if not roots or Fraction(threshold) <= 0 or any(a >= b for a, b in pairwise(points)):
        return False
    basis = [laguerre(2 * j) for j in range(2 * len(points))]
    rows = [[p(x) for p in basis] for x in points]
    rows += [[p.derivative()(x) for p in basis] for x in points]
    weights = solve(rows, [0] * len(points) + [-1] + [0] * len(roots))
    if weights is None:
        return False
    p = sum((w * q for w, q in zip(weights, basis, strict=True)), fmpq_poly())
    return positive_from(p // math.prod(fmpq_poly([-x, 1]) ** 2 for x in points[1:]), threshold)


def nodes_hold(nodes, degree, scope):
    points = [exact(node) for node in nodes] + [fmpq(0)] * (scope == "normalised")
    if len(points) != degree // 2 + 1 or min(points[: len(nodes)]) <= 0:
        return False
    basis = [laguerre(n) for n in range(0, degree + 1, 2)]
    right = [p[1 if scope == "normalised" else 0] for p in basis]
    weights = solve([[p(x) for x in points] for p in basis], right)
    return weights is not None and all(weight > 0 for weight in weights[: len(nodes)])


def over_two_pi(point, digits=120):
    """Within 10^-digits of the true value, by the Bailey-Borwein-Plouffe series."""
    parts = [(4, 1), (-2, 4), (-1, 5), (-1, 6)]
    pi = sum(Fraction(a, 16**k * (8 * k + b)) for k in range(digits + 5) for a, b in parts)
    return Fraction(round(Fraction(point) / (2 * pi) * 10**digits), 10**digits)
