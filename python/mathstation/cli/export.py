"""`mathstation export`."""

from __future__ import annotations

import argparse
import sys

from mathstation.cli.progress import progress_bar
from mathstation.runtime.command import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("directory", metavar="DIR")
    add("-o", "--output", required=True, metavar="FOLDER", help="new, or an earlier export")
    add("--private-memory", action="store_true", help="also publish the lineages' private threads")
    add("--mail", action="store_true", help="also publish the agents' mail")
    add("--problem", metavar="FILE.py", help="the run's own checker, to verify its results again")


def run(options: argparse.Namespace) -> int:
    from mathstation.web.exporting import export

    with progress_bar(printable(options.output)) as progress:
        done = export(
            options.directory,
            options.output,
            private_memory=options.private_memory,
            mail=options.mail,
            problem=options.problem,
            progress=progress,
        )
    for note in done.notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    print(printable(str(done)))
    return 0
