"""Solves a suite's problems, in this process or several at once through an executor.

A worker gets the training rows and nothing else. Its formula is judged here.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mathstation.runtime.executor import Executor
from srharness.benchmark.scoring import Record, attempt
from srharness.benchmark.suites import TARGET, Problem, Rows
from srharness.expression import Expression
from srharness.search import find_law

_Units = dict[str, list[float]] | None


@dataclass(frozen=True)
class Method:
    keywords: dict[str, Any]
    """For `find_law`, or for a `Harness` if there is a folder."""
    folder: Path | None = None
    """Where each problem's harness keeps what it has paid for."""

    def solve(self, rows: Rows, units: _Units) -> tuple[Expression, Record]:
        keywords = {"target_name": TARGET, "units": units, **self.keywords}
        if self.folder:
            from srharness.harness import Harness

            started = time.perf_counter()
            result = Harness(rows.columns, rows.target, directory=self.folder, **keywords).run()
            cost = {**(result.usage or {}), "stop": result.stop, "notes": result.notes}
        else:
            started = time.perf_counter()
            result, cost = find_law(rows.columns, rows.target, **keywords), {}
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        return result.law.expression, {"seconds": time.perf_counter() - started, **cost}


def records(
    problems: Sequence[Problem],
    method: Method,
    conditions: dict[str, Any],
    executor: Executor | None,
) -> Generator[Record]:
    """A record for each problem, as it is finished. This closes the executor."""
    if executor is None:
        yield from (_record(problem, method, conditions, Method.solve) for problem in problems)
        return
    at_once = max(1, min(executor.workers, len(problems)))
    threads = executor.threads_each(at_once, method.keywords.get("threads"))
    method = replace(method, keywords=method.keywords | {"threads": threads})
    solve = partial(executor.run, Method.solve, threads=threads)
    pool = ThreadPoolExecutor(at_once)
    try:
        futures = [pool.submit(_record, problem, method, conditions, solve) for problem in problems]
        yield from (future.result() for future in as_completed(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        executor.close()


def _record(
    problem: Problem,
    method: Method,
    conditions: dict[str, Any],
    solve: Callable[[Method, Rows, _Units], tuple[Expression, Record]],
) -> Record:
    if method.folder:
        digest = hashlib.sha256(problem.name.encode()).hexdigest()[:16]
        method = replace(method, folder=method.folder / digest)
    measured: Record = {}

    def solver(rows: Rows, units: _Units) -> Expression:
        formula, cost = solve(method, rows, units)
        measured.update(cost)
        return formula

    return attempt(problem, solver, **conditions) | measured
