"""`mathstation status`."""

from __future__ import annotations

import argparse
from pathlib import Path

from mathstation.cli.station_view import print_fleet, print_status
from mathstation.state.database import members
from mathstation.station import Station


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR")
    parser.add_argument("--json", action="store_true", help="print one JSON object a Station")


def run(options: argparse.Namespace) -> int:
    if members(directory := Path(options.directory)):
        print_fleet(directory, as_json=options.json)
        return 0
    with Station.open(options.directory) as station:
        print_status(station.status(), as_json=options.json, whole=True)
    return 0
