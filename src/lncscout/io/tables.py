"""A table with a header, as programs and spreadsheets save it."""

import csv
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from lncscout.errors import InputError
from lncscout.io.source import MAX_RECORD_BYTES, StrPath, open_source
from lncscout.io.tsv import unguarded

_SEPARATORS = "\t,; "
_MAX_TITLE_LINES = 50
_CELLS_AT_ONCE = 500_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
HeaderTest = Callable[[set[str]], bool]


@dataclass(frozen=True)
class Cells:
    """Every cell as text, or null if it is empty."""

    source: str
    names: list[str]  # as written; a column may have an empty name
    columns: list[pl.Series]
    lines: pl.Series
    header_line: int


def read_table(path: StrPath, is_header: HeaderTest, expected: str) -> pl.DataFrame:
    """Every column as text under its lower-case name, and `line`."""
    cells = read_cells(path, is_header, expected)
    named = zip(cells.names, cells.columns, strict=True)
    columns = {name.lower(): column for name, column in named if name}
    return pl.DataFrame(columns).with_columns(line=cells.lines)


def read_cells(path: StrPath, is_header: HeaderTest | None, expected: str) -> Cells:
    """The header is the first line whose lower-case names `is_header` accepts.

    Without that test, it is the first line of words with a row of numbers under it.
    """
    if is_workbook(path):
        return _parse(os.fspath(path), _workbook_lines(path), is_header, expected)
    with open_source(path) as source:
        blocks = (block.text.decode(errors="replace") for block in source.line_blocks())
        lines = chain.from_iterable(text.removesuffix("\n").split("\n") for text in blocks)
        return _parse(source.name, lines, is_header, expected)


def is_workbook(path: StrPath) -> bool:
    return os.fspath(path).lower().endswith(_WORKBOOKS)


def _workbook_lines(path: StrPath) -> Iterator[str]:
    """The first sheet."""
    import fastexcel

    try:
        workbook = fastexcel.read_excel(os.fspath(path))
        sheet = workbook.load_sheet(0, header_row=None, skip_rows=0, dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(os.fspath(path), f"cannot be read as a workbook ({reason})") from error
    return iter(sheet.write_csv(separator="\t", include_header=False).split("\n"))


def _parse(source: str, lines: Iterator[str], is_header: HeaderTest | None, expected: str) -> Cells:
    csv.field_size_limit(
        max(csv.field_size_limit(), MAX_RECORD_BYTES)
    )  # a cell may hold a sequence
    head = list(islice(lines, _MAX_TITLE_LINES))
    for number, line in enumerate(head, 1):
        for separator in _SEPARATORS:
            text = line.strip() if separator == " " else line.rstrip("\r")
            names = [field.strip(' "#') for field in _fields(text, separator)]
            if (
                is_header({n.lower() for n in names})
                if is_header
                else _tops_numbers(names, head[: number - 1], head[number:], separator)
            ):
                return _read_rows(source, chain(head[number:], lines), separator, names, number)
    raise InputError(source, f"found no header with {expected}")


def _tops_numbers(names: list[str], above: list[str], below: list[str], separator: str) -> bool:
    earlier = (_fields(line.strip("\r"), separator) for line in above)
    is_under_table = any(len(row) == len(names) and all(row[1:]) for row in earlier)
    if is_under_table and any(map(_NUMBER.fullmatch, names)):
        return False  # a row of data, under a header that was not recognised
    rows = (_fields(line.strip("\r"), separator) for line in below)
    row = next((fields for fields in rows if any(map(str.strip, fields))), [])
    filled = [name for name in names if name]
    is_full = len(filled) > 1 and 2 * len(filled) > len(names) and len(row) - len(names) in (0, 1)
    has_words = not all(map(_NUMBER.fullmatch, filled))
    return is_full and has_words and any(_NUMBER.fullmatch(field.strip()) for field in row[1:])


def _fields(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _read_rows(
    source: str, lines: Iterator[str], separator: str, names: list[str], header_line: int
) -> Cells:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    numbers: list[int] = []

    def rows() -> Iterator[list[str]]:
        for fields in reader:
            if not any(map(str.strip, fields[1:] if fields and fields[0][:1] == "#" else fields)):
                continue
            if not numbers and len(fields) == len(names) + 1 and fields[-1].strip():
                names.insert(0, "")  # R leaves the row names without a heading
            if len(fields) != len(names):
                if any(map(str.strip, fields[len(names) :])) or any(names[len(fields) :]):
                    raise csv.Error(f"{len(fields)} fields, but the header has {len(names)}")
                fields = fields[: len(names)] + [""] * (len(names) - len(fields))
            numbers.append(header_line + reader.line_num)
            yield fields

    remaining, parts = rows(), []
    try:
        while chunk := list(islice(remaining, _CELLS_AT_ONCE // len(names) + 1)):
            flat = pl.Series(list(chain.from_iterable(chunk)), dtype=pl.String)
            parts.append(unguarded(flat.str.strip_chars()).replace("", None))
    except csv.Error as error:
        raise InputError(source, str(error), header_line + reader.line_num) from error
    cells = pl.concat([pl.Series(dtype=pl.String), *parts])
    columns = [cells.gather_every(len(names), offset) for offset in range(len(names))]
    names = unguarded(pl.Series(names, dtype=pl.String)).to_list()
    return Cells(source, names, columns, pl.Series(numbers, dtype=pl.Int64), header_line)
