"""Arguments that several subcommands share."""

from __future__ import annotations

import argparse

from mathstation.problems import ProblemError
from mathstation.runtime.command import add_threads as add_threads
from mathstation.runtime.command import positive_integer as positive_integer


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="KEY=VALUE",
        help="a parameter, such as dimension=11; may be repeated",
    )


def settings(options: argparse.Namespace) -> dict[str, str]:
    """The pairs given with `--set`."""
    pairs: dict[str, str] = {}
    for setting in options.settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ProblemError(f"--set {setting}: expected KEY=VALUE")
        if pairs.setdefault(key.lower(), value) != value:
            raise ProblemError(f"--set gives {key} two values")
    return pairs
