"""`mathstation.Station`."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from mathstation.agents.session import Services
from mathstation.problems.tasks.task import spelled
from mathstation.runtime import Paused
from mathstation.runtime.models import Model, ModelSettings
from mathstation.runtime.settings import merged
from mathstation.state import RunError, gate
from mathstation.state.archive import Archive
from mathstation.state.database import Database
from mathstation.state.settings import Settings, in_full
from mathstation.state.world import World
from mathstation.station import configuration, founding
from mathstation.station.clock import Clock
from mathstation.station.status import Status, status_of

ModelChoice = str | Mapping[str, Any] | ModelSettings | Model
_ROLES = ("coder", "reviewer", "surveyor")
_FIXED = ("seed", "population", "statement")
_SECONDS_BETWEEN_REPORTS = 0.25


class Station:
    """A community of agents at work on one problem, kept in one directory.

    `problem` is a kind, a table, a Python file with a checker, or a TOML file. `models` holds
    litellm names, tables of settings, or objects with the `Model` protocol; with none, the agents
    are built-in searchers. Any other keyword is a setting, such as `life={"lifespan": 100}`.
    `budget` may be a number of dollars. If the directory holds this same run, it is continued.
    """

    def __init__(
        self,
        problem: str | os.PathLike[str],
        parameters: Mapping[str, Any] | None = None,
        *,
        directory: str | os.PathLike[str],
        models: Sequence[ModelChoice] | None = None,
        **settings: Any,
    ) -> None:
        self._models: dict[str, Model] = {}
        changes = self._changes({**settings, "models": models})
        given = described(os.fspath(problem), parameters or {}, changes)
        self.settings = Settings.read(given)
        self._task = founding.new_task(self.settings)
        founding.require_means(self.settings, self._task)
        resources = founding.read_resources(self.settings)
        self._db = Database(Path(directory), create=True)
        with self._db.exclusive():
            if self._db.exists:
                self._continue_with(given)
            else:
                founding.found(self._db, self.settings, self._task, resources)

    @classmethod
    def open(cls, directory: str | os.PathLike[str], **settings: Any) -> Self:
        """An existing run. New settings, such as a larger `budget`, are kept once it runs."""
        station = cls.__new__(cls)
        station._db, station._models = Database(Path(directory)), {}
        station._load()
        station._change(station._changes(settings))
        return station

    def _changes(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        def plain(model: ModelChoice) -> object:
            if isinstance(model, Model):
                if self._models.setdefault(model.name, model) is not model:
                    raise RunError(f"two different models have the name {model.name!r}")
                return model.name
            return model

        changes = in_full({name: value for name, value in settings.items() if value is not None})
        if "models" in changes:
            changes["models"] = list(map(plain, changes["models"]))
        return changes | {role: plain(changes[role]) for role in _ROLES if role in changes}

    def _load(self) -> None:
        self.settings = Settings.read(self._db.get("settings"))
        self._task = founding.stored_task(self._db, self.settings)

    def _continue_with(self, given: Mapping[str, Any]) -> None:
        asked = self._task
        self._load()
        if (str(asked.main), asked.checker) != (str(self._task.main), self._task.checker):
            raise RunError(
                f"{self.directory} holds a run on {self._task.main}, checked by "
                f"{self._task.checker}; resume that, or name another directory"
            )
        self._change({k: v for k, v in given.items() if k not in ("problem", "parameters")})

    def _change(self, changes: Mapping[str, Any]) -> None:
        old, new = self.settings, self.settings.changed(changes)
        fixed = [*_FIXED, "problem", "parameters", "related"]
        # As they are stored, where a Fraction is text.
        before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
        differences = [name for name in fixed if before[name] != after[name]]
        if [model.name for model in old.models] != [model.name for model in new.models]:
            differences.append("models")
        names = [[Path(path).name for path in each.research.resources] for each in (old, new)]
        if names[0] != names[1]:
            differences.append("research.resources")
        if differences:
            raise RunError(f"the run in {self.directory} cannot change its {differences[0]}")
        self.settings = new

    @property
    def directory(self) -> Path:
        return self._db.directory

    @property
    def archive(self) -> Archive:
        return Archive(self._db, str(self._task.main))

    def _world(self) -> World:
        return World(self._db, self.settings, self._task)

    def status(self) -> Status:
        with self._db.transaction(write=False):
            return status_of(self._world())

    def audit(self) -> gate.Audit:
        """Verifies the whole archive again."""
        return gate.audit(self._db, self._task)

    def run(
        self,
        ticks: int | None = None,
        *,
        progress: Callable[[Status], object] | None = None,
        log: Callable[[str], object] | None = None,
    ) -> Status:
        """Plays until tick `ticks`, or until the run must pause: then `paused` says why.

        `progress` gets the status a few times a second, and `log` a line for each event.
        Ctrl-C, like any exception, loses only what had not yet been recorded.
        """
        if ticks is not None:
            self._change({"ticks": ticks})
        try:
            with self._db.exclusive():
                self._keep(settings=self.settings.model_dump(mode="json"), paused=None)
                try:
                    self._play(progress, log or (lambda line: None))
                except Paused as cause:
                    self._keep(paused=str(cause))
        except (OSError, sqlite3.OperationalError) as error:
            raise RunError(f"the run in {self.directory} stopped: {error}") from error
        return self.status()

    def _keep(self, **facts: object) -> None:
        with self._db.transaction():
            for key, value in facts.items():
                self._db.set(key, value)

    def _play(
        self, progress: Callable[[Status], object] | None, log: Callable[[str], object]
    ) -> None:
        world, due = self._world(), 0.0
        if world.tick <= self.settings.ticks:
            founding.require_means(self.settings, self._task)

        def report() -> None:
            nonlocal due
            if progress and time.monotonic() >= due:
                progress(status_of(world))
                due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

        services = Services(world, self._models, log)
        clock = Clock(world, services, report)
        logged = self._db.value("SELECT max(id) FROM events") or 0
        try:
            while world.tick <= self.settings.ticks:
                report()
                clock.play()
                for event in self._db.rows("SELECT * FROM events WHERE id > ?", logged):
                    logged = event["id"]
                    log(f"tick {event['tick']}: {event['text']}")
        finally:
            services.halt.set()
            services.abort.set()

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Station on {self._task.main} in {self.directory}>"


def described(
    problem: str, parameters: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings that a kind, a problem's file or a TOML file stands for, with changes."""
    is_toml = problem.lower().endswith(".toml")
    base = configuration.read(Path(problem)) if is_toml else {"problem": problem}
    texts = {
        k: spelled(v) if isinstance(v, list | tuple) else str(v) for k, v in parameters.items()
    }
    return merged(base, {**changes, "parameters": texts} if texts else changes)
