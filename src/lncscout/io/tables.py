"""A table with a header, as programs and spreadsheets save it."""

import csv
from collections.abc import Callable

import polars as pl

from lncscout.io.source import StrPath, open_source

_SEPARATORS = "\t,; "
_MAX_TITLE_LINES = 50


def read_table(path: StrPath, is_header: Callable[[set[str]], bool], expected: str) -> pl.DataFrame:
    """Every column as text under its lower-case name, and `line`.

    The header is the first line that `is_header` accepts under some separator.
    """
    with open_source(path) as source:
        lines = b"".join(source.chunks()).decode(errors="replace").split("\n")
    for number, line in enumerate(lines[:_MAX_TITLE_LINES], 1):
        for separator in _SEPARATORS:
            fields = line.split(None if separator == " " else separator)
            names = [field.strip(' "#\r').lower() for field in fields]
            if is_header(set(names)):
                break
        else:
            continue
        reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
        rows = []
        try:
            for fields in reader:
                values = [field.strip() or None for field in fields]
                if any(values) and not (fields[0].startswith("#") and not any(values[1:])):
                    if (len(values) < len(names) and names[-1]) or any(values[len(names) :]):
                        raise csv.Error(f"{len(values)} fields, but the header has {len(names)}")
                    rows.append((number + reader.line_num, values + [None] * len(names)))
        except csv.Error as error:
            raise source.error(str(error), number + reader.line_num) from error
        columns = {
            name: pl.Series([row[i] for _, row in rows], dtype=pl.String)
            for i, name in enumerate(names)
            if name
        }
        return pl.DataFrame(columns).with_columns(
            line=pl.Series([at for at, _ in rows], dtype=pl.Int64)
        )
    raise source.error(f"found no header with {expected}")
