"""Transcripts as GTF or GFF3 lines."""

import polars as pl

from lncscout.io.annotation import Annotation

start, end = pl.col("start"), pl.col("end")
_GFF3_ESCAPES = {sign: f"%{ord(sign):02X}" for sign in ";=,&\t"}


def format_gtf(annotation: Annotation, chosen: pl.Series) -> bytes:
    """The transcripts for which `chosen` is true: their own lines if these are GTF."""
    if annotation.gtf_lines is None:
        return format_transcripts(annotation.subset(chosen))
    transcripts, identifier = annotation.transcripts.filter(chosen), pl.col("id")
    is_gene_line = identifier.is_null() & pl.col("parent").is_in(transcripts["gene"].implode())
    lines = annotation.gtf_lines.filter(
        identifier.is_in(transcripts["id"].implode()) | is_gene_line
    )
    return _joined(lines["text"])


def format_transcripts(annotation: Annotation, *extra: str) -> bytes:
    """GTF. The `extra` columns of the transcripts become attributes."""
    values = {"gene_id": "gene", "transcript_id": "id"} | {name: name for name in extra}
    attributes = pl.concat_str(
        (
            pl.format(f'{key} "{{}}";', pl.col(name).cast(pl.String).str.replace_all('"', "%22"))
            for key, name in values.items()
        ),
        separator=" ",
        ignore_nulls=True,
    )
    return _lines(*(rows.with_columns(attributes=attributes) for rows in _rows(annotation)))


def format_gff3(annotation: Annotation) -> bytes:
    """GFF3 lines for genes, transcripts and exons. The transcripts need `gene_biotype`."""
    gene, name = (pl.col(column).str.replace_many(_GFF3_ESCAPES) for column in ("gene", "id"))
    transcripts, exons = _rows(annotation)
    genes = transcripts.group_by("gene").agg(
        pl.col("contig", "gene_biotype").first(),
        pl.col("strand").sort().first(),
        pl.col("transcript", "start").min(),
        end.max(),
    )
    described = pl.format("ID={};gene_biotype={}", gene, "gene_biotype")
    return _lines(
        genes.with_columns(type=pl.lit("gene"), attributes=described),
        transcripts.with_columns(attributes=pl.format("ID={};Parent={}", name, gene)),
        exons.with_columns(attributes=pl.format("Parent={}", name)),
    )


def _rows(annotation: Annotation) -> tuple[pl.DataFrame, pl.DataFrame]:
    transcripts = annotation.transcripts.with_row_index("transcript")
    exons = annotation.exons.join(transcripts, "transcript", maintain_order="left")
    spans = exons.group_by("transcript").agg(
        pl.exclude("start", "end").first(), start.min(), end.max()
    )
    return spans.with_columns(type=pl.lit("transcript")), exons.with_columns(type=pl.lit("exon"))


def _lines(*levels: pl.DataFrame) -> bytes:
    strand = pl.col("strand").replace("?", ".")
    template = "{}\tlncscout\t{}\t{}\t{}\t.\t{}\t.\t{}"
    text = pl.format(template, "contig", "type", start + 1, end, strand, "attributes")
    lines = pl.concat(rows.select("transcript", text=text) for rows in levels)
    return _joined(lines.sort("transcript", maintain_order=True)["text"])


def _joined(lines: pl.Series) -> bytes:
    return "\n".join([*lines, ""]).encode()
