"""Calls per gene: a gene is coding if any of its transcripts is."""

import polars as pl

from lncscout.classification.table import CODING, NONCODING, label_of
from lncscout.errors import InputError

# TRINITY_DN1_c0_g1_i1; older TR1|c0_g1_i1, c0_g1_i1 and comp1_c0_seq1; rnaSPAdes' NODE_..._g1_i1
_ASSEMBLER_ID = r"^(.*(?:_g\d+|comp\d+_c\d+))_(?:i|seq)\d+$"
_SPADES_PREFIX = r"NODE_\d+_length_\d+_cov_[\d.]+_"


def genes_in_ids(ids: pl.Series) -> pl.Series:
    """The gene that each Trinity or rnaSPAdes ID names; null for other IDs."""
    return ids.str.extract(_ASSEMBLER_ID).str.replace(_SPADES_PREFIX, "").alias("gene_id")


def unknown_genes(source: str) -> InputError:
    return InputError(
        source,
        "its genes are unknown, as it is not GTF or GFF3 and has no Trinity IDs; give --gene-map",
    )


def summarise_genes(rows: pl.DataFrame, cutoff: float) -> pl.DataFrame:
    """One row per `gene_id`, in order of first appearance."""
    probability = pl.col("coding_probability")
    genes = rows.group_by("gene_id", maintain_order=True).agg(
        probability.max(),
        transcripts=pl.len(),
        coding_transcripts=(pl.col("label") == CODING).sum(),
        best_transcript=pl.col("id").get(probability.fill_null(-1).arg_max()),
    )
    return genes.select(
        "gene_id", label_of(probability, cutoff).alias("label"), pl.exclude("gene_id")
    )


def with_gene_columns(table: pl.DataFrame, genes: pl.DataFrame) -> pl.DataFrame:
    """Append `gene_id` and `gene_label`, and flag the non-coding isoforms of coding genes."""
    flags = pl.col("flags")
    is_stray = (pl.col("label") == NONCODING) & (pl.col("gene_label") == CODING)
    flagged = (flags + ",isoform_of_coding_gene").str.strip_prefix(",")
    return table.hstack(genes).with_columns(pl.when(is_stray).then(flagged).otherwise(flags))
