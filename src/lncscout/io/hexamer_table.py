"""CPAT's table of hexamer frequencies in coding and non-coding sequence."""

import os

import polars as pl

from lncscout.arrays import Floats
from lncscout.columns import decimal_number
from lncscout.errors import InputError
from lncscout.io.lines import reject
from lncscout.io.source import StrPath
from lncscout.io.tables import read_table

_CLASSES = ("coding", "noncoding")
_HEXAMERS = 4**6


def read_hexamer_table(path: StrPath) -> Floats:
    """A row for each class, with the hexamers in alphabetical order."""
    source, hexamer = os.fspath(path), pl.col("hexamer")
    table = read_table(path, {"hexamer", *_CLASSES}.issubset, "hexamer, coding and noncoding")
    table = table.with_columns(hexamer.str.to_uppercase().str.replace_all("U", "T"))
    is_hexamer = hexamer.str.contains("^[ACGT]{6}$").fill_null(False)
    reject(source, table, ~is_hexamer, "{hexamer!r} is not a hexamer")
    reject(source, table, ~hexamer.is_first_distinct(), "a second row for {hexamer}")
    numbers = [decimal_number(pl.col(c)).cast(pl.Float32) for c in _CLASSES]
    for name, number in zip(_CLASSES, numbers, strict=True):
        is_frequency = number.is_between(0, 1).fill_null(False)
        reject(source, table, ~is_frequency, f"{{{name}!r}} is not a frequency from 0 to 1")
    if len(table) != _HEXAMERS:
        raise InputError(source, f"it has {len(table):,} hexamers, not all {_HEXAMERS:,}")
    return table.sort("hexamer").select(numbers).to_numpy().T.copy()
