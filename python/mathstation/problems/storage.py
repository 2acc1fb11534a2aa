"""Writes a certificate or a plot, and names the file if that fails."""

from pathlib import Path

from mathstation.problems import ProblemError
from mathstation.runtime import files


def write_atomically(path: Path, content: bytes) -> None:
    try:
        files.write_atomically(path, content)
    except OSError as error:
        raise ProblemError(f"cannot write {path}: {error.strerror}") from error
