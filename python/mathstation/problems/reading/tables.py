"""Reads rows of numbers parted by commas, semicolons, tabs, bars or blanks."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from itertools import chain
from typing import Any

from mathstation.problems import ProblemError
from mathstation.problems.reading.content import Content, key
from mathstation.problems.reading.literals import entry_reader
from mathstation.problems.reading.numbers import Text, is_decimal, quoted

# None stands for any run of blanks, and a newline for one formula to a line.
_SEPARATORS = (";", "|", ",", "\t", None, "\n")
# What programs print for a missing value, and what a spreadsheet makes of 1/2.
_NO_VALUE = re.compile(r"(?i)[-+]?(?:nan|n/?a|inf|infinity|null|none|#\S+)|\d\d?-[a-z]{3}")
_NUMERIC_WORDS = re.compile(r"(?:\w{1,5}\.)?sqrt|true|false|(?<=[0-9.])[ed]", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_LABEL = re.compile(r"[\s,;|]*\"?([^\W\d][\w.]*)\"?(?:\s*([:=])|[\s,;|])[\s,;|]*")
_INNER_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_COMMA_NUMBER = re.compile(r"(?<![0-9.,])[0-9.]++,[0-9][0-9,.eE]*")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_HASH = r"#(?![A-Z/0]{3,9}[!?]|N/A)"  # A spreadsheet's #DIV/0! is no comment.
_COMMENT = re.compile(rf"^\s*\"?(?:%|{_HASH})|(?<![^\s\d,;])(?:{_HASH}|(?<!\d)//)")
_INDEX_NAMES = {"", "index", "idx", "id", "i", "j", "no", "nr", "row", "unnamed_0", "step"}

Line = tuple[int, str]


def read_table(text: str, decimal: str | None) -> Content:
    """`decimal` is "comma", "point", or None to go by what the file shows."""
    content = Content()
    lines, commented_header = _lines(text, content)
    entry = entry_reader()
    separator = _separator(lines, entry, decimal)
    split = _splitter(separator, quotes='"' in text)
    mark = _decimal_mark(lines, split, decimal, content) if "," in text else None

    def read(line: str) -> list[Any]:
        cells = split(line)
        if mark is not None:
            cells = [_INNER_COMMA.sub(mark, cell) for cell in cells]
        return list(map(entry, cells))

    rows = [read(line) for _, line in lines]
    header: list[str] = []
    if Text in set(map(type, chain.from_iterable(rows))):
        lines, rows, header = _without_text(lines, rows, read, split, content)
    if rows and not header and len(split(commented_header)) == len(rows[0]):
        header = split(commented_header)
    content.body, content.lines = rows or None, [number for number, _ in lines]
    content.header = [key(name) for name in header]
    if rows:
        _drop_numbering(content, rows)
    return content


def _lines(text: str, content: Content) -> tuple[list[Line], str]:
    """The lines that hold anything, and the comment just above them, which may be a header."""
    raw = text.split("\n")
    header = ""
    if "#" in text or "%" in text or "//" in text:
        leading = True
        for index, line in enumerate(raw):
            if ("#" in line or "%" in line or "//" in line) and (comment := _COMMENT.search(line)):
                raw[index] = line[: comment.start()]
                content.remarks.append(line[comment.end() :])
                header = content.remarks[-1] if leading else header
            leading = leading and not raw[index].strip()
    # Rules such as |---| and rows of empty cells count as blank.
    return [
        (number, line.rstrip(" \t,;|").removeprefix("|"))
        for number, line in enumerate(raw, 1)
        if line.strip(' \t,;|"-=_:+')
    ], header


def _is_wordless(line: str) -> bool:
    return not _LETTER.search(_NUMERIC_WORDS.sub("", line[:2000]))


def _splitter(separator: str | None, quotes: bool) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        if quotes and '"' in line and separator != "\n":
            try:
                return next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
            except csv.Error:
                pass  # A cell past the csv module's own limit is read with its quotes.
        return line.split(separator)

    return split


def _separator(lines: list[Line], entry: Callable[[str], Any], decimal: str | None) -> str | None:
    """The first separator that makes numbers of most of a sample of the lines."""
    ends = [line for _, line in (lines if len(lines) < 60 else lines[:30] + lines[-30:])]
    sample = [line for line in ends if _is_wordless(line)]
    if not sample:
        sample = [line[label.end() :] for line in ends if (label := _LABEL.match(line))] or ends
    commas = _COMMA_NUMBER.findall(" ".join(line for line in sample if '"' not in line))
    grouped = decimal == "point" and all(map(_GROUPED.fullmatch, commas))
    commas_in_numbers = bool(commas) and (decimal == "comma" or grouped)
    titled = bool(ends) and not _is_wordless(ends[0])

    def score(separator: str | None) -> int:
        if separator == "," and commas_in_numbers:
            return -1
        if separator not in (None, "\n") and not any(separator in line for line in sample):
            return -1
        # Tabs are often doubled to align columns, so only a header makes room for empty cells.
        gaps = separator != "\t" or titled
        split = _splitter(separator, quotes=True)
        # Unless the user says so, a line such as 1,5 is two entries and not one.
        unsplit = (line for line in sample if "," in line and len(split(line)) < 2)
        if decimal is None and separator != "," and len(list(unsplit)) * 2 > len(sample):
            return -1
        return sum(
            all(
                not isinstance(entry(_INNER_COMMA.sub(".", cell, 1).replace(",", "")), Text)
                or (gaps and not cell.strip())
                for cell in split(line)[:50]
            )
            for line in sample
        )

    scores = {separator: score(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__)


def _decimal_mark(
    lines: list[Line], split: Callable[[str], list[str]], decimal: str | None, content: Content
) -> str | None:
    """What a comma inside a cell stands for: a point, or nothing. None if there is none."""
    doubtful = None
    parts_cells = len(split("1,1")) == 2
    for number, line in lines:
        if "," not in line or (parts_cells and '"' not in line) or not _is_wordless(line):
            continue
        for text in _COMMA_NUMBER.findall(" ".join(split(line))):
            if decimal == "point" and _GROUPED.fullmatch(text):
                doubtful = number, text
            elif decimal == "point":
                return None
            elif decimal == "comma" or not _GROUPED.fullmatch(text):
                content.notes.append("read commas inside numbers as decimal marks")
                return "."
            else:
                doubtful = doubtful or (number, text)
    if doubtful and decimal is None:
        raise ProblemError(
            f"line {doubtful[0]}: the comma in {quoted(doubtful[1])} may mark decimals or "
            "thousands; add --set decimal=comma or --set decimal=point"
        )
    return "" if doubtful else None


def _without_text(
    lines: list[Line],
    rows: list[list[Any]],
    read: Callable[[str], list[Any]],
    split: Callable[[str], list[str]],
    content: Content,
) -> tuple[list[Line], list[list[Any]], list[str]]:
    """Sorts the lines into data, named values, a header and prose. Other text is an error."""
    rows = [_with_gaps(row) if Text in map(type, row) else row for row in rows]
    plain = [index for index, row in enumerate(rows) if Text not in map(type, row)]
    width = len(rows[plain[-1]]) if plain else 0
    kept: dict[int, list[Any]] = {index: rows[index] for index in plain}
    prose: list[int] = []
    for index, (number, line) in enumerate(lines):
        if index in kept:
            continue
        inside = bool(plain) and plain[0] < index < plain[-1]
        label = _LABEL.match(line)
        values = _with_gaps(read(line[label.end() :])) if label else []
        if label and values and Text not in map(type, values) and not _NO_VALUE.fullmatch(label[1]):
            numbered = any(map(str.isdigit, label[1]))
            if numbered and not plain:
                kept[index] = values
                continue
            like_a_row = not label[2] and len(values) + 1 == width and (numbered or width > 2)
            if not inside and not like_a_row:
                if key(label[1]) in content.fields:
                    raise ProblemError(f"line {number}: {quoted(label[1])} is given twice")
                content.fields[key(label[1])] = values if len(values) > 1 else values[0]
                if len(values) > 1 and plain:
                    content.notes.append(f"line {number} is named, so it is not part of the table")
                continue
        last = bool(plain or kept) and index > (plain[0] if plain else next(iter(kept)))
        if inside or _is_damaged(line, rows[index], width, below=last):
            fault = next(cell for cell in rows[index] if isinstance(cell, Text))
            raise ProblemError(f"line {number}: cannot read {quoted(fault.text)}: {fault.fault}")
        prose.append(index)

    order = sorted(kept)
    header: list[str] = []
    above = [index for index in prose if order and index < order[0]]
    for index in above[::-1][:2]:  # A row of units may lie between the header and the data.
        names = split(lines[index][1])
        widest = max(len(kept[row]) for row in order[:1000]) + (not plain)
        if len(names) == widest and not re.search("[=:] *[0-9]", lines[index][1]):
            if header and not all(name.strip()[:1] in "([" or len(name) < 3 for name in header):
                break
            header = names[not plain :]
            prose.remove(index)
            if len(names) == 1:
                content.remarks.append(names[0])
    for index in prose:
        content.skip(*lines[index])
    return [lines[index] for index in order], [kept[index] for index in order], header


def _with_gaps(row: list[Any]) -> list[Any]:
    return [None if isinstance(cell, Text) and not cell.text else cell for cell in row]


def _is_damaged(line: str, row: list[Any], width: int, below: bool) -> bool:
    """Whether a line with text in it is more like a faulty row of data than like a title."""
    texts = [cell.text for cell in row if isinstance(cell, Text)]
    numbers = sum(cell is not None for cell in row) - len(texts)
    if all(map(_NO_VALUE.fullmatch, texts)) or (numbers > len(texts) and len(row) == width):
        return True
    if re.match(r"\W*\d{4}-\d\d-\d\d", line):
        return below
    worded = re.search(r"[^\W\d_]{3}", _NUMERIC_WORDS.sub("", line[:2000]))
    if below:
        return not worded or (len(row) == width and (width > 1 or " " not in line.strip()))
    starts_as_number = re.match(r"[\s,;\"(]*(?:[-+.0-9√]|[a-z]\.[0-9]|sqrt\W)", line, re.IGNORECASE)
    return bool(starts_as_number) and not worded


def _drop_numbering(content: Content, rows: list[list[Any]]) -> None:
    """Removes empty columns, and the row and column numbers that data frames add."""
    first = rows[0]
    if not content.header and len(rows) > 1 and len(first) == len(rows[1]):
        cornered = first[0] is None and rows[1][0] is not None
        floats_follow = len(first) >= 4 and all(map(is_decimal, rows[1]))
        if first[cornered:] == list(range(len(first) - cornered)) and (
            cornered or floats_follow or len(first) >= 7
        ):
            content.notes.append(f"took line {content.lines[0]} for column numbers")
            content.header = ["" if name is None else str(name) for name in first]
            del rows[0], content.lines[0]
    for column in reversed([place for place, cell in enumerate(rows[0]) if cell is None]):
        if all(len(row) <= column or row[column] is None for row in rows):
            _drop_column(content, rows, column)
    if len(content.header) > 1 and content.header[0] in _INDEX_NAMES and counts_rows(rows):
        content.notes.append("dropped the first column, which numbers the rows")
        _drop_column(content, rows, 0)


def _drop_column(content: Content, rows: list[list[Any]], column: int) -> None:
    for row in (*rows, content.header):
        del row[column : column + 1]


def counts_rows(rows: list[list[Any]]) -> bool:
    """Whether the first column is 0, 1, 2, ... or 1, 2, 3, ..."""
    start = rows[0][0]
    return start in (0, 1) and all(row[0] == count for count, row in enumerate(rows, start))
