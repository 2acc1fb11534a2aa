"""Problems with a known law: from our suite files, or from LLM-SRBench's own files."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from srharness.arrays import Floats
from srharness.errors import InputError
from srharness.expression import Expression

TRAINING_ROWS, TEST_ROWS = 4000, 1000
# LSR-Synth lays each problem along one grid, whose end is the out-of-domain test.
_GRID, _GRID_TEST, _GRID_OUT = 5000, 500, 500
_NAME = r"(?<![\w.])[^\W\d]\w*"


@dataclass(frozen=True)
class Rows:
    columns: dict[str, Floats]
    target: Floats

    def __getitem__(self, rows: Any) -> Rows:
        return Rows(
            {name: values[rows] for name, values in self.columns.items()}, self.target[rows]
        )


@dataclass(frozen=True)
class Task:
    """A law and its rows, by split: `train`, `test` and perhaps `ood_test`."""

    truth: Expression
    splits: dict[str, Rows]
    units: dict[str, list[float]] | None = None

    def renamed(self, names: list[str]) -> Task:
        new = dict(zip(self.splits["train"].columns, names, strict=True))
        text = re.sub(_NAME + r"(?![\w(])", lambda name: new.get(name[0], name[0]), str(self.truth))
        splits = {
            split: Rows(dict(zip(names, rows.columns.values(), strict=True)), rows.target)
            for split, rows in self.splits.items()
        }
        units = self.units and {new.get(name, name): unit for name, unit in self.units.items()}
        return Task(Expression(text), splits, units)

    def anonymised(self) -> Task:
        count = len(self.splits["train"].columns)
        return replace(self.renamed([f"x{index + 1}" for index in range(count)]), units=None)

    def with_noise(self, fraction: float, seed: int) -> Task:
        """Gaussian noise on the training target, as a fraction of its root mean square."""
        train = self.splits["train"]
        deviation = fraction * np.sqrt(np.mean(train.target**2))
        noise = np.random.default_rng([seed, 1]).normal(0, deviation, len(train.target))
        return replace(
            self, splits=self.splits | {"train": replace(train, target=train.target + noise)}
        )


@dataclass(frozen=True)
class Problem:
    """`make` takes a seed. Its task is made only when needed."""

    name: str
    make: Callable[[int], Task]


# Stands for the target among the units, where any name might be a column's.
TARGET = "the target"


class _Sample(BaseModel):
    uniform: tuple[float, float] | None = None
    grid: tuple[float, float] | None = None


class _Variable(BaseModel):
    name: str
    sample: _Sample
    units: list[float] | None = None


class _Ode(BaseModel):
    state: list[str]
    initial: list[float]


class _Entry(BaseModel):
    name: str
    expression: str
    variables: list[_Variable] = Field(min_length=1)
    units: list[float] | None = None
    shuffle: int = Field(0, ge=0, le=1000)
    ode: _Ode | None = None


def _drawn(entry: _Entry, truth: Expression, seed: int) -> dict[str, Rows]:
    rng, wanted = np.random.default_rng(seed), TRAINING_ROWS + TEST_ROWS
    names = [variable.name for variable in entry.variables]
    low, high = np.array([variable.sample.uniform for variable in entry.variables]).T
    kept = np.empty((0, len(names)))
    for _ in range(100):
        drawn = rng.uniform(low, high, (wanted, len(names)))
        defined = np.isfinite(truth.evaluate(dict(zip(names, drawn.T, strict=True))))
        kept = np.vstack([kept, drawn[defined]])
        if len(kept) >= wanted:
            columns = dict(zip(names, kept[:wanted].T, strict=True))
            rows = Rows(columns, truth.evaluate(columns))
            return {"train": rows[:TRAINING_ROWS], "test": rows[TRAINING_ROWS:]}
    raise InputError("the law is undefined on nearly all of its ranges")


def _along_grid(entry: _Entry, truth: Expression) -> dict[str, Rows]:
    known = {v.name: np.linspace(*v.sample.grid, _GRID) for v in entry.variables if v.sample.grid}
    if ode := entry.ode:
        from scipy.integrate import solve_ivp

        def slope(time: float, state: Floats) -> list[float]:
            row = dict(zip(["t", *ode.state], [time, *state], strict=True))
            return [*state[1:], truth.value(row[name] for name in truth.variables)]

        # The official rows were made with the solver's loose default tolerances.
        run = solve_ivp(slope, known["t"][[0, -1]], ode.initial, t_eval=known["t"])
        if not run.success:
            raise InputError(run.message)
        known.update(zip(ode.state, run.y, strict=True))
    rows = Rows({v.name: known[v.name] for v in entry.variables}, truth.evaluate(known))
    stream, order = random.Random(42), []
    for _ in range(entry.shuffle + 1):
        order = list(range(_GRID - _GRID_OUT))
        stream.shuffle(order)
    train, test = rows[order[_GRID_TEST:]], rows[order[:_GRID_TEST]]
    return {"train": train, "test": test, "ood_test": rows[-_GRID_OUT:]}


def _single(values: Floats) -> Floats:
    return values.astype(np.float32).astype(np.float64)


def _generate(entry: _Entry, seed: int) -> Task:
    truth = Expression(entry.expression, [variable.name for variable in entry.variables])
    is_drawn = all(variable.sample.uniform for variable in entry.variables)
    exact = _drawn(entry, truth, seed) if is_drawn else _along_grid(entry, truth)
    splits = {
        split: Rows({name: _single(x) for name, x in rows.columns.items()}, _single(rows.target))
        for split, rows in exact.items()
    }
    given = {variable.name: variable.units for variable in entry.variables} | {TARGET: entry.units}
    units = {name: unit for name, unit in given.items() if unit is not None}
    return Task(truth, splits, units if len(units) == len(given) else None)


def _repaired(text: str, train: Rows) -> Expression:
    """The official formulas write `P(t)` for `P`, and leave some constants unknown or garbled."""
    for name in train.columns:
        text = re.sub(rf"\b{re.escape(name)}\(t\)", name, text)
    text = re.sub(r"(?<![\w.])(\d+)\.?(\d*)_(\w+)", r"garbled_\1_\2_\3", text)
    unknown = set(Expression(text, train.columns).variables) - train.columns.keys()
    text = re.sub(
        _NAME, lambda name: f"param('{name[0]}')" if name[0] in unknown else name[0], text
    )
    truth = Expression(text, train.columns)
    return truth.fit(train.columns, train.target, restarts=300).expression if unknown else truth


def _read_official(arrays: Path, group: str, entry: dict[str, Any], seed: int) -> Task:
    import h5py

    names = entry["symbols"][1:]
    with h5py.File(arrays) as file:
        tables = {split: np.asarray(table, np.float64) for split, table in file[group].items()}
    splits = {
        split: Rows(dict(zip(names, table[:, 1:].T, strict=True)), table[:, 0])
        for split, table in tables.items()
    }
    return Task(_repaired(entry["expression"], splits["train"]), splits)


def _official(folder: Path) -> list[Problem]:
    import pyarrow.parquet

    arrays, lists = folder / "lsr_bench_data.hdf5", sorted(folder.glob("data/*.parquet"))
    if not (arrays.is_file() and lists):
        raise InputError(f"{folder} does not hold {arrays.name} and data/*.parquet")
    problems = []
    for path in lists:
        split = path.stem.partition("-")[0].replace("lsr_synth_", "lsr_synth/")
        try:
            table = pyarrow.parquet.read_table(path).select(["name", "symbols", "expression"])
        except (pyarrow.ArrowException, KeyError) as error:
            raise InputError(f"{path}: {error}") from None
        for entry in table.to_pylist():
            group = f"{split}/{entry['name']}"
            problems.append(Problem(group, partial(_read_official, arrays, group, entry)))
    return problems


def load_suite(path: Path) -> list[Problem]:
    """The problems of a JSON suite file, or of a folder in LLM-SRBench's layout."""
    if path.is_dir():
        return _official(path)
    try:
        entries = TypeAdapter(list[_Entry]).validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the top"
        raise InputError(f"{path} is not a suite: at {place}: {fault['msg']}") from None
    if len({entry.name for entry in entries}) < len(entries):
        raise InputError(f"{path} has two problems of one name")
    return [Problem(entry.name, partial(_generate, entry)) for entry in entries]
