"""Tables with a row for each gene and numbers in most columns."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from lncscout.columns import decimal_number
from lncscout.errors import InputError
from lncscout.io.tables import Cells

_TOTALS = r"^(__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?total|sum))$"
_ID_HEADING = re.compile(r"^gene|entrez|(^|[ _.])id$", re.IGNORECASE)
_MISSING = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "."]
_GROUPED = r"^[1-9]\d{{0,2}}(\{}\d{{3}})+$"
_LARGEST = 1e15
log = logging.getLogger("lncscout")


def by_gene(cells: Cells, candidates: Sequence[int]) -> tuple[Cells, int]:
    """The rows of genes, and which of the candidate columns has their IDs: as a rule the first."""
    is_row_number = not cells.names[candidates[0]] and is_numeric(cells.columns[candidates[0]])
    index = candidates[1] if is_row_number and len(candidates) > 1 else candidates[0]
    if is_numeric(cells.columns[index]) and not _ID_HEADING.search(cells.names[index]):
        index = next((i for i in candidates if _ID_HEADING.search(cells.names[i])), index)
    ids = cells.columns[index]
    reject_cells(cells, ids.is_null(), "this row has no gene ID", ids)
    reject_cells(cells, ~ids.is_first_distinct(), "a second row for {!r}", ids)
    is_gene = ~ids.str.contains(_TOTALS)
    if not is_gene.all():
        log.info(f"Set aside these rows of totals: {', '.join(ids.filter(~is_gene))}")
        columns = [column.filter(is_gene) for column in cells.columns]
        cells = replace(cells, columns=columns, lines=cells.lines.filter(is_gene))
    return cells, index


def is_numeric(column: pl.Series) -> bool:
    """Whether most of its values are numbers."""
    given = column.drop_nulls().head(2000)
    given = given.filter(~given.str.to_lowercase().is_in(_MISSING))
    return decimal_number(given).null_count() < len(given) / 2


def amounts(cells: Cells, index: int, what: str, may_lack: bool = False) -> pl.Series:
    """Numbers from zero up; null where one is missing."""
    text, name = cells.columns[index], cells.names[index].replace("{", "{{").replace("}", "}}")
    numbers = text.cast(pl.Float64, strict=False)
    for mark, word in ((",", "comma"), (".", "point")):
        marked = text.filter(text.str.contains(mark, literal=True))
        if len(marked) and marked.str.contains(_GROUPED.format(mark)).all():
            problem = (
                f"{name}: the {word} in {{!r}} may mark thousands or decimals; save plain numbers"
            )
            reject_cells(cells, text == marked[0], problem, text)
    is_given = text.is_not_null()
    if numbers.null_count() or numbers.is_nan().any():
        numbers = decimal_number(text).fill_nan(None)
        is_given &= ~text.str.to_lowercase().is_in(_MISSING if may_lack else [])
    reject_cells(cells, text.is_null() & (not may_lack), f"{name}: the {what} is missing", text)
    is_bad = is_given & ~numbers.is_between(0, _LARGEST).fill_null(False)
    reject_cells(cells, is_bad, f"{name}: {{!r}} is not a {what}", text)
    return numbers


def reject_cells(cells: Cells, is_bad: pl.Series, problem: str, text: pl.Series) -> None:
    if is_bad.any():
        row = is_bad.arg_true()[0]
        raise InputError(cells.source, problem.format(text[row]), cells.lines[row])
