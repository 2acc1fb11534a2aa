"""The SQLite file of a run: its format, its transactions and its lock."""

from __future__ import annotations

import fcntl
import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import IO, Any, ClassVar

Row = sqlite3.Row
# A process that only looks at the lock holds it for a moment.
_LOCK_SECONDS = 0.5


def _locked(file: IO[str], manner: int) -> bool:
    try:
        fcntl.flock(file, manner | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Database:
    """One connection, shared by threads. A transaction keeps the others out until it ends."""

    FILE_NAME: ClassVar[str]
    FORMAT: ClassVar[int]
    SCHEMA: ClassVar[str]
    """The tables besides those that every run has."""
    IMMUTABLE: ClassVar[tuple[str, ...]] = ()
    ERROR: ClassVar[type[Exception]]

    def __init__(self, directory: Path | None, *, create: bool = False) -> None:
        """With no directory, it is kept in memory."""
        self._in_memory, self.directory = directory is None, directory or Path()
        path = Path(":memory:") if directory is None else directory / self.FILE_NAME
        self._turn = threading.RLock()
        try:
            if create:
                self.directory.mkdir(parents=True, exist_ok=True)
            elif not path.is_file():
                raise self.ERROR(f"{directory} holds no run")
            self._sqlite = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
            self._sqlite.row_factory = Row
            self._sqlite.execute("PRAGMA foreign_keys = ON")
            # Without it, the rows that REPLACE removes would pass no trigger.
            self._sqlite.execute("PRAGMA recursive_triggers = ON")
            # A commit survives its process. A power cut may undo the last few, but breaks nothing.
            self._sqlite.execute("PRAGMA synchronous = NORMAL")
            # Most pages are rewritten in every tick, so rarer checkpoints copy far fewer.
            self._sqlite.execute("PRAGMA wal_autocheckpoint = 8000")
            self._sqlite.execute("PRAGMA cache_size = -8000")
            version = self.value("PRAGMA user_version")
            empty = not self.value("SELECT count(*) FROM sqlite_schema")
        except (OSError, sqlite3.Error) as error:
            raise self.ERROR(f"cannot open {path}: {getattr(error, 'strerror', error)}") from None
        if empty and not create:
            raise self.ERROR(f"{directory} holds no run")
        if not empty and version != self.FORMAT:
            raise self.ERROR(
                f"{path} has format {version}, and this version reads format {self.FORMAT}"
            )

    @property
    def exists(self) -> bool:
        return bool(self.value("PRAGMA user_version"))

    @contextmanager
    def creation(self) -> Iterator[None]:
        """Makes the tables, in one transaction with whatever the caller puts in them."""
        self._sqlite.execute("PRAGMA journal_mode = WAL")
        schema = (resources.files(__package__) / "schema.sql").read_text("utf-8")
        with self.transaction():
            for statement in (schema + self.SCHEMA).split(";\n"):
                self.execute(statement)
            for table in self.IMMUTABLE:
                for change in ("UPDATE", "DELETE"):
                    self.execute(
                        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
                        "BEGIN SELECT RAISE(ABORT, 'this table is immutable'); END"
                    )
            self.execute(f"PRAGMA user_version = {self.FORMAT}")
            yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps other writers out. The system lifts the lock when its process ends."""
        if self._in_memory:
            yield
            return
        with self.exclusive_if_free(_LOCK_SECONDS) as held:
            if not held:
                raise self.ERROR(f"{self.directory} is in use by another process")
            yield

    @contextmanager
    def exclusive_if_free(self, seconds: float = 0) -> Iterator[bool]:
        deadline = time.monotonic() + seconds
        with self._lock_file.open("a") as lock:
            while not (held := _locked(lock, fcntl.LOCK_EX)) and time.monotonic() < deadline:
                time.sleep(0.02)
            yield held

    @property
    def _lock_file(self) -> Path:
        return (self.directory / self.FILE_NAME).with_suffix(".lock")

    @property
    def in_use(self) -> bool:
        if not self._lock_file.exists():
            return False
        with self._lock_file.open() as lock:
            return not _locked(lock, fcntl.LOCK_SH)

    def become(self, other: Database) -> None:
        """Replaces everything here by a copy of the other, in one transaction."""
        with self._turn, other._turn:
            other._sqlite.backup(self._sqlite)
            self._sqlite.execute("PRAGMA journal_mode = WAL")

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
                raise self.ERROR(f"{self.directory / self.FILE_NAME} is damaged: {error}") from None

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
            raise self.ERROR(f"the stored file {sha256[:16]} is missing or has been altered")
        return bytes(content)
