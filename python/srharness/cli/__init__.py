"""The `srharness` command. Each subcommand is a module with `configure` and `run`."""

from __future__ import annotations

import argparse
import os
import sys
import time
from importlib import import_module

from mathstation import _core
from srharness.errors import InputError

_COMMANDS = {
    "fit": "find the formula behind a table",
    "resume": "continue a fit with a language model",
    "predict": "apply a saved formula to new rows",
    "bench": "run the search on a suite of known laws",
}


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="srharness", description="Symbolic regression.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {_core.__version__}")
    parser.set_defaults(started=time.monotonic())
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    try:
        for name, summary in _COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=f"{summary.capitalize()}."
            )
            if words[:1] == [name]:
                module = import_module(f"{__name__}.{name}")
                module.configure(command)
                command.set_defaults(run=module.run)
        options = parser.parse_args(words or ["--help"])
        code: int = options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("srharness: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print(f"srharness: {cause}", file=sys.stderr)
        return 2
    return code
