"""What `run` and `resume` share: their options, and playing a Station in a terminal."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from mathstation.cli.report import printable
from mathstation.cli.station_view import live_view, print_status
from mathstation.problems import ProblemError
from mathstation.state.settings import SEARCHER, Settings
from mathstation.station import Station

PAUSED = 3


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ticks", type=int, metavar="N", help="the tick to stop at; at first 200")
    parser.add_argument("--api-base", metavar="URL", help="the endpoint that serves the models")
    parser.add_argument(
        "--budget", type=float, metavar="USD", help="for the whole run; at first 20"
    )
    parser.add_argument("--tokens", type=int, metavar="N", help="likewise; at first 20,000,000")
    parser.add_argument(
        "--unconfined",
        action="store_true",
        default=None,
        help="run the code that models write with no sandbox",
    )
    parser.add_argument("--json", action="store_true", help="print the final status as JSON")
    parser.epilog = f"Exits with 0 at the last tick, and with {PAUSED} if the run had to pause."


def changes(options: argparse.Namespace) -> dict[str, Any]:
    caps = {"usd": options.budget, "tokens": options.tokens}
    given = {
        "ticks": options.ticks,
        "unconfined": options.unconfined,
        "budget": {name: cap for name, cap in caps.items() if cap is not None} or None,
    }
    return {name: value for name, value in given.items() if value is not None}


def served_at(settings: Settings, address: str | None) -> Mapping[str, Any]:
    """The changes that send every model's calls to one endpoint."""
    if address is None:
        return {}
    values = settings.model_dump()
    roles = {role: values[role] for role in ("coder", "reviewer", "surveyor") if values[role]}
    if not any(model["name"] != SEARCHER for model in [*values["models"], *roles.values()]):
        raise ProblemError("--api-base needs a model; name one with --model")
    moved = {role: {**model, "api_base": address} for role, model in roles.items()}
    return {"models": [{**model, "api_base": address} for model in values["models"]], **moved}


def play(station: Station, options: argparse.Namespace) -> int:
    resume = printable(shlex.join(["mathstation", "resume", str(station.directory)]))
    with station:
        if (tick := station.status().tick) >= station.settings.ticks:
            print(f"The run is at tick {tick} already; --ticks sets a later one.", file=sys.stderr)
        try:
            with live_view(station.settings.ticks) as (progress, log):
                status = station.run(progress=progress, log=log)
        except KeyboardInterrupt:
            print_status(station.status(), as_json=options.json)
            print(f"To go on: {resume}", file=sys.stderr)
            raise
    print_status(status, as_json=options.json)
    if status.paused:
        print(printable(f"mathstation: paused: {status.paused}"), file=sys.stderr)
        print(f"To go on: {resume}", file=sys.stderr)
    return PAUSED if status.paused else 0
