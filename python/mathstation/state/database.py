"""The database of a Station's run."""

from __future__ import annotations

from importlib import resources

from mathstation.runtime import database
from mathstation.runtime.database import Row
from mathstation.state import RunError

__all__ = ["Database", "Row"]


class Database(database.Database):
    FILE_NAME, FORMAT, ERROR = "station.db", 2, RunError
    SCHEMA = (resources.files(__package__) / "schema.sql").read_text("utf-8")
    IMMUTABLE = ("papers", "results", "citations", "blobs")
