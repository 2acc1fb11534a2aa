"""Scores one answer, and sums up many. A failure counts as wrong in every figure."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from mathstation.runtime import Cancelled, Paused
from srharness.benchmark.judge import judge
from srharness.benchmark.suites import Problem, Rows, Task
from srharness.expression import Expression
from srharness.names import symbols_for
from srharness.result import finite_or_none

Record = dict[str, Any]
# It sees the training rows and the units, and neither the problem's name nor its law.
Solver = Callable[[Rows, dict[str, list[float]] | None], Expression]

SPLITS = {"test": "", "ood_test": "ood_"}


def _errors(found: Expression, rows: Rows) -> tuple[float | None, float]:
    """NMSE, which is None if any prediction is not finite, and the share within 10%."""
    with np.errstate(all="ignore"):
        misses = found.evaluate(rows.columns) - rows.target
        nmse = finite_or_none(np.mean(misses**2) / rows.target.var())
        return nmse, float(np.mean(np.abs(misses) <= 0.1 * np.abs(rows.target)))


def _ranges(task: Task) -> dict[str, tuple[float, float]]:
    tables = [rows.columns for rows in task.splits.values()]
    return {
        name: (min(t[name].min() for t in tables), max(t[name].max() for t in tables))
        for name in tables[0]
    }


def attempt(problem: Problem, solve: Solver, *, seed: int, noise: float, anonymise: bool) -> Record:
    record: Record = {"name": problem.name, "verdict": "wrong", "formula": None, "seconds": None}
    try:
        task = problem.make(seed)
        names = list(task.splits["train"].columns)
        task = task.anonymised() if anonymise else task.renamed(symbols_for(names))
        task = task.with_noise(noise, seed) if noise else task
        splits = {
            prefix: task.splits[split] for split, prefix in SPLITS.items() if split in task.splits
        }
        for prefix in splits:
            record |= {f"{prefix}nmse": None, f"{prefix}accuracy": 0.0}
        started = time.perf_counter()
        found = solve(task.splits["train"], task.units)
        record |= {"seconds": time.perf_counter() - started, "formula": str(found)}
        for prefix, rows in splits.items():
            record[f"{prefix}nmse"], record[f"{prefix}accuracy"] = _errors(found, rows)
        record |= {"truth": str(task.truth), "verdict": judge(found, task.truth, _ranges(task))}
    except (Cancelled, Paused):
        raise  # The problem is not at fault.
    except Exception as error:
        record["error"] = f"{type(error).__name__}: {error}"
    return record


def summarise(records: list[Record]) -> Record:
    def median(records: list[Record], key: str) -> float | None:
        values = (math.inf if record.get(key) is None else record[key] for record in records)
        return finite_or_none(statistics.median(values))

    verdicts = [record["verdict"] for record in records]
    summary: Record = {
        "problems": len(records),
        "exact": verdicts.count("exact"),
        "right_structure": len(records) - verdicts.count("wrong"),
        "failures": sum("error" in record for record in records),
        "median_seconds": median(records, "seconds"),
    }
    if steered := [record for record in records if "tokens" in record]:
        summary |= {
            key: statistics.fmean(r[key] for r in steered) for key in ("calls", "tokens", "usd")
        }
        summary["stopped_short"] = sum(record["stop"] == "failed" for record in steered)
    for prefix in SPLITS.values():
        # A problem that could not even be read counts against both splits.
        scored = [r for r in records if f"{prefix}nmse" in r or "nmse" not in r]
        if not prefix or any(f"{prefix}nmse" in record for record in scored):
            summary[f"{prefix}nmse"] = median(scored, f"{prefix}nmse")
            accuracies = (record.get(f"{prefix}accuracy", 0.0) for record in scored)
            summary[f"{prefix}accuracy"] = statistics.fmean(accuracies)
    return summary
