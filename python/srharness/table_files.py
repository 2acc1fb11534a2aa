"""Reads CSV, TSV, xlsx and Parquet files into cells, and knows where each row was. Writes CSV."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from srharness.arrays import Floats
from srharness.errors import InputError

# A comma comes last, since it may be part of the numbers.
_DELIMITERS = "\t;|, "
_INSPECTED_ROWS = 200
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+−]?\d+)?")


@dataclass
class Cells:
    """Named Arrow arrays, of text unless the file stores numbers."""

    names: list[str]
    columns: list[Any]
    # The number by which the user's editor knows each row.
    places: NDArray[np.int64]
    place_word: str = "row"
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_number(row: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell.strip()) for cell in row)


def _header(rows: list[list[str]], word: str) -> tuple[list[str], int, list[str]]:
    """The names, the index of the first row of data, and notes on what came before."""
    widths = Counter(_filled(row) for row in rows if _has_number(row))
    usual = max(widths, key=lambda width: (widths[width], width), default=1)

    def is_wide(row: list[str]) -> bool:
        # The header of an exported index is empty.
        return _filled(row) >= usual or (_filled(row[1:]) >= max(usual - 1, 2))

    start = next((i for i, row in enumerate(rows) if is_wide(row) and row[0][:1] != "#"), None)
    if start is None:
        raise InputError("the file is empty")
    notes = []
    if all(_NUMBER.fullmatch(cell.strip()) for cell in rows[start] if cell.strip()):
        above = rows[start - 1] if start else []
        if len(above) != len(rows[start]) or _filled(above) < 2:
            names = [f"x{index}" for index in range(1, len(rows[start]))] + ["y"]
            if any(map(_filled, rows[:start])):
                notes.append(f"the {word}s before {word} {start + 1} were taken for a title")
            return names, start, [*notes, f"there is no header: columns are {', '.join(names)}"]
        start -= 1
    if any(map(_filled, rows[:start])):
        notes.append(f"the {word}s before the header, {word} {start + 1}, were taken for a title")
    names = [" ".join(cell.split()) for cell in rows[start]]
    return [names[0].removeprefix("# "), *names[1:]], start + 1, notes


def _head(text: str, delimiter: str) -> list[list[str]]:
    lines = io.StringIO(text[:1_000_000])
    return list(islice(csv.reader(lines, delimiter=delimiter), _INSPECTED_ROWS))


def _delimiter(text: str) -> str:
    """The first that splits most lines that hold a digit, and a comma if none does."""
    for delimiter in _DELIMITERS:
        rows = [row for row in _head(text, delimiter) if re.search(r"\d", "".join(row))]
        if 2 * sum(len(row) > 1 and _has_number(row) for row in rows) >= max(len(rows), 1):
            return delimiter
    return ","


def _read_text(path: Path) -> Cells:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8: save the file as CSV UTF-8") from None
    delimiter = _delimiter(text)
    if delimiter == " ":
        text = re.sub(r"(?m)^# *|^ +| +$| +(?= )", "", text)
    head = _head(text, delimiter)
    names, first, notes = _header(head, "line")
    # Lines may end in delimiters that the header lacks, or the other way round.
    widths = Counter(len(row) for row in head[first:] if _filled(row))
    width = max(widths, key=widths.__getitem__, default=len(names))
    if not any(names[width:]) and not any(_filled(row[len(names) :]) for row in head[first:]):
        names = (names + [""] * width)[:width]
    skipped, faults = [], []

    def on_wrong_width(row: Any) -> str:
        if not row.text.strip(f"{delimiter} \t") or row.text.startswith("#"):
            skipped.append(row.number - first - 1)
            return "skip"
        faults.append(f"line {row.number} has {row.actual_columns} cells, not {len(names)}")
        return "error"

    keys = [str(index) for index in range(len(names))]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader((text if text.endswith("\n") else f"{text}\n").encode()),
            arrow_csv.ReadOptions(
                use_threads=False, skip_rows_after_names=first, column_names=keys
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                ignore_empty_lines=False,
                newlines_in_values=True,
                invalid_row_handler=on_wrong_width,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        raise InputError(faults[0] if faults else str(error)) from None
    places = np.delete(np.arange(len(table) + len(skipped)), skipped) + first + 1
    return Cells(names, table.columns, places, "line", delimiter, notes)


def _read_workbook(path: Path, sheet: str | None) -> Cells:
    import openpyxl

    try:
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            titles = [page.title for page in book.worksheets]
            if sheet is not None and sheet not in titles:
                raise InputError(f"there is no sheet {sheet!r}, only {', '.join(titles)}")
            page = book[sheet or titles[0]]
            page.reset_dimensions()
            rows = [["" if cell is None else str(cell) for cell in row] for row in page.values]
    except (InputError, OSError):
        raise
    except Exception as error:
        raise InputError(f"not a workbook that can be read: {error}") from None
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    names, first, notes = _header(rows[:_INSPECTED_ROWS], "row")
    if sheet is None and len(titles) > 1:
        notes.append(f"only the first sheet, {titles[0]!r}, was read; --sheet names another")
    columns = [
        pa.chunked_array([[row[index] for row in rows[first:]]], pa.string())
        for index in range(width)
    ]
    return Cells(names, columns, np.arange(first, len(rows)) + 1, notes=notes)


def _read_parquet(path: Path) -> Cells:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(path).read()
    except pa.ArrowException as error:
        raise InputError(f"not a Parquet file that can be read: {error}") from None
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    return Cells(names, table.columns, np.arange(len(table)) + 1)


def read_cells(path: Path, sheet: str | None = None) -> Cells:
    """The file's suffix says what it is. Rows with nothing in them are left out."""
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    if suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{suffix} files are not read: save it as .xlsx or CSV")
    try:
        cells = _read_workbook(path, sheet) if suffix in (".xlsx", ".xlsm") else _read_text(path)
    except csv.Error as error:
        raise InputError(f"not a table: {error}") from None
    trimmed = [pc.utf8_trim_whitespace(column) for column in cells.columns]
    filled = np.any([as_vector(pc.binary_length(c).cast(pa.float64())) for c in trimmed], axis=0)
    cells.columns = trimmed if filled.all() else [column.filter(filled) for column in trimmed]
    cells.places = cells.places[filled]
    return cells


def write_rows(columns: list[Floats], file: BinaryIO) -> None:
    """As CSV with no header, each number in the fewest digits that name it."""
    buffers = (pa.py_buffer(np.ascontiguousarray(column)) for column in columns)
    arrays = [pa.Array.from_buffers(pa.float64(), len(columns[0]), [None, b]) for b in buffers]
    table = pa.Table.from_arrays(arrays, [str(index) for index in range(len(arrays))])
    arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=False))


def as_vector(column: Any) -> Floats:
    """A column of doubles. Arrow's own conversion imports pandas, which takes a quarter second."""
    if column.null_count:
        return np.asarray(column)
    return np.concatenate([np.empty(0), *map(np.from_dlpack, column.chunks)])
