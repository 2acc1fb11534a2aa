"""Each result's picture, drawn when it is first asked for."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from mathstation.verifiers import KINDS
from mathstation.web.addresses import Missing
from mathstation.web.figures import kind_of

_SECONDS, _KEPT = 120, 200


def exists_for(track: str) -> bool:
    kind = kind_of(track)
    return kind in KINDS and bool(find_spec(f"mathstation.problems.{kind.replace('-', '_')}.plot"))


class Easel:
    """Draws one picture at a time, in another process, which gives way to pages and to the run."""

    def __init__(self, load: Callable[[str], bytes]) -> None:
        self._load, self._turn = load, threading.Lock()
        self.picture = lru_cache(_KEPT)(self._draw)

    def _draw(self, sha256: str) -> bytes:
        with self._turn, tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "certificate.json"), Path(folder, "plot.png")
            source.write_bytes(self._load(sha256))
            words = ["nice", "-n", "5", *command("plot", str(source), "-o", str(target))]
            try:
                subprocess.run(words, capture_output=True, timeout=_SECONDS, check=True)
            except subprocess.SubprocessError:
                raise Missing from None
            return target.read_bytes()


def command(*words: str) -> list[str]:
    """Our own command. With -P, a file in the working directory cannot stand in for a module."""
    return [sys.executable, "-P", "-m", "mathstation", *words]
