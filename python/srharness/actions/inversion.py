"""Solves view(target) = formula for the target, when the view uses the target once."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product

from srharness.expression import Expression

_MOST_BRANCHES, _LONGEST = 8, 10_000
# For each function, the values of its operand that give `{y}`.
_UNARY = {
    "-": ["-({y})"],
    "abs": ["{y}", "-({y})"],
    "sqrt": ["({y})**2"],
    "pow2": ["sqrt({y})", "-sqrt({y})"],
    "pow3": ["({y})**(1/3)", "-(-({y}))**(1/3)"],
    "inv": ["1/({y})"],
    "exp": ["log({y})"],
    "log": ["exp({y})"],
    "log2": ["2**({y})"],
    "log10": ["10**({y})"],
    "sin": ["asin({y})", "pi - asin({y})"],
    "cos": ["acos({y})", "-acos({y})"],
    "tan": ["atan({y})"],
    "asin": ["sin({y})"],
    "acos": ["cos({y})"],
    "atan": ["tan({y})"],
    "sinh": ["log({y} + sqrt(({y})**2 + 1))"],
    "tanh": ["log(2/(1 - ({y})) - 1)/2"],
    "sigmoid": ["-log(1/({y}) - 1)"],
}
# The same for an operator's left and right operand, where the other one is `{x}`.
_BINARY = {
    "+": (["{y} - ({x})"], ["{y} - ({x})"]),
    "-": (["{x} + ({y})"], ["{x} - ({y})"]),
    "*": (["({y})/({x})"], ["({y})/({x})"]),
    "/": (["({y})*({x})"], ["({x})/({y})"]),
    "**": (["({y})**(1/({x}))", "-({y})**(1/({x}))"], ["log({y})/log({x})"]),
}


@dataclass(frozen=True)
class _Part:
    text: str
    steps: tuple[list[str], ...] | None = None
    """If it holds the target: the ways to undo each operation, from the outside in."""


def solutions(view: Expression, target: str, formula: str) -> list[str]:
    """A formula for the target on each branch of the inverse. None if it cannot be isolated."""
    nodes = view.postfix()
    if nodes.count(("variable", target)) != 1:
        return []
    stack: list[_Part] = []
    for kind, which in nodes:
        if kind == "unary":
            stack.append(_unary(which, stack.pop()))
        elif kind == "binary":
            right = stack.pop()
            stack.append(_binary(which, stack.pop(), right))
        else:
            text = which if kind == "variable" else _number(which)
            stack.append(_Part(text, () if which == target else None))
    found = []
    for _, ways in zip(range(_MOST_BRANCHES), product(*(stack[0].steps or ())), strict=False):
        text = formula
        for way in ways:
            text = way.replace("{y}", text)
            if len(text) > _LONGEST:  # Each way that repeats its operand doubles the text.
                break
        else:
            found.append(text)
    return found


def _number(value: float) -> str:
    return repr(value) if math.isfinite(value) else f"{math.copysign(1, value)}/0"


def _unary(name: str, operand: _Part) -> _Part:
    steps = None if operand.steps is None else (_UNARY.get(name, []), *operand.steps)
    return _Part(f"{name}({operand.text})", steps)


def _binary(name: str, left: _Part, right: _Part) -> _Part:
    if name in ("min", "max"):
        text = f"{name}({left.text}, {right.text})"
    else:  # A long sum must not nest.
        text = f"{left.text if name in '+-' else f'({left.text})'} {name} ({right.text})"
    for side, (inner, other) in enumerate([(left, right), (right, left)]):
        if inner.steps is not None:
            ways = _BINARY.get(name, ([], []))[side]
            if (name, side, other.text) == ("**", 0, "2.0"):
                ways = _UNARY["pow2"]
            return _Part(text, ([way.replace("{x}", other.text) for way in ways], *inner.steps))
    return _Part(text)
