"""A table of counts, as featureCounts, HTSeq, R or a spreadsheet saves it."""

import logging
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Doubles
from lncscout.errors import InputError
from lncscout.io.matrix import amounts, by_gene, is_numeric
from lncscout.io.source import StrPath
from lncscout.io.tables import Cells, read_cells

_ALIGNMENT_SUFFIX = re.compile(
    r"([._-](sorted|aligned|sortedbycoord|out|markdup))*\.(bam|sam|cram)$"
)
_FEATURE_COUNTS_COLUMNS = {"Chr", "Start", "End", "Strand", "Length"}
log = logging.getLogger("lncscout")


class Counts(NamedTuple):
    genes: pl.DataFrame  # gene_id, and any text that describes the genes
    values: Doubles  # genes by samples


def loosely(heading: str) -> str:
    """Without a BAM file's folder and suffixes, and without what R changes in a name."""
    name, is_file = _ALIGNMENT_SUFFIX.subn("", heading.lower())
    name = name.rpartition("/")[2] if is_file else name
    return re.sub(r"\W", ".", re.sub(r"^x(?=\d)", "", name))


def read_counts(path: StrPath, samples: list[str]) -> Counts:
    wanted = set(map(loosely, samples))
    cells = read_cells(
        path,
        lambda names: (
            len(names) > 1 and not wanted.isdisjoint(map(loosely, names)) and not _is_command(names)
        ),
        f"the sheet's samples, such as {samples[0]!r}",
    )
    chosen = [column_of(cells, sample) for sample in samples]
    others = [i for i in range(len(cells.names)) if i not in chosen]
    if len(set(chosen)) < len(chosen) or not others or not len(cells.lines):
        problem = "it needs a column of gene IDs, one for each sample, and a row for each gene"
        raise InputError(cells.source, problem, cells.header_line)
    cells, id_column = by_gene(cells, others)
    values = np.column_stack([amounts(cells, index, "count").to_numpy() for index in chosen])
    described = {
        cells.names[i]: cells.columns[i] for i in others if i != id_column and cells.names[i]
    }
    if described.keys() >= _FEATURE_COUNTS_COLUMNS:
        described = {k: v for k, v in described.items() if k not in _FEATURE_COUNTS_COLUMNS}
    if unused := [name for name, column in described.items() if is_numeric(column)]:
        log.warning(f"{cells.source}: not in the sheet, so not used: {', '.join(unused)}")
    text = {name: column for name, column in described.items() if name not in [*unused, "gene_id"]}
    return Counts(pl.DataFrame({"gene_id": cells.columns[id_column]} | text), values)


def _is_command(names: set[str]) -> bool:
    """featureCounts names every BAM file in a comment above the header."""
    return any(name.startswith("program:") for name in names)


def column_of(cells: Cells, sample: str) -> int:
    for key in (str, loosely):
        found = [i for i, name in enumerate(cells.names) if key(name) == key(sample)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    amount = "more than one" if found else "no"
    raise InputError(cells.source, f"there is {amount} column for {sample!r}", cells.header_line)
