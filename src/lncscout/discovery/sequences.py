"""What the genome says about each transcript: its sequence, splice sites and 3' flank."""

import re
from typing import NamedTuple

import polars as pl

from lncscout.genome.class_codes import SHORTEST_INTRON
from lncscout.genome.splicing import spliced_sequences, with_pieces
from lncscout.io.annotation import Annotation
from lncscout.io.source import StrPath
from lncscout.sequence.alphabet import reverse_complement

_CANONICAL = (b"GTAG", b"GCAG", b"ATAC")
_FLANK = 20
_A_RICH = 14
_A_RUN = re.compile(rb"A{10}")
start, end, strand = pl.col("start"), pl.col("end"), pl.col("strand")


class Sequences(NamedTuple):
    spliced: list[bytes]  # on the plus strand where the strand is unknown
    columns: pl.DataFrame  # canonical_splicing (null without introns) and genomic_a_run


def read_sequences(transcripts: Annotation, genome: StrPath) -> Sequences:
    following = start.shift(-1).over("transcript", "contig")
    introns = (
        transcripts.exons.sort("transcript", "start")
        .select("transcript", "contig", "strand", start=end, end=following)
        .filter(end - start >= SHORTEST_INTRON)
    )
    places = transcripts.places
    groups = [
        introns.select("contig", start, end=start + 2),
        introns.select("contig", start=end - 2, end=end),
        places.select("contig", start=(start - 1 - _FLANK).clip(0), end=(start - 1).clip(1)),
        places.select("contig", start=end, end=end + _FLANK),
    ]
    pieces = pl.concat(groups).with_columns(strand=pl.lit("+"))
    found = iter(spliced_sequences(with_pieces(transcripts, pieces), genome))
    spliced, firsts, lasts, lefts, rights = (
        [next(found) for _ in range(len(rows))] for rows in (places, *groups)
    )

    sites = [first + last for first, last in zip(firsts, lasts, strict=True)]
    canonical = (
        introns.with_columns(
            plus=pl.Series([site in _CANONICAL for site in sites], dtype=pl.Boolean),
            minus=pl.Series([reverse_complement(s) in _CANONICAL for s in sites], dtype=pl.Boolean),
        )
        .group_by("transcript")
        .agg(
            canonical_splicing=_on_strand(
                pl.col("plus").all(), pl.col("minus").all(), strand.first()
            )
        )
    )
    flanks = places.with_row_index("transcript").with_columns(
        plus=pl.Series(map(_primes_oligo_dt, rights), dtype=pl.Boolean),
        minus=pl.Series((_primes_oligo_dt(reverse_complement(s)) for s in lefts), dtype=pl.Boolean),
    )
    columns = flanks.join(canonical, "transcript", "left", maintain_order="left").select(
        "canonical_splicing", genomic_a_run=_on_strand(pl.col("plus"), pl.col("minus"), strand)
    )
    return Sequences(spliced, columns)


def _on_strand(plus: pl.Expr, minus: pl.Expr, sign: pl.Expr) -> pl.Expr:
    return (plus & (sign != "-")) | (minus & (sign != "+"))


def _primes_oligo_dt(flank: bytes) -> bool:
    return flank.count(b"A") >= _A_RICH or bool(_A_RUN.search(flank))
