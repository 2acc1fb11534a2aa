"""The records of a benchmark run, on disk after each problem so that the run can resume."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from srharness.errors import InputError

FORMAT = 1


class Journal:
    """A line of settings, then a line for each problem done."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path, header = path, {"format": FORMAT, **settings}
        path.parent.mkdir(parents=True, exist_ok=True)
        written = path.read_bytes() if path.exists() else b""
        # A run that was killed may have left half a line.
        whole = written[: written.rfind(b"\n") + 1]
        try:
            lines = [dict(json.loads(line)) for line in whole.splitlines()]
            self.records: dict[str, dict[str, Any]] = {line["name"]: line for line in lines[1:]}
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path} is not the record of a benchmark run") from None
        if lines and lines[0] != header:
            key = next(key for key in header | lines[0] if header.get(key) != lines[0].get(key))
            raise InputError(f"{path} is of a run with another {key}: {lines[0].get(key)}")
        with path.open("ab") as file:
            file.truncate(len(whole))
        if not lines:
            self._append(header)

    def _append(self, line: dict[str, Any]) -> None:
        with self.path.open("a") as file:
            file.write(json.dumps(line) + "\n")

    def add(self, record: dict[str, Any]) -> None:
        self._append(record)
        self.records[record["name"]] = record
