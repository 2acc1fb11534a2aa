"""The one evaluator. Nothing else ever holds the validation rows."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srharness.arrays import Floats
from srharness.errors import InputError
from srharness.expression import Expression
from srharness.result import finite_or_none
from srharness.state.measures import Correlator, least_rounding, precision, rounding_floor

_WORST_ROWS, _CORRELATED_COLUMNS, _FINGERPRINT_ROWS, _FINGERPRINT_BITS = 10, 5, 256, 38
_ROUNDING_MARGIN = 5


@dataclass(frozen=True)
class Score:
    fingerprint: str
    """Equal for formulas that agree to about eleven digits on the first rows of both splits."""
    exact: bool
    """Whether only rounding is left, on the small rows as well as the large."""
    train: dict[str, Any]
    validation: dict[str, Any]
    diagnostics: dict[str, Any]
    """Of the training rows only."""


class _Split:
    def __init__(
        self,
        columns: dict[str, Floats],
        target: str,
        rows: NDArray[np.bool_],
        weights: Floats | None,
    ) -> None:
        self.weights = 1.0 if weights is None else weights[rows]
        self.columns = {name: values[rows] for name, values in columns.items()}
        self.target = self.columns[target]
        for values in self.columns.values():
            values.flags.writeable = False

    @cached_property
    def _with_target(self) -> Correlator:
        return Correlator([self.target])

    def metrics(self, predicted: Floats, constants: int) -> dict[str, Any]:
        misses, rows = np.abs(self.target - predicted), len(predicted)
        mse = float(np.mean(self.weights * misses**2))
        (pearson,), (spearman,) = self._with_target(predicted)
        fit = rows * np.log(mse)
        figures = {
            "mse": mse,
            "rmse": mse**0.5,
            "mae": misses.mean(),
            "mape": np.mean(misses / np.abs(self.target)),
            "r2": 1 - np.mean(misses**2) / self.target.var(),
            "aic": fit + 2 * constants,
            "bic": fit + math.log(rows) * constants,
            "pearson": pearson,
            "spearman": spearman,
        }
        return {name: finite_or_none(value) for name, value in figures.items()}


class Evaluator:
    def __init__(
        self,
        columns: dict[str, Floats],
        target: str,
        held_out: NDArray[np.bool_],
        uncertainties: Floats | None = None,
    ) -> None:
        """`columns` includes the target. `uncertainties` weigh every mean squared error."""
        weights = None
        if uncertainties is not None:
            weights = (uncertainties.min() / uncertainties) ** 2
            weights /= weights.mean()
        self.uncertainties = None if uncertainties is None else uncertainties[~held_out]
        """Those of the training rows."""
        self._train = _Split(columns, target, ~held_out, weights)
        self._validation = _Split(columns, target, held_out, weights)
        self.training, self.target = self._train.columns, target
        self.inputs = [name for name in columns if name != target]
        self.rows, self.held_share = len(held_out), float(held_out.mean())
        observed = self._train.target
        self.precision = precision(observed)
        self.floor = rounding_floor(observed, self.precision)
        """The MSE below which only rounding is left."""

    @cached_property
    def _with_inputs(self) -> Correlator:
        return Correlator([self.training[name] for name in self.inputs])

    def score(self, formula: Expression) -> Score:
        """Raises `InputError` with the reason if the formula cannot be a candidate."""
        if self.target in formula.variables:
            raise InputError(f"it uses the target, {self.target}")
        constants = sum(kind == "number" for kind, _ in formula.postfix())
        predictions, metrics = [], []
        with np.errstate(all="ignore"):
            for name, split in (("training", self._train), ("validation", self._validation)):
                predictions.append(predicted := formula.evaluate(split.columns))
                if faults := np.count_nonzero(~np.isfinite((split.target - predicted) ** 2)):
                    raise InputError(f"its error is not finite on {faults} {name} rows")
                metrics.append(split.metrics(predicted, constants))
                if metrics[-1]["mse"] is None:
                    raise InputError("its error is too large to measure")
            diagnostics = self._diagnostics(predictions[0])
            exact = self._is_exact(np.concatenate(predictions))
        fingerprint = _fingerprint(predictions, metrics, exact)
        return Score(fingerprint, exact, metrics[0], metrics[1], diagnostics)

    def _is_exact(self, predicted: Floats) -> bool:
        observed = np.concatenate([self._train.target, self._validation.target])
        misses = np.abs(observed - predicted)
        if np.mean(misses**2) > self.floor:
            return False
        # The largest rows set the floor, and would hide a missing term on the others.
        rounding = self.precision * np.abs(observed) + least_rounding(self._train.target)
        return bool(np.mean(np.where(misses, misses / rounding, 0) ** 2) <= _ROUNDING_MARGIN**2)

    def _diagnostics(self, predicted: Floats) -> dict[str, Any]:
        observed = self._train.target
        residuals = observed - predicted
        misses = np.abs(residuals)
        relative = misses / np.maximum(np.abs(observed), np.finfo(float).tiny ** 0.25)
        count = min(_WORST_ROWS, len(misses))
        worst = sorted(np.argpartition(-misses, count - 1)[:count], key=lambda row: -misses[row])
        pearson, spearman = self._with_inputs(residuals)
        strongest = np.where(np.abs(pearson) >= np.abs(spearman), pearson, spearman)
        order = np.argsort(-np.abs(strongest), kind="stable")[:_CORRELATED_COLUMNS]
        return {
            "median_residual": float(np.median(residuals)),
            "absolute_error_95_and_max": np.percentile(misses, [95, 100]).tolist(),
            "relative_error_95_and_max": np.percentile(relative, [95, 100]).tolist(),
            "worst_rows": [
                {name: values[row] for name, values in self.training.items()}
                | {"(predicted)": predicted[row]}
                for row in worst
            ],
            "residual_correlations": {self.inputs[index]: strongest[index] for index in order},
        }


def _fingerprint(predictions: list[Floats], metrics: list[dict[str, Any]], exact: bool) -> str:
    """The errors and `exact` tell apart formulas that differ only in later rows or digits."""
    values = np.concatenate([predicted[:_FINGERPRINT_ROWS] for predicted in predictions])
    mantissas, exponents = np.frexp(values)
    rounded = np.ldexp(np.round(np.ldexp(mantissas, _FINGERPRINT_BITS)), exponents) + 0.0
    errors = [f"{max(1 - (split['r2'] or 0), 1e-12):.4e}" for split in metrics]
    return hashlib.sha256(rounded.tobytes() + str([errors, exact]).encode()).hexdigest()
