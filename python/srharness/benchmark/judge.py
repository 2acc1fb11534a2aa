"""Decides, the same way every time, whether a formula is the true law.

Two formulas have one structure if each, with its coefficients set free, can be made equal to the
other to eleven digits, on inputs drawn independently over their ranges. An approximation of
another form fails one way, however close; a superfluous term fails the other.
"""

from __future__ import annotations

from fractions import Fraction
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from srharness.arrays import Floats
from srharness.errors import InputError
from srharness.expression import Expression

Verdict = Literal["exact", "structure", "wrong"]

_ROWS = 400
_EQUAL = 1e-11
# How far the values may differ, relatively, on nine rows in ten.
_SAME_CONSTANTS, _NEAR_CONSTANTS = 1e-4, 0.1


class _Part(NamedTuple):
    text: str
    is_number: bool = False
    is_scaled: bool = False


def _loosened(formula: Expression) -> Expression:
    """A free multiplier on the whole, on each term, each argument and each arbitrary exponent."""
    numbers = count()

    def scaled(part: _Part) -> str:
        return part.text if part.is_scaled else f"param('c{next(numbers)}')*{part.text}"

    def is_simple(part: _Part) -> bool:
        value = Expression(part.text).value([])
        return (
            bool(np.isfinite(value)) and abs(Fraction(value).limit_denominator(4) - value) < 1e-12
        )

    stack: list[_Part] = []
    for kind, which in formula.postfix():
        if kind in ("number", "variable"):
            stack.append(_Part(f"({which})", kind == "number"))
        elif kind == "unary":
            inner = stack.pop()
            argument = inner.text if inner.is_number or which == "-" else scaled(inner)
            stack.append(_Part(f"({which}({argument}))", inner.is_number))
        else:
            right, left = stack.pop(), stack.pop()
            is_number = left.is_number and right.is_number
            is_sum = which in ("+", "-", "min", "max") and not is_number
            first, second = (scaled(left), scaled(right)) if is_sum else (left.text, right.text)
            if which == "**" and not is_number and not (right.is_number and is_simple(right)):
                second = f"({scaled(right)})"
            text = f"{which}({first},{second})" if which.isalpha() else f"({first}{which}{second})"
            stack.append(_Part(text, is_number, is_sum))
    return Expression(scaled(stack[0]), formula.variables)


def _can_become(
    formula: Expression, columns: dict[str, Floats], goal: Floats, scale: Floats
) -> bool:
    try:
        fit = _loosened(formula).fit(columns, goal, uncertainties=scale)
    except InputError:
        return False
    return fit.loss < _EQUAL**2 * len(goal)


def judge(found: Expression, truth: Expression, ranges: dict[str, tuple[float, float]]) -> Verdict:
    """`exact` if structure and constants agree, `structure` if the constants are only near."""
    rng = np.random.default_rng(0)
    columns = {name: rng.uniform(low, high, 50 * _ROWS) for name, (low, high) in ranges.items()}
    ours, true = found.evaluate(columns), truth.evaluate(columns)
    both = np.flatnonzero(np.isfinite(true) & np.isfinite(ours))
    if len(both) < max(0.98 * np.isfinite(true).sum(), _ROWS / 4):
        return "wrong"
    rows = both[:_ROWS]
    columns, ours, true = {name: x[rows] for name, x in columns.items()}, ours[rows], true[rows]
    scale = np.hypot(true, np.median(np.abs(true)) or 1)
    gaps = np.abs(ours - true) / scale
    if gaps.max() < _EQUAL:
        return "exact"
    gap = np.quantile(gaps, 0.9)
    if not (
        gap < _NEAR_CONSTANTS
        and _can_become(truth, columns, ours, scale)
        and _can_become(found, columns, true, scale)
    ):
        return "wrong"
    return "exact" if gap < _SAME_CONSTANTS else "structure"
