"""Draws a law over its data, and its residuals."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from srharness.arrays import Floats
from srharness.errors import InputError
from srharness.result import Result

_MAX_POINTS = 5000
_MAX_RESIDUAL_PANELS = 5
_DATA, _LAW = "#2b6cb0", "#c53030"


def _scale(values: Floats) -> str:
    """Logarithmic where most points would otherwise crowd into a corner."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    return "log" if low > 0 and high > 20 * low and high > 6 * middle else "linear"


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)
    axes.grid(alpha=0.25)
    axes.tick_params(which="minor", labelbottom=False, labelleft=False)


def _scatter(axes: Axes, x: Floats, y: Floats, errors: Floats | None) -> None:
    is_sparse = len(x) <= 300
    style: dict[str, Any] = {
        "markersize": 5 if is_sparse else 2,
        "alpha": 0.9 if is_sparse else 0.4,
    }
    axes.errorbar(x, y, errors if is_sparse else None, fmt="o", color=_DATA, linewidth=1, **style)
    axes.set_xscale(_scale(x))


def plot(
    result: Result,
    columns: Mapping[str, Floats],
    target: Floats,
    path: Path,
    uncertainties: Floats | None = None,
) -> None:
    """The fit, then the residuals against the prediction or each input in use."""
    shown = np.random.default_rng(0).permutation(len(target))[:_MAX_POINTS]
    columns, target = {name: values[shown] for name, values in columns.items()}, target[shown]
    errors = None if uncertainties is None else uncertainties[shown]
    predicted, fitted = result.predict(columns), f"predicted {result.target}"
    inputs = result.inputs or list(columns)[:1]
    against = [(name, columns[name]) for name in inputs]
    if len(inputs) > 1:
        against = [(fitted, predicted), *against][:_MAX_RESIDUAL_PANELS]
    across = min(1 + len(against), 2 if len(against) == 3 else 3)
    down = -(-(1 + len(against)) // across)
    figure = Figure(figsize=(max(4.4 * across, 11), 3.8 * down + 0.5), layout="constrained")
    figure.suptitle(textwrap.fill(f"{result.target} = {result.formula}", 115), parse_math=False)

    axes, (name, x) = figure.add_subplot(down, across, 1), against[0]
    _scatter(axes, x, target, errors)
    grid = (np.geomspace if _scale(x) == "log" else np.linspace)(x.min(), x.max(), 600)
    axes.set_yscale(_scale(target))
    axes.set_ylim(axes.get_ylim())
    axes.plot(grid, grid if len(inputs) > 1 else result.predict({name: grid}), color=_LAW, zorder=3)
    _label(axes, name, result.target)

    is_relative = _scale(target) == "log"
    unit = target if is_relative else 1.0
    for place, (name, x) in enumerate(against, 2):
        axes = figure.add_subplot(down, across, place)
        _scatter(axes, x, (target - predicted) / unit, None if errors is None else errors / unit)
        axes.axhline(0, color=_LAW, zorder=3)
        _label(axes, name, "relative residual" if is_relative else "residual")
    try:
        figure.savefig(path, dpi=130)
    except ValueError as error:
        raise InputError(f"cannot write {path}: {error}") from None
