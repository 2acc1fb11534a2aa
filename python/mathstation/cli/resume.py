"""`mathstation resume`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mathstation.cli import running
from mathstation.state.database import members
from mathstation.station import Station, fleet


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR")
    running.add_options(parser)


def run(options: argparse.Namespace) -> int:
    if several := members(directory := Path(options.directory)):
        changes = [fleet.share(_changes(member, options), len(several)) for member in several]
        return running.play_fleet(directory, changes, as_json=options.json)
    return running.play(Station.open(directory, **_changes(directory, options)), options)


def _changes(directory: Path, options: argparse.Namespace) -> dict[str, Any]:
    with Station.open(directory) as stored:
        return running.changes(options, stored.settings)
