"""Sort an annotation's transcripts into mRNAs, lncRNAs and the rest."""

import polars as pl

from lncscout.sequence.batch import MIN_LNCRNA_LENGTH

_CODING = r"^(protein[_ -]coding(_gene)?|mrna)$"
_LNCRNA = (
    r"li?nc_?rna|long_non|^antisense|^sense_(intronic|overlapping)|overlapping_ncrna"
    r"|^(ncrna|non_?coding(_rna)?|processed_transcript)$"
)


def with_kinds(transcripts: pl.DataFrame, features: pl.DataFrame, is_gtf: bool) -> pl.DataFrame:
    """Add `kind`: coding, lncrna or other.

    The most specific statement wins: the transcript's biotype, its feature type, its gene's
    biotype, and last whether it has a CDS.
    """
    identifier, parent, type_ = pl.col("id"), pl.col("parent"), pl.col("type")
    is_piece = pl.col("role").is_in(["exon", "part"])
    owner = identifier if is_gtf else pl.when(is_piece).then(parent).otherwise(identifier)
    own_type = pl.when(pl.col("role") == "transcript", type_ != "transcript").then(type_)
    key = pl.when(pl.col("gbkey").str.ends_with("rna")).then("gbkey")
    own = (
        features.with_columns(id=owner.str.split(",") if not is_gtf else pl.concat_list(owner))
        .explode("id")
        .group_by("id")
        .agg(
            pl.col("biotype", "gene_biotype").drop_nulls().first(),
            own_type=pl.coalesce(own_type, key).drop_nulls().first(),
            has_cds=(type_ == "cds").any(),
        )
    )
    genes = (
        features.filter(pl.col("role") == "gene")
        .select(
            gene=parent if is_gtf else identifier, inherited=pl.coalesce("gene_biotype", "biotype")
        )
        .unique("gene", keep="first")
    )
    rows = transcripts.join(own, "id", "left", maintain_order="left").join(
        genes, "gene", "left", maintain_order="left"
    )
    of_gene = pl.coalesce("gene_biotype", "inherited")
    # "ncRNA" says less than a gene's "snoRNA" does.
    specific_type = pl.when(pl.col("own_type") != "ncrna").then("own_type")
    stated = pl.coalesce("biotype", specific_type, of_gene, "own_type")
    is_coding = stated.str.contains(_CODING).fill_null(pl.col("has_cds")).fill_null(False)
    in_coding_gene = is_coding.any().over("gene") | of_gene.str.contains(
        f"{_CODING}|pseudo"
    ).fill_null(False)
    is_lncrna = (
        stated.str.contains(_LNCRNA) & ~in_coding_gene & (pl.col("length") >= MIN_LNCRNA_LENGTH)
    )
    kind = pl.when(is_coding).then(pl.lit("coding")).when(is_lncrna).then(pl.lit("lncrna"))
    return rows.select(*transcripts.columns, kind=kind.otherwise(pl.lit("other")))
