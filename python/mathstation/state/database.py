"""The database of a Station's run."""

from __future__ import annotations

import os
from importlib import resources
from itertools import count, takewhile
from pathlib import Path

from mathstation.runtime import database
from mathstation.runtime.database import Row
from mathstation.state import RunError

__all__ = ["Database", "Row", "member_directory", "members"]


class Database(database.Database):
    FILE_NAME, FORMAT, ERROR = "station.db", 2, RunError
    SCHEMA = (resources.files(__package__) / "schema.sql").read_text("utf-8")
    IMMUTABLE = ("papers", "results", "citations", "blobs")

    def __init__(self, directory: Path, *, create: bool = False) -> None:
        if several := members(directory):
            raise RunError(
                f"{directory} holds {len(several)} Stations; name one, such as {several[0]}"
            )
        super().__init__(directory, create=create)


def member_directory(fleet: Path, number: int) -> Path:
    return fleet / f"station-{number}"


def members(directory: Path) -> list[Path]:
    """The independent Stations in a directory, unless it holds a run of its own."""
    if os.path.exists(directory / Database.FILE_NAME):
        return []
    folders = (member_directory(directory, number) for number in count(1))
    return list(takewhile(lambda folder: os.path.exists(folder / Database.FILE_NAME), folders))
