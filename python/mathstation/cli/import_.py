"""`mathstation import`."""

from __future__ import annotations

import argparse
import json
import sys

from mathstation.cli import arguments
from mathstation.cli.progress import progress_bar
from mathstation.problems import records
from mathstation.problems.claims import Unproved
from mathstation.problems.importing import import_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", help="see `mathstation problems`")
    parser.add_argument("file", metavar="FILE", help="a table, a list, JSON, .npy or .npz")
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="the certificate")
    arguments.add_settings(parser)
    parser.add_argument("--force", action="store_true", help="replace even a better certificate")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    arguments.add_threads(parser)


def run(options: argparse.Namespace) -> int:
    try:
        with progress_bar(options.file) as progress:
            imported = import_file(
                options.kind,
                options.file,
                arguments.settings(options),
                output=options.output,
                force=options.force,
                threads=options.threads,
                progress=progress,
            )
    except Unproved as error:
        if options.json:
            print(json.dumps({"file": None, **error.verdict.as_dict()}))
        print(f"mathstation: {options.file}: {error}; nothing was written", file=sys.stderr)
        return error.exit_code
    verdict = imported.verdict
    if options.json:
        print(json.dumps({"file": options.output, **verdict.as_dict(), "notes": imported.notes}))
        return 0
    print(f"{options.output}: {verdict}")
    if comparison := records.compare(verdict):
        print(f"  {comparison.text}")
    for note in imported.notes:
        print(f"  note: {note}")
    return 0
