"""The SQLite file of a run: its format, its transactions and its lock."""

from __future__ import annotations

import fcntl
import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

from mathstation.state import RunError

FORMAT = 1
FILE_NAME = "station.db"
_IMMUTABLE = ("papers", "results", "citations", "blobs")

Row = sqlite3.Row


class Database:
    """One connection, shared by threads. A transaction keeps the others out until it ends."""

    def __init__(self, directory: Path, *, create: bool = False) -> None:
        self.directory, path = directory, directory / FILE_NAME
        self._turn = threading.RLock()
        try:
            if create:
                directory.mkdir(parents=True, exist_ok=True)
            elif not path.is_file():
                raise RunError(f"{directory} holds no run")
            self._sqlite = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
            self._sqlite.row_factory = Row
            self._sqlite.execute("PRAGMA foreign_keys = ON")
            # A commit survives its process. A power cut may undo the last few, but breaks nothing.
            self._sqlite.execute("PRAGMA synchronous = NORMAL")
            version = self.value("PRAGMA user_version")
            empty = not self.value("SELECT count(*) FROM sqlite_schema")
        except (OSError, sqlite3.Error) as error:
            raise RunError(f"cannot open {path}: {getattr(error, 'strerror', error)}") from None
        if empty and not create:
            raise RunError(f"{directory} holds no run")
        if not empty and version != FORMAT:
            raise RunError(f"{path} has format {version}, and this version reads format {FORMAT}")

    @property
    def exists(self) -> bool:
        return bool(self.value("PRAGMA user_version"))

    @contextmanager
    def creation(self) -> Iterator[None]:
        """Makes the tables, in one transaction with whatever the caller puts in them."""
        self._sqlite.execute("PRAGMA journal_mode = WAL")
        schema = (resources.files(__package__) / "schema.sql").read_text("utf-8")
        with self.transaction():
            for statement in schema.split(";\n"):
                self.execute(statement)
            for table in _IMMUTABLE:
                for change in ("UPDATE", "DELETE"):
                    self.execute(
                        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
                        "BEGIN SELECT RAISE(ABORT, 'the archive is immutable'); END"
                    )
            self.execute(f"PRAGMA user_version = {FORMAT}")
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other writers out. The system lifts the lock when its process ends."""
        with (self.directory / "station.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise RunError(f"{self.directory} is in use by another process") from None
            yield

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        with self._turn:
            try:
                self._sqlite.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self._sqlite.commit()
            finally:
                self._sqlite.rollback()

    def close(self) -> None:
        with self._turn:
            self._sqlite.close()

    def rows(self, query: str, *values: object) -> list[Row]:
        with self._turn:
            try:
                return self._sqlite.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
                    raise
                raise RunError(f"{self.directory / FILE_NAME} is damaged: {error}") from None

    def row(self, query: str, *values: object) -> Row | None:
        return next(iter(self.rows(query, *values)), None)

    def value(self, query: str, *values: object) -> Any:
        row = self.row(query, *values)
        return None if row is None else row[0]

    def execute(self, query: str, *values: object) -> int:
        """Returns the id of the row inserted, if any."""
        with self._turn:
            return self._sqlite.execute(query, values).lastrowid or 0

    def insert(self, table: str, **columns: object) -> int:
        marks = ", ".join("?" * len(columns))
        query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
        return self.execute(query, *columns.values())

    def update(self, table: str, id: int, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE {table} SET {changes} WHERE id = ?", *columns.values(), id)

    def get(self, key: str) -> Any:
        """A fact about the whole run, or None."""
        return json.loads(self.value("SELECT value FROM run WHERE key = ?", key) or "null")

    def set(self, key: str, value: object) -> None:
        self.execute("INSERT OR REPLACE INTO run VALUES (?, ?)", key, json.dumps(value))

    def store(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", sha256, content)
        return sha256

    def load(self, sha256: str) -> bytes:
        content = self.value("SELECT CAST(content AS BLOB) FROM blobs WHERE sha256 = ?", sha256)
        if content is None or hashlib.sha256(content).hexdigest() != sha256:
            raise RunError(f"the stored file {sha256[:16]} is missing or has been altered")
        return bytes(content)
