"""The lncRNAs and coding genes of an atlas, ready to be correlated."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Floats
from lncscout.errors import InputError
from lncscout.expression.atlas import Units, read_atlas
from lncscout.expression.genes import describe_genes, require_classes
from lncscout.io.source import StrPath
from lncscout.report.notes import Notes

_MIN_SAMPLES = 4
_FEW_SAMPLES = 10


class Profiled(NamedTuple):
    genes: pl.DataFrame
    scores: Floats  # logs, centred and of length one, so that a product is Pearson's r


def read_coexpression(
    matrix: StrPath,
    annotation: StrPath | None,
    label_column: str | None,
    units: Units,
    needs_places: bool = False,
) -> tuple[Profiled, Profiled]:
    """The lncRNAs and the coding genes."""
    notes = Notes()
    atlas = read_atlas(matrix, None, units, notes)
    if len(atlas.samples) < _MIN_SAMPLES:
        raise InputError(atlas.source, f"co-expression needs {_MIN_SAMPLES} or more samples")
    if len(atlas.samples) < _FEW_SAMPLES:
        notes.warn(f"With {len(atlas.samples)} samples, few correlations can be told from chance.")
    genes = describe_genes(atlas, matrix, annotation, label_column, notes)
    require_classes(genes)
    if needs_places and "contig" not in genes.columns:
        raise InputError(
            atlas.source, "the genes' positions are needed; give them with --annotation"
        )
    genes = genes.with_columns(peak=atlas.values.max(axis=1))
    logs = np.log2(1 + atlas.values)
    is_usable = np.ptp(logs, axis=1) > 0
    if needs_places:
        is_usable &= genes["contig"].is_not_null().to_numpy()
    groups = []
    for kind, name in (("lncrna", "lncRNAs"), ("coding", "coding genes")):
        is_own = genes["kind"].eq_missing(kind).to_numpy()
        own = logs[is_own & is_usable]
        if not len(own):
            raise InputError(atlas.source, f"it has no {name} whose expression varies")
        if unusable := is_own.sum() - len(own):
            reasons = "constant or have missing values" + ", or have no position" * needs_places
            notes.tell(f"Left out {unusable:,} {name} that are {reasons}.")
        own -= own.mean(axis=1, keepdims=True)
        scores = (own / np.linalg.norm(own, axis=1, keepdims=True)).astype(np.float32)
        groups.append(Profiled(genes.filter(is_own & is_usable), scores))
    notes.show()
    return groups[0], groups[1]
