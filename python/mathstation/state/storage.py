"""The files that experiments keep: a lineage's own, the shared ones, and the task's."""

from __future__ import annotations

from collections.abc import Mapping

from mathstation.state.database import Database
from mathstation.state.settings import Research

_LONGEST_PATH = 200


def areas(lineage: int, mature: bool) -> dict[str, str]:
    """The folders that an agent may see, each with its name in the database."""
    own = {"task": "task", "lineage": f"lineage {lineage}"}
    return own | {"shared": "shared"} if mature else own


def listing(db: Database, folders: Mapping[str, str]) -> dict[str, tuple[str, int]]:
    """Each file's hash and size, by its path."""
    query = "SELECT path, sha256, size FROM files WHERE area = ? ORDER BY path"
    return {
        f"{folder}/{path}": (sha256, size)
        for folder, area in folders.items()
        for path, sha256, size in db.rows(query, area)
    }


def write(db: Database, area: str, path: str, content: bytes, limits: Research) -> str | None:
    """Stores a file, or says why not. An empty file deletes the one of its name."""
    if not content:
        db.execute("DELETE FROM files WHERE area = ? AND path = ?", area, path)
        return None
    others = dict(map(tuple, db.rows("SELECT path, size FROM files WHERE area = ?", area)))
    others.pop(path, None)
    if not fits(path):
        return "its name is too long"
    if any(clash(path, other) for other in others):
        return "a file and a folder would have the same name"
    full = len(others) >= limits.storage_files
    if full or sum(others.values()) + len(content) > limits.storage_mb << 20:
        return f"the folder may hold {limits.storage_files} files and {limits.storage_mb} MB"
    query = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)"
    db.execute(query, area, path, db.store(content), len(content))
    return None


def fits(path: str) -> bool:
    return len(path.encode()) <= _LONGEST_PATH


def clash(one: str, other: str) -> bool:
    """Whether one of two paths is a folder of the other."""
    return one.startswith(f"{other}/") or other.startswith(f"{one}/")
