"""What a person sees of a search: its progress on stderr, and its result."""

from __future__ import annotations

import math
import shutil
import sys
import time
from collections.abc import Callable

from srharness.result import Constant, Law, Result, figure

_SECONDS_BETWEEN_LINES = 2.0
_STATUS = {
    "exact": "It fits to within the rounding of the numbers.",
    "close": "It fits to within the rounding, but with so few digits an approximation could too.",
    "noise": "What it leaves looks like noise.",
    "approximate": "No law was found: this approximation misses part of the pattern.",
    "none": "No law was found: no formula does better than a constant.",
    "ranked": "It is the best balance of error and size found. It may be only an approximation.",
    "given": "The formula is yours; only its constants were fitted.",
}
_STOPS = {
    "time": "The search used all its time.",
    "evaluations": "The search used all its evaluations.",
    "failed": "The search stopped short; this is the best so far.",
    "interrupted": "The search was interrupted; this is the best so far.",
}


class Progress:
    """A terminal gets one line that is rewritten and then cleared; a log gets new ones, seldom."""

    def __init__(self, target: str, started: float) -> None:
        self._target, self._started = target, started
        self._due, self._shown = time.monotonic() + 1, ""

    def __enter__(self) -> Callable[[str, int], None]:
        return self._show

    def __exit__(self, *_: object) -> None:
        if self._shown and sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def _show(self, formula: str, evaluations: int) -> None:
        now = time.monotonic()
        line = f"{now - self._started:5.1f} s  best so far: {self._target} = {formula}"
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\033[K{line[:width]}", end="", file=sys.stderr, flush=True)
        elif now >= self._due and formula != self._shown:
            print(line, file=sys.stderr, flush=True)
        else:
            return
        self._due, self._shown = now + _SECONDS_BETWEEN_LINES, formula


def _r2(value: float | None) -> str:
    """Enough decimals to show the distance from one, up to nine."""
    if value is None:
        return "-"
    decimals = min(max(4, 1 - math.floor(math.log10(max(1 - value, 1e-12)))), 9)
    return f"{value:z.{decimals}f}"


def _constant(constant: Constant) -> str:
    name = f"{constant.name} = " if constant.name else ""
    is_bounded = constant.error is not None and constant.error <= 1e3 * abs(constant.value)
    error = f"± {constant.error:.2g}" if is_bounded else "(the rows do not determine it)"
    return f"  {name}{constant.value:.15g} {error}"


def _quality(law: Law, rows: int) -> str:
    parts = [f"R² {_r2(law.r2)}", f"RMSE {figure(law.rmse)}"]
    if law.held_out_rmse is not None:
        parts.append(f"held-out RMSE {figure(law.held_out_rmse)}")
    if law.reduced_chi2 is not None:
        parts.append(f"reduced χ² {figure(law.reduced_chi2)}")
    return f"{', '.join(parts)}, on {rows:,} rows."


def _front(result: Result) -> list[str]:
    lines = [f"  {'size':>4}  {'R²':>11}  {'held-out RMSE':>13}  {'extra bits':>10}  formula"]
    for law in result.front:
        mark = "*" if law is result.law else " "
        bits = "-" if law.description_length is None else f"{law.description_length:z,.0f}"
        measures = f"{_r2(law.r2):>11}  {figure(law.held_out_rmse):>13}  {bits:>10}"
        lines.append(f"{mark} {law.complexity:>4}  {measures}  {law.formula}")
    return lines


def report(result: Result) -> str:
    law = result.law
    lines = [f"{result.target} = {law.formula}"]
    used = {symbol for other in result.front for symbol in other.expression.variables}
    lines += [
        f"  where {symbol} is {name!r}"
        for symbol, name in result.symbols.items()
        if symbol != name and symbol in used
    ]
    lines += ["", _STATUS[result.status], _quality(law, result.rows)]
    if law.constants_with_units == 0:
        lines.append("Its units agree.")
    elif law.constants_with_units:
        lines.append(f"Constants that must carry units: {law.constants_with_units}.")
    if result.stop in _STOPS:
        lines.append(_STOPS[result.stop])
    if result.usage:
        lines.append(
            "The model: {calls} calls, {tokens:,} tokens, ${usd:.3f}.".format(**result.usage)
        )
    if law.constants:
        lines += ["", "Fitted constants, with standard errors:", *map(_constant, law.constants)]
    if len(result.front) > 1:
        lines += ["", *_front(result)]
    return "\n".join(lines)
