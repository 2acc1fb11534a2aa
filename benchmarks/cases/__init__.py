"""What `benchmarks.verify` times. Each module here has a generator `cases()`."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# Published certificates are not ours to ship. Without them, their cases are left out.
CORPUS = Path(os.environ.get("MATHSTATION_CORPUS", ROOT.parent / "shared" / "published"))

Baseline = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    data: Callable[[], bytes]
    """Makes a valid certificate."""
    baseline: Baseline
    """Checks the parsed certificate, and raises unless it is valid."""
    target: float = 2
    """The speed-up aimed at."""


def published(kind: str, folder: str, baseline: Baseline) -> Iterator[Case]:
    """A case for each valid certificate of this kind in a folder of the corpus."""
    if not CORPUS.is_dir():
        return
    for name, verdict in json.loads((CORPUS / "expected.json").read_bytes()).items():
        path = CORPUS / name
        in_folder = path.parent.name == folder and verdict == "valid"
        if in_folder and json.loads(path.read_bytes())["kind"] == kind:
            yield Case(path.stem, kind, path.read_bytes, baseline)
