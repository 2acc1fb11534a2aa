"""`mathstation plot`."""

from __future__ import annotations

import argparse
import sys

from mathstation.cli import arguments
from mathstation.cli.progress import progress_bar
from mathstation.problems.claims import Unproved


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a certificate, which must be valid")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=".png, .svg or .pdf")
    arguments.add_threads(parser)


def run(options: argparse.Namespace) -> int:
    from mathstation.problems.plotting import plot

    try:
        with progress_bar(options.file) as progress:
            plot(options.file, options.output, threads=options.threads, progress=progress)
    except Unproved as error:
        print(f"mathstation: {options.file}: {error}; nothing was drawn", file=sys.stderr)
        return error.exit_code
    print(f"wrote {options.output}")
    return 0
