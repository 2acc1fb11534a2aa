"""Arguments that several subcommands share."""

from __future__ import annotations

import argparse

from mathstation.problems import ProblemError


def positive_integer(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=positive_integer, metavar="N", help="default: one per core"
    )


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
