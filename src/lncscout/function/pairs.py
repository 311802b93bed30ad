"""Pairs of an RNA and a protein: reading them, adding negatives, and dealing them into folds."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl

from lncscout.arrays import Longs
from lncscout.errors import InputError
from lncscout.function.molecules import (
    Molecules,
    words_of,
)
from lncscout.genome.intervals import ranges
from lncscout.io.lines import reject
from lncscout.io.sheets import Sheet, plain
from lncscout.io.source import StrPath
from lncscout.io.tables import read_cells
from lncscout.training.families import linked_groups, similar_pairs

FOLDS = 3
_MIN_PAIRS = 20  # of each class
_RNA, _PROTEIN = ("rna", "lncrna", "rnaid", "transcript"), ("protein", "proteinid", "rbp")
_LABELS = {
    "1": True,
    "true": True,
    "yes": True,
    "0": False,
    "-1": False,
    "false": False,
    "no": False,
}
log = logging.getLogger("lncscout")


def read_pairs(path: StrPath, rnas: Molecules, proteins: Molecules) -> pl.DataFrame:
    """`rna` and `protein` as row numbers, and `label`."""

    def is_header(names: set[str]) -> bool:
        return all(not {*map(plain, names)}.isdisjoint(headings) for headings in (_RNA, _PROTEIN))

    sheet = Sheet(read_cells(path, is_header, "the columns rna and protein"))
    labels = (
        sheet.required("label") if any(sheet.optional("label")) else ["1"] * len(sheet.cells.lines)
    )
    given = {
        "rna_id": sheet.required(*_RNA),
        "protein_id": sheet.required(*_PROTEIN),
        "text": labels,
    }
    table = pl.DataFrame(given, dict.fromkeys(given, pl.String)).with_columns(
        line=sheet.cells.lines
    )
    for name, known in (("rna", rnas), ("protein", proteins)):
        numbers = pl.col(f"{name}_id").replace_strict(
            list(known), range(len(known)), default=None, return_dtype=pl.Int64
        )
        table = table.with_columns(numbers.alias(name))
        reject(
            sheet.cells.source,
            table,
            pl.col(name).is_null(),
            f"there is no {name} sequence {{{name}_id!r}}",
        )
    word = pl.col("text").str.to_lowercase().str.strip_suffix(".0")
    table = table.with_columns(label=word.replace_strict(_LABELS, default=None))
    reject(sheet.cells.source, table, pl.col("label").is_null(), "the label {text!r} is not 1 or 0")
    return table.select("rna", "protein", "label")


def with_negatives(pairs: pl.DataFrame, source: str, rng: np.random.Generator) -> pl.DataFrame:
    """Reshuffling keeps each molecule's number of pairs, so that alone cannot give a label away."""
    if pairs["label"].all():
        shuffled = pairs.with_columns(
            pairs["protein"].gather(rng.permutation(len(pairs))), label=False
        )
        negatives = shuffled.join(pairs, ["rna", "protein"], "anti", maintain_order="left")
        log.info(f"No pair is labelled 0, so {len(negatives):,} reshuffled pairs stand in")
        pairs = pl.concat([pairs, negatives])
    if np.bincount(pairs["label"].to_numpy(), minlength=2).min() < _MIN_PAIRS:
        raise InputError(
            source,
            f"too little data: {_MIN_PAIRS} pairs of each label are needed",
        )
    return pairs


def unrelated_folds(
    sequences: list[bytes], alphabet: Sequence[str], size: int, molecules: Longs
) -> Longs:
    """Each pair's fold. Molecules that share a quarter of their words are in the same one."""
    firsts: dict[bytes, int] = {}
    same = [(i, firsts.setdefault(sequence, i)) for i, sequence in enumerate(sequences)]
    words, spans = words_of(list(firsts), alphabet, size)
    owners, places = ranges(spans.starts, (spans.lengths - size + 1).clip(0))
    kmers = pl.DataFrame(
        {"record": np.array(list(firsts.values()))[owners], "kmer": words.numbers[places]}
    )
    groups = linked_groups(
        similar_pairs(kmers.filter(pl.col("kmer") >= 0).unique()), same, len(sequences)
    )[molecules]
    sizes, loads = np.bincount(groups), np.zeros(FOLDS)
    folds = np.empty(len(sizes), np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        folds[group] = loads.argmin()
        loads[folds[group]] += sizes[group]
    return folds[groups]
