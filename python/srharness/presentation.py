"""Writes a sum that is a rational polynomial in one variable the way that textbooks do."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction

from srharness.expression import Expression

_MOST_DEGREE, _LARGEST_NUMBER = 12, 10_000
Polynomial = dict[int, Fraction]


def over_one_denominator(formula: str) -> str:
    """`p**2*(7/2 + p)/4 + 3/8` gives `(2*p**3 + 7*p**2 + 3)/8`. Other formulas are unchanged.

    So is a product, or a sum that would gain terms, since its factors say something.
    """
    expression = Expression(formula)
    nodes = expression.postfix()
    sums = sum(node in (("binary", "+"), ("binary", "-")) for node in nodes)
    if len(expression.variables) != 1 or nodes[-1] not in (("binary", "+"), ("binary", "-")):
        return formula
    terms = _expanded(nodes)
    if not terms or len(terms) > sums + 1:
        return formula
    denominator = math.lcm(*(value.denominator for value in terms.values()))
    if not 1 < denominator <= _LARGEST_NUMBER:
        return formula
    text, [name] = "", expression.variables
    for power, value in sorted(terms.items(), reverse=True):
        size, base = abs(value * denominator), f"{name}**{power}" if power > 1 else name
        term = str(size) if not power else base if size == 1 else f"{size}*{base}"
        text += f" {'-' if value < 0 else '+'} {term}"
    return str(Expression(f"({text.removeprefix(' +')})/{denominator}"))


def _expanded(nodes: list[tuple[str, str | float]]) -> Polynomial | None:
    stack: list[Polynomial] = []
    for kind, which in nodes:
        value: Polynomial | None = None
        if kind == "variable":
            value = {1: Fraction(1)}
        elif isinstance(which, float) and which.is_integer() and abs(which) <= _LARGEST_NUMBER:
            value = {0: Fraction(which)}
        elif (kind, which) == ("unary", "-"):
            value = _combined("-", {}, stack.pop())
        elif kind == "binary":
            right = stack.pop()
            value = _combined(str(which), stack.pop(), right)
        if value is None or max(value, default=0) > _MOST_DEGREE:
            return None
        stack.append({power: size for power, size in value.items() if size})
    return stack.pop()


def _combined(operator: str, left: Polynomial, right: Polynomial) -> Polynomial | None:
    result: Polynomial = defaultdict(Fraction)
    constant = right[0] if list(right) == [0] else None
    if operator in ("+", "-"):
        result.update(left)
        for power, value in right.items():
            result[power] += value if operator == "+" else -value
    elif operator == "*":
        for power, value in left.items():
            for other, factor in right.items():
                result[power + other] += value * factor
    elif operator == "/" and constant:
        result.update({power: value / constant for power, value in left.items()})
    elif operator == "**" and constant and constant in range(1, _MOST_DEGREE + 1):
        lower = _combined("**", left, {0: constant - 1}) if constant > 1 else {0: Fraction(1)}
        return lower and _combined("*", lower, left)
    else:
        return None
    return result
