"""Sort an annotation's transcripts into mRNAs, lncRNAs and the rest."""

import polars as pl

from lncscout.columns import first_of
from lncscout.sequence.batch import MIN_LNCRNA_LENGTH

KINDS = ("coding", "lncrna", "pseudogene", "other")
BIOTYPES = {"coding": "protein_coding", "lncrna": "lncRNA"}  # the other kinds are named alike
_CODING = r"^(protein[_ -]coding(_gene)?|mrna)$"
_LNCRNA = (
    r"li?nc_?rna|long_non|^antisense|^sense_(intronic|overlapping)|overlapping_ncrna"
    r"|^(ncrna|non_?coding(_rna)?|processed_transcript)$"
)
_IS_PSEUDOGENE = pl.concat_str("type", "biotype", "gene_biotype", ignore_nulls=True).str.contains(
    "pseudo"
)


def pseudogene_lines(features: pl.DataFrame) -> pl.DataFrame:
    """Where the pseudogenes are. Many have a gene line and nothing under it."""
    lines = features.filter(pl.col("role") == "gene", _IS_PSEUDOGENE)
    return lines.select("contig", "start", "end", "strand")


def with_kinds(transcripts: pl.DataFrame, features: pl.DataFrame, is_gtf: bool) -> pl.DataFrame:
    """Add `kind`: coding, lncrna, pseudogene or other.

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
            gene=parent if is_gtf else identifier,
            inherited=pl.coalesce("gene_biotype", "biotype", pl.when(_IS_PSEUDOGENE).then(type_)),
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
    is_pseudogene = pl.concat_str(stated, of_gene, ignore_nulls=True).str.contains("pseudo")
    kind = first_of(
        {"coding": is_coding, "lncrna": is_lncrna, "pseudogene": is_pseudogene}, "other"
    )
    return rows.select(*transcripts.columns, kind=kind)


def kind_of_word(word: pl.Expr) -> pl.Expr:
    """From a biotype, or a label such as `classify` gives; null stays null."""
    plain = word.str.to_lowercase().str.replace_all("[ -]", "_")
    is_coding = plain.str.contains(f"{_CODING}|^(novel_)?coding$")
    kinds = {
        "coding": is_coding,
        "lncrna": plain.str.contains(_LNCRNA),
        "other": word.is_not_null(),
    }
    return first_of(kinds)
