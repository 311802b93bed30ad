"""A table of counts, as featureCounts, HTSeq, R or a spreadsheet saves it."""

import logging
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Doubles
from lncscout.errors import InputError
from lncscout.io.source import StrPath
from lncscout.io.tables import Cells, read_cells

_ALIGNMENT_SUFFIX = re.compile(
    r"([._-](sorted|aligned|sortedbycoord|out|markdup))*\.(bam|sam|cram)$"
)
_FEATURE_COUNTS_COLUMNS = {"Chr", "Start", "End", "Strand", "Length"}
_SUMMARY_ROW = r"^(__[a-z_A-Z]+|N_(unmapped|multimapping|noFeature|ambiguous))$"
_MAX_COUNT = 1e15
log = logging.getLogger("lncscout")


class Counts(NamedTuple):
    genes: pl.DataFrame  # gene_id, and any text that describes the genes
    values: Doubles  # genes by samples


def _loosely(heading: str) -> str:
    """Without a BAM file's folder and suffixes, and without what R changes in a name."""
    name, is_file = _ALIGNMENT_SUFFIX.subn("", heading.lower())
    name = name.rpartition("/")[2] if is_file else name
    return re.sub(r"\W", ".", re.sub(r"^x(?=\d)", "", name))


def read_counts(path: StrPath, samples: list[str]) -> Counts:
    wanted = set(map(_loosely, samples))
    cells = read_cells(
        path,
        lambda names: (
            len(names) > 1
            and not wanted.isdisjoint(map(_loosely, names))
            and not _is_command(names)
        ),
        f"the sheet's samples, such as {samples[0]!r}",
    )
    chosen = [_column_of(cells, sample) for sample in samples]
    others = [i for i in range(len(cells.names)) if i not in chosen]
    if len(set(chosen)) < len(chosen) or not others or not len(cells.lines):
        problem = "it needs a column of gene IDs, one for each sample, and a row for each gene"
        raise InputError(cells.source, problem, cells.header_line)
    # A leading column of row numbers is not the genes'.
    if len(others) > 1 and not cells.names[others[0]] and _is_numeric(cells.columns[others[0]]):
        others = others[1:] if cells.names[others[1]] else others
    ids = cells.columns[others[0]]
    _reject(cells, ids.is_null(), "this row has no gene ID")
    _reject(cells, ~ids.is_first_distinct(), "a second row for {!r}", ids)
    values = np.column_stack([_numbers(cells, index) for index in chosen])

    described = {cells.names[i]: cells.columns[i] for i in others[1:] if cells.names[i]}
    if described.keys() >= _FEATURE_COUNTS_COLUMNS:
        described = {k: v for k, v in described.items() if k not in _FEATURE_COUNTS_COLUMNS}
    if unused := [name for name, column in described.items() if _is_numeric(column)]:
        log.warning(f"{cells.source}: not in the sheet, so not used: {', '.join(unused)}")
    text = {name: column for name, column in described.items() if name not in unused}
    is_summary = ids.str.contains(_SUMMARY_ROW)
    if is_summary.any():
        log.info(f"Set aside the counter's own totals: {', '.join(ids.filter(is_summary))}")
    genes = pl.DataFrame({"gene_id": ids} | text | {"gene_id": ids})
    return Counts(genes.filter(~is_summary), values[~is_summary.to_numpy()])


def _is_command(names: set[str]) -> bool:
    """featureCounts names every BAM file in a comment above the header."""
    return any(name.startswith("program:") for name in names)


def _column_of(cells: Cells, sample: str) -> int:
    for key in (str, _loosely):
        found = [i for i, name in enumerate(cells.names) if key(name) == key(sample)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    amount = "more than one" if found else "no"
    raise InputError(cells.source, f"there is {amount} column for {sample!r}", cells.header_line)


def _is_numeric(column: pl.Series) -> bool:
    return column.cast(pl.Float64, strict=False).null_count() == column.null_count() < len(column)


def _numbers(cells: Cells, index: int) -> Doubles:
    text, name = cells.columns[index], cells.names[index].replace("{", "{{").replace("}", "}}")
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count():
        is_ambiguous = text.str.contains(r"^[1-9]\d{0,2},\d{3}$").fill_null(False)
        problem = f"{name}: the comma in {{!r}} may mark thousands or decimals; save plain numbers"
        _reject(cells, is_ambiguous, problem, text)
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    _reject(cells, text.is_null(), f"{name}: the count is missing")
    is_count = numbers.is_between(0, _MAX_COUNT).fill_null(False)
    _reject(cells, ~is_count, f"{name}: {{!r}} is not a count", text)
    return numbers.to_numpy()


def _reject(cells: Cells, is_bad: pl.Series, problem: str, text: pl.Series | None = None) -> None:
    if is_bad.any():
        row = is_bad.arg_true()[0]
        shown = problem.format(None if text is None else text[row])
        raise InputError(cells.source, shown, cells.lines[row])
