"""`mathstation resume`."""

from __future__ import annotations

import argparse

from mathstation.cli import running
from mathstation.station import Station


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR")
    running.add_options(parser)


def run(options: argparse.Namespace) -> int:
    with Station.open(options.directory) as stored:
        moved = running.served_at(stored.settings, options.api_base)
    return running.play(
        Station.open(options.directory, **running.changes(options), **moved), options
    )
