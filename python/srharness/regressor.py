"""The search as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from mathstation.runtime import core_count
from srharness.arrays import Floats, finite_vector
from srharness.errors import InputError
from srharness.expression import Expression
from srharness.result import Law, Result
from srharness.search import MAX_COMPLEXITY, TIME_LIMIT, find_law
from srharness.units import Unit


def _distinct_rows(table: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Merges equal rows, and orders rows by a hash of their content.

    A weight then means exactly a repetition, and no held-out row has a twin among the others.
    """
    hashes = np.zeros(len(table), np.uint64)
    for bits in table.view(np.uint64).T:
        hashes = (hashes ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    order = np.argsort(hashes)
    order = order[weights[order] > 0]
    table = table[order]
    starts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
    return table[starts], np.add.reduceat(weights[order], starts)


def _default_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a formula for `y` in the columns of `X`.

    The search ends at `time_limit` seconds, after `max_evaluations`, or once only noise is left.
    `units` lists the unit of each column, or maps its name to it, and needs `target_unit`.
    Columns of an array are named `x0`, `x1` and so on. After `fit`, `result_` holds everything.
    """

    def __init__(
        self,
        time_limit: float | None = TIME_LIMIT,
        *,
        max_evaluations: int | None = None,
        max_complexity: int = MAX_COMPLEXITY,
        units: Sequence[Unit] | Mapping[str, Unit] | None = None,
        target_unit: Unit | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.time_limit = time_limit
        self.max_evaluations = max_evaluations
        self.max_complexity = max_complexity
        self.units = units
        self.target_unit = target_unit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _columns(self, table: Floats) -> dict[str, Floats]:
        names = getattr(self, "feature_names_in_", _default_names(self.n_features_in_))
        return dict(zip(names, table.T, strict=True))

    def _units(self, names: list[str], target_name: str) -> dict[str, Unit] | None:
        if self.units is None and self.target_unit is None:
            return None
        if self.units is None or self.target_unit is None:
            raise InputError("units and target_unit must be given together")
        if isinstance(self.units, Mapping):
            return {**self.units, target_name: self.target_unit}
        if len(self.units) != len(names):
            raise InputError(f"there are {len(names)} columns but {len(self.units)} units")
        return {**dict(zip(names, self.units, strict=True)), target_name: self.target_unit}

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> SymbolicRegressor:
        label = getattr(y, "name", None)
        X, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        weights = np.ones(len(X))
        if sample_weight is not None:
            weights = finite_vector(np.asarray(sample_weight), "sample_weight", len(X))
            if weights.min() < 0 or not weights.any():
                raise InputError("sample weights must not be negative, nor all zero")
        table, weights = _distinct_rows(np.column_stack([X, target]), weights)
        columns = self._columns(table[:, :-1])
        target_name = label if isinstance(label, str) else "y"
        while target_name in columns:
            target_name += "_"
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        threads = self.n_jobs
        if isinstance(threads, int) and threads < 0:
            threads = max(core_count() + 1 + threads, 1)
        self.result_ = find_law(
            columns,
            table[:, -1],
            target_name=target_name,
            time_limit=self.time_limit,
            max_evaluations=self.max_evaluations,
            max_complexity=self.max_complexity,
            seed=seed,
            threads=threads,
            weights=weights,
            units=self._units(list(columns), target_name),
        )
        return self

    def _result(self) -> Result:
        check_is_fitted(self, "result_")
        return self.result_

    def predict(self, X: Any) -> Floats:
        result = self._result()
        return result.predict(self._columns(validate_data(self, X, dtype=np.float64, reset=False)))

    @property
    def formula_(self) -> str:
        return self._result().formula

    @property
    def expression_(self) -> Expression:
        return self._result().law.expression

    @property
    def front_(self) -> tuple[Law, ...]:
        """The Pareto front, from the simplest law to the most accurate."""
        return self._result().front

    def sympy(self) -> Any:
        return self.expression_.sympy()

    def latex(self) -> str:
        return self.expression_.latex()

    def to_json(self) -> str:
        """The result, as `srharness fit --json` prints it. The search's settings are not kept."""
        return self._result().to_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> SymbolicRegressor:
        model = cls()
        model.result_ = Result.from_json(text)
        names = list(model.result_.symbols.values())
        model.n_features_in_ = len(names)
        if names != _default_names(len(names)):
            model.feature_names_in_ = np.array(names, dtype=object)
        return model
