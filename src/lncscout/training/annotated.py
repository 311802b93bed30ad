"""Labelled transcripts with their exons, for the methods that need coordinates."""

import numpy as np
import polars as pl

from lncscout.errors import InputError, UsageError
from lncscout.features.sample import exons_in
from lncscout.genome.splicing import splice
from lncscout.io.annotation import read_annotation
from lncscout.io.formats import Format, detect_format
from lncscout.io.source import StrPath, open_source
from lncscout.sequence.batch import MIN_LNCRNA_LENGTH
from lncscout.training.labels import MAX_EXAMPLES, MIN_EXAMPLES, Labeller
from lncscout.training.transcripts import new_transcript


def add_annotated(labeller: Labeller, annotation: StrPath, genome: StrPath) -> pl.DataFrame:
    """Add the mRNAs and the lncRNAs as they are annotated; return their exons, in that order."""
    with open_source(annotation) as source, open_source(genome) as contigs:
        found, line = detect_format(source)
        if found not in (Format.GTF, Format.GFF3):
            raise UsageError(f"{source.name} is {found}; biotypes need GTF or GFF3")
        read = read_annotation(source, found, line, biotypes=True)
        sequences = [b.sequence(i).upper() for b in splice(read, contigs) for i in range(len(b))]
    table, chosen = read.transcripts, []
    classes = {"coding": ("mRNAs", labeller.coding), "lncrna": ("lncRNAs", labeller.noncoding)}
    for kind, (what, transcripts) in classes.items():
        is_usable = (table["length"] >= MIN_LNCRNA_LENGTH) & table["stranded"]
        rows = ((table["kind"] == kind) & is_usable).arg_true().to_numpy()
        if left_out := ((table["kind"] == kind) & ~is_usable).sum():
            labeller.note(
                f"Left out {left_out:,} {what} under {MIN_LNCRNA_LENGTH} nt or without a strand"
            )
        if len(rows) < MIN_EXAMPLES:
            problem = f"{len(rows)} annotated {what}, where training needs {MIN_EXAMPLES}"
            raise InputError(source.name, f"too little data: {problem}")
        if len(rows) > MAX_EXAMPLES:
            labeller.note(f"Using a random {MAX_EXAMPLES:,} of {len(rows):,} {what}")
            rows = np.sort(labeller.rng.permutation(rows)[:MAX_EXAMPLES])
        genes = table["gene"].gather(rows)
        transcripts += [
            new_transcript(kind, g, sequences[r]) for r, g in zip(rows, genes, strict=True)
        ]
        chosen.append(rows)
    labeller.negatives = "lncrna"
    return exons_in(read.exons, np.concatenate(chosen))
