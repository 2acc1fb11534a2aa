"""A plain checker for `overlap-lower`: roots by bisection, then an antiderivative in arb.

A root that the grid misses makes the integral too small, so `bound` errs upwards if at all.
"""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat

GRID = np.linspace(-2, 2, 2**15 + 1)


def rational(x):
    return fmpq(*Fraction(x).as_integer_ratio())


def is_semidefinite(values, diagonal):
    """Projects Z onto the vectors of sum zero, and reads the characteristic polynomial's signs."""
    span = range(len(values))
    z = fmpq_mat([[diagonal[i] * int(i == j) - values[abs(i - j)] for j in span] for i in span])
    projector = fmpq_mat([[int(i == j) - fmpq(1, len(span)) for j in span] for i in span])
    return all(c >= 0 for c in (-projector * z * projector).charpoly().coeffs())


def credit(values, diagonal):
    """Simpson's rule is exact for (2 - x) times a linear piece."""
    h = fmpq(2, len(values) - 1)
    area = sum(
        h / 3 * ((2 - k * h) * a + (4 - (2 * k + 1) * h) * (a + b) + (2 - (k + 1) * h) * b)
        for k, (a, b) in enumerate(pairwise(values))
    )
    return (area - h * h * (sum(diagonal[1:-1]) + (diagonal[0] + diagonal[-1]) / 3)) / 4


def positive_integral(polynomial, atoms, values):
    n = len(values) - 1

    def height(x):
        total = np.polyval([float(a) for a in polynomial[::-1]], x)
        for xi, alpha, beta in ([float(v) for v in atom] for atom in atoms):
            total -= alpha * np.cos(xi * x) + beta * np.sin(xi * x)
        return total + np.interp(abs(x), np.linspace(0, 2, n + 1), [float(v) for v in values])

    def primitive(x):
        total = arb(sum(a * x ** (k + 1) / (k + 1) for k, a in enumerate(polynomial)))
        for xi, alpha, beta in atoms:
            total -= (alpha * arb(xi * x).sin() - beta * arb(xi * x).cos()) / xi
        for k, (a, b) in enumerate(pairwise(values)):
            part = min(max(abs(x) * n / 2 - k, fmpq(0)), fmpq(1))
            total += (a + (b - a) * part / 2) * part * 2 / n * (1 if x > 0 else -1)
        return total

    positive = height(GRID) > 0
    (places,) = np.nonzero(positive[1:] != positive[:-1])
    left, right = GRID[places], GRID[places + 1]
    for _ in range(40):
        middle = (left + right) / 2
        before = (height(middle) > 0) == positive[places]
        left, right = np.where(before, middle, left), np.where(before, right, middle)
    pieces = list(pairwise(map(rational, [-2, *left, 2])))[int(not positive[0]) :: 2]
    return sum((primitive(b) - primitive(a) for a, b in pieces), arb(0))


def row_bound(row):
    """min q / D, or None if the row proves nothing."""
    lo, hi = map(rational, row["interval"])
    a0, a1, a2 = polynomial = [rational(a) for a in row["polynomial"]]
    atoms = [[rational(v) for v in atom] for atom in row["atoms"]]
    kernel = row.get("kernel", {"values": [0, 0], "diagonal": [0, 0]})
    values, diagonal = ([rational(v) for v in kernel[key]] for key in ("values", "diagonal"))
    if lo > hi or any(xi <= 0 or alpha <= 0 for xi, alpha, _ in atoms):
        return None
    if min(diagonal) < 0 or not is_semidefinite(values, diagonal):
        return None
    means = [lo, hi] + ([-a1 / a2] if a2 and lo < -a1 / a2 < hi else [])
    least = min(a0 + a1 * m + a2 * (fmpq(2, 3) + m * m / 2) for m in means)
    with ctx.workprec(400):
        q = arb(least + credit(values, diagonal))
        q -= sum(arb(xi).sinc() ** 2 * (alpha + beta**2 / alpha) for xi, alpha, beta in atoms)
        if not q > 0:
            return None
        mantissa, exponent = (q / positive_integral(polynomial, atoms, values)).upper().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def bound(rows):
    """The bound that the rows prove, or None."""
    ends = [0, *(Fraction(end) for row in rows for end in row["interval"]), 1]
    bounds = [row_bound(row) for row in rows]
    return None if ends[::2] != ends[1::2] or None in bounds else min(bounds)
