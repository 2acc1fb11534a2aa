"""The dashboard of a directory that `srharness fit` wrote, with a model or without."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from starlette.routing import Route

from mathstation.runtime import journal
from mathstation.state import RunError
from mathstation.web.addresses import Address, Missing
from mathstation.web.pages import laws
from mathstation.web.reader import ReadOnly
from mathstation.web.rendering import Site
from srharness.cli.arguments import RESULT_FILE
from srharness.dataset import Dataset
from srharness.errors import InputError
from srharness.laboratory import Laboratory
from srharness.result import Result
from srharness.settings import Settings
from srharness.state.store import Store

_MENU = {"Regression": {"index": "Law and front", "trajectories": "Trajectories"}}


class _Store(ReadOnly, Store):
    pass


@dataclass(frozen=True)
class _Stored:
    """A harness's run. Opening it as a `Harness` would take its lock."""

    lab: Laboratory
    store: _Store

    @classmethod
    def open(cls, directory: Path) -> _Stored:
        store = _Store(directory)
        table = store.get("table")
        cells = np.frombuffer(store.load(table["sha256"]), "<f8")
        *inputs, target, held_out = cells.reshape(len(table["inputs"]) + 2, -1)
        columns = dict(zip(table["inputs"], inputs, strict=True))
        data = Dataset(columns, target, table["target"], None, held_out)
        return cls(Laboratory(data, store, Settings.read(store.get("settings")), ()), store)

    def result(self) -> Result:
        data, cost = self.lab.data, journal.spent(self.store)
        front, chosen = self.store.front(), self.lab.choice()
        calls = int(self.store.value("SELECT total(calls) FROM ledger"))
        return data.result(
            [data.law(each.formula, (), held_out_rmse=each.validation_mse**0.5) for each in front],
            chosen=front.index(chosen),
            status="exact" if self.lab.solved() else "ranked",
            usage={"calls": calls, "tokens": cost.tokens, "usd": cost.usd},
        )


class RegressionDashboard:
    def __init__(self, directory: Path, table: Path | None = None) -> None:
        self._saved, self.routes = directory / RESULT_FILE, list[Route]()
        self._result = lru_cache(1)(self._read)
        steered = (directory / Store.FILE_NAME).is_file()
        if not (steered or self._saved.is_file()):
            raise RunError(f"{directory} holds no run")
        if steered and table:
            raise RunError(f"{directory} keeps its own rows, and needs no --table")
        try:
            self._run = _Stored.open(directory) if steered else None
            result = self._result(self.pulse())
            given = _rows(table, result) if table else None
            self._data = self._run.lab.data if self._run else given
        except (InputError, OSError) as error:
            raise RunError(str(error)) from None
        self.site = Site(f"a law for {result.target}", _MENU)

    def pulse(self) -> str:
        saved = self._saved.stat().st_mtime_ns if self._saved.is_file() else 0
        return f"{saved} {self._run.store.version if self._run else 0}"

    def _read(self, pulse: str) -> Result:
        saved = Result.from_json(self._saved.read_bytes()) if self._saved.is_file() else None
        if self._run is None:
            if saved is None:
                raise RunError(f"{self._saved} is gone")
            return saved
        with self._run.store.transaction():
            now = self._run.result()
        # What was saved also has the constants' errors, but the run may have moved on since.
        fronts = [[law.formula for law in each.front] for each in (saved or now, now)]
        return saved if saved and fronts[0] == fronts[1] and saved.usage == now.usage else now

    def page(self, here: Address, words: str) -> str:
        result = self._result(self.pulse())
        if here.name == "trajectories" and not here.id:
            facts = laws.trajectories(self._run.store if self._run else None, here)
            return self.site.render(here, "trajectories", facts)
        if here != Address("index") and not (here.name == "law" and here.id and here.page == 1):
            raise Missing
        return self.site.render(here, "law", laws.law(result, self._data, here.id))


def _rows(path: Path, result: Result) -> Dataset:
    from srharness.tables import Table

    table = Table(path)
    columns = {name: table.numbers(name) for name in result.symbols.values()}
    return Dataset(columns, table.numbers(result.target), result.target, None, None)
