"""The `mathstation` command. Each subcommand is a module with `configure` and `run`."""

from __future__ import annotations

import argparse
import os
import sys

from mathstation import _core
from mathstation.problems import ProblemError

# Only the subcommand in use is imported.
_COMMANDS = {
    "verify": ("verify", "decide certificates exactly"),
    "import": ("import_", "turn a bare object into a verified certificate"),
    "find": ("find", "construct or search for a verified certificate"),
    "plot": ("plot", "draw a certificate"),
    "problems": ("problems", "show the problems, their parameters and known records"),
    "run": ("run", "start a community of agents on a problem"),
    "resume": ("resume", "continue a run"),
    "status": ("status", "show how a run stands"),
    "audit": ("audit", "verify a run's whole archive again"),
    "schema": ("schema", "print the JSON Schema of certificates"),
}


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mathstation", description="Find mathematics, and prove what was found."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {_core.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    chosen = words[0] if words and words[0] in _COMMANDS else None
    for name in [chosen] if chosen else _COMMANDS:
        module_name, summary = _COMMANDS[name]
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            conflict_handler="resolve",
        )
        if chosen:
            module = __import__(f"{__name__}.{module_name}", fromlist=["run"])
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    try:
        options = _parser(words).parse_args(words or ["--help"])
        code: int = options.run(options)
        sys.stdout.flush()
    except ProblemError as error:
        print(f"mathstation: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("mathstation: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # Python flushes stdout again on exit, and would report the closed pipe there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return code
