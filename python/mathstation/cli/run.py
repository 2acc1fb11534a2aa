"""`mathstation run`."""

from __future__ import annotations

import argparse

from mathstation.cli import arguments, running
from mathstation.problems import ProblemError
from mathstation.state.settings import Settings
from mathstation.station import Station, configuration, founding
from mathstation.station.api import described


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="KIND|FILE.py|TABLE.csv|CONFIG.toml")
    parser.add_argument("--dir", metavar="DIR", help="where the run is kept")
    arguments.add_settings(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="default: 0")
    parser.add_argument(
        "--model",
        action="append",
        dest="models",
        metavar="NAME",
        help="a litellm model; may be repeated. With none, the agents are built-in searchers",
    )
    running.add_options(parser)
    parser.add_argument(
        "--print-config", action="store_true", help="print every setting as TOML, and do not run"
    )


def run(options: argparse.Namespace) -> int:
    changes, parameters = running.changes(options), arguments.settings(options)
    changes |= {
        n: getattr(options, n) for n in ("seed", "models") if getattr(options, n) is not None
    }
    settings = Settings.read(described(options.problem, parameters, changes))
    changes |= running.served_at(settings, options.api_base)
    if options.print_config:
        founding.new_task(settings)
        print(configuration.written(settings.changed(changes)))
        return 0
    if options.dir is None:
        raise ProblemError("run needs --dir DIR, where the run is kept")
    return running.play(
        Station(options.problem, parameters, directory=options.dir, **changes), options
    )
