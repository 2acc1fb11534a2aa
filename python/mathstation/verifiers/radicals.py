"""Reads SymPy numbers of the form a + b√r."""

from __future__ import annotations

from math import isqrt

from mathstation.verifiers.encoding import simplify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Field:
    """Q(√r), where r is given or else taken from the first irrational number met."""

    def __init__(self, radicand: Any = None) -> None:
        self.radicand = radicand
        self._pairs: dict[Any, object] = {}

    def simplify(self, value: Any) -> object:
        """Like `encoding.simplify`, but an irrational SymPy number becomes a pair [a, b]."""
        if not getattr(value, "is_number", False) or value.is_Number:
            return simplify(value)
        if value not in self._pairs:
            self._pairs[value] = self._pair(value)
        return self._pairs[value]

    def _pair(self, value: Any) -> object:
        from sympy import Rational, radsimp

        rational, radical = 0, 0
        for factor, coefficient in radsimp(value).expand().as_coefficients_dict().items():
            if coefficient.is_Rational and factor == 1:
                rational += coefficient
            elif coefficient.is_Rational and (factor**2).is_Integer and factor.is_positive:
                square = int(factor**2)
                self.radicand = square if self.radicand is None else int(self.radicand)
                # √s = √(s·r)/r · √r, so s·r must be a square.
                product = max(square * self.radicand, 0)
                if product == 0 or isqrt(product) ** 2 != product:
                    raise ValueError(f"{value} is not in Q(sqrt({self.radicand}))")
                radical += coefficient * Rational(isqrt(product), self.radicand)
            else:
                raise ValueError(f"{value} is not of the form a + b*sqrt(r) with a, b rational")
        return [rational, radical] if radical else rational
