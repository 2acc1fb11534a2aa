"""A formula that can be evaluated, differentiated, fitted and exported."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mathstation import _core
from mathstation.runtime.extras import needing
from srharness.arrays import Columns, Floats, column, finite_vector, positive_vector
from srharness.errors import InputError


class Expression:
    """A formula such as `a*sin(b)/c`. The text is parsed, and never executed.

    `pi` and `e` are constants unless `columns` names them. `param('k', value=2)` is a constant
    that `fit` adjusts.
    """

    __slots__ = ("_native",)

    def __init__(self, text: str, columns: Iterable[str] = ()) -> None:
        try:
            self._native = _core.Formula(text, list(columns))
        except ValueError as error:
            raise InputError(str(error)) from None

    @property
    def variables(self) -> tuple[str, ...]:
        """In the order in which they appear."""
        return tuple(self._native.variables)

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self._native.parameters)

    @property
    def complexity(self) -> int:
        """The nodes of the tree, once constants are folded."""
        return self._native.complexity

    def evaluate(self, columns: Columns, *, threads: int = 1) -> Floats:
        """The value on every row. Arrays broadcast as in NumPy, and a domain error gives NaN."""
        values = self._native.evaluate(columns, threads)
        return self._broadcast(columns, threads) if values is None else values

    def _broadcast(self, columns: Columns, threads: int) -> Floats:
        arrays = {name: column(columns, name) for name in self.variables}
        # A formula without variables still gives a value for each row.
        shaped = arrays.values() or [columns[name] for name in list(columns.keys())[:1]]
        shapes = [np.shape(array) for array in shaped]
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            sizes = dict(zip(arrays, shapes, strict=True))
            raise InputError(f"the columns differ in shape: {sizes}") from None
        flat = {name: np.broadcast_to(array, shape).reshape(-1) for name, array in arrays.items()}
        values = self._native.evaluate(flat, threads)
        return np.full(shape, self.value([])) if values is None else values.reshape(shape)

    def value(self, row: Iterable[float]) -> float:
        """The value on one row, in the order of `variables`, by the plain scalar evaluator."""
        return self._native.value(list(row))

    def _vectors(self, columns: Columns, rows: int) -> list[Floats]:
        names = self._native.variables
        return [finite_vector(column(columns, name), f"column {name!r}", rows) for name in names]

    def jacobian(self, columns: Columns) -> dict[str, Floats]:
        """The derivative by each parameter, on every row."""
        rows = self.evaluate(columns).size
        derivatives = self._native.jacobian(self._vectors(columns, rows), np.ones(rows))
        return dict(zip(self.parameters, derivatives, strict=True))

    def fit(
        self,
        columns: Columns,
        target: ArrayLike,
        *,
        uncertainties: ArrayLike | None = None,
        restarts: int = 0,
        seed: int = 0,
        rounded: bool = False,
    ) -> Fit:
        """Least squares over the parameters, from their values and from `restarts` random points.

        `rounded` keeps only the digits of each value that matter.
        """
        observed = finite_vector(target, "the target")
        rows, start = len(observed), self.parameters
        if uncertainties is None:
            weights = np.ones(rows)
        else:
            weights = 1 / positive_vector(uncertainties, "the uncertainties", rows)
        if rows < len(start):
            raise InputError(f"{len(start)} constants cannot be fitted to {rows} rows")
        vectors = self._vectors(columns, rows)
        fitted = self._native.fit(
            vectors, observed, weights, list(start.values()), restarts, seed, rounded
        )
        if fitted is None:
            raise InputError(f"{self} is not finite on every row at any starting values tried")
        values, errors, loss = fitted
        variance = loss / (rows - len(start)) if rows > len(start) else np.inf
        scatter = (variance if uncertainties is None else max(variance, 1)) ** 0.5
        return Fit(
            self,
            dict(zip(start, values, strict=True)),
            {name: error * scatter for name, error in zip(start, errors, strict=True)},
            loss,
        )

    def with_values(self, values: Mapping[str, float]) -> Expression:
        """Numbers in place of the parameters; one that is not named keeps its value."""
        if unknown := values.keys() - self.parameters.keys():
            raise InputError(f"there is no parameter {min(unknown)!r}")
        numbers = list((self.parameters | dict(values)).values())
        return Expression(self._native.with_values(numbers), self.variables)

    def postfix(self) -> list[tuple[str, Any]]:
        """The nodes, operands first: `number`, `variable`, `unary` or `binary`, and which."""
        return self._native.postfix()

    @needing("fit")
    def sympy(self) -> Any:
        from srharness.export import to_sympy

        return to_sympy(self.postfix())

    @needing("fit")
    def latex(self) -> str:
        from srharness.export import to_latex

        return to_latex(self.sympy())

    def __str__(self) -> str:
        return str(self._native)

    def __repr__(self) -> str:
        return f"Expression({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type[Expression], tuple[str, tuple[str, ...]]]:
        return Expression, (str(self), self.variables)


@dataclass(frozen=True)
class Fit:
    """Fitted values with their standard errors, and the weighted sum of squared residuals."""

    formula: Expression
    values: dict[str, float]
    errors: dict[str, float]
    loss: float

    @property
    def expression(self) -> Expression:
        """The formula with its fitted values."""
        return self.formula.with_values(self.values)
