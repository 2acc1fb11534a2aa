"""`mathstation status`."""

from __future__ import annotations

import argparse

from mathstation.cli.station_view import print_status
from mathstation.station import Station


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> int:
    with Station.open(options.directory) as station:
        print_status(station.status(), as_json=options.json, whole=True)
    return 0
