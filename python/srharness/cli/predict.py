"""`srharness predict`: prints a saved law's values as CSV, and flags extrapolation."""

from __future__ import annotations

import argparse
import csv
import sys
from pathlib import Path

from srharness.cli import arguments, outputs
from srharness.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "saved", type=Path, metavar="DIR", help="what fit --dir wrote, or a file from fit --json"
    )
    arguments.add_file(parser)


def run(options: argparse.Namespace) -> int:
    import numpy as np

    from srharness.result import Result
    from srharness.table_files import write_rows
    from srharness.tables import Table

    path = options.saved / arguments.RESULT_FILE if options.saved.is_dir() else options.saved
    try:
        result = Result.from_json(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    table = Table(options.file, options.sheet, options.decimal)
    columns = {name: table.numbers(name) for name in result.inputs}
    values = np.broadcast_to(result.predict(columns), table.rows)
    notes, extrapolated = list(table.notes), np.zeros(table.rows, bool)
    for name, outside in result.outside(columns).items():
        extrapolated |= outside
        if outside.any():
            low, high = result.ranges[name]
            notes.append(
                f"extrapolating on {outside.sum()} of {table.rows} rows: "
                f"{name!r} was fitted from {low:g} to {high:g}"
            )
    if undefined := np.sum(~np.isfinite(values)):
        notes.append(f"the formula is not finite on {undefined} of {table.rows} rows")
    for note in notes:
        outputs.log(f"note: {note}")
    csv.writer(sys.stdout, lineterminator="\n").writerow([*columns, result.target, "extrapolated"])
    sys.stdout.flush()
    write_rows([*columns.values(), values, extrapolated.astype(float)], sys.stdout.buffer)
    return 0
