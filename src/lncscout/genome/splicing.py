"""Spliced transcript sequences, from an annotation and one pass over its genome."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from lncscout.arrays import Bytes, Flags, Longs
from lncscout.errors import InputError
from lncscout.io.annotation import Annotation
from lncscout.io.fasta import describe_bad_letter
from lncscout.io.genome import read_contigs
from lncscout.io.source import Source, StrPath, open_source
from lncscout.jit import as_int, kernel
from lncscout.sequence.alphabet import COMPLEMENT, NUCLEOTIDES
from lncscout.sequence.batch import BATCH_BASES, Batch, offsets_of

_COMPLEMENT = np.frombuffer(COMPLEMENT, np.uint8)
_SPACE = 32
_NAMES_SHOWN = 4


def splice(annotation: Annotation, genome: Source) -> Iterator[Batch]:
    """Yield the transcripts in order. Only the exonic part of the genome is held in memory.

    An exon without a `line`, which no user wrote, may pass its contig's end; it gets N there.
    """
    exons, regions = _exonic_regions(annotation.exons)
    exonic, contig_lengths = _read_regions(regions, genome)
    check_contigs(annotation, genome.name, contig_lengths)

    sources, lengths = exons["at"].to_numpy(), (exons["end"] - exons["start"]).to_numpy()
    reverse = (exons["strand"] == "-").to_numpy()
    offsets = offsets_of(annotation.transcripts["length"].to_numpy())
    cuts = np.unique(
        [*np.searchsorted(offsets, range(0, offsets[-1], BATCH_BASES)), len(offsets) - 1]
    )
    exon_cuts = np.searchsorted(exons["transcript"].to_numpy(), cuts)
    for (first, last), exon_range in zip(pairwise(cuts), pairwise(exon_cuts), strict=True):
        own = slice(*exon_range)
        letters = np.empty(offsets[last] - offsets[first], np.uint8)
        _join_exons(exonic, sources[own].copy(), lengths[own].copy(), reverse[own].copy(), letters)
        ids = annotation.transcripts["id"][int(first) : int(last)].to_list()
        titles = [name.encode() for name in ids]
        yield Batch(ids, titles, letters, offsets[first : last + 1] - offsets[first])


def spliced_sequences(annotation: Annotation, genome: StrPath) -> list[bytes]:
    """In upper case."""
    with open_source(genome) as source:
        return [b.sequence(i).upper() for b in splice(annotation, source) for i in range(len(b))]


def with_pieces(annotation: Annotation, pieces: pl.DataFrame) -> Annotation:
    """Append rows of `contig`, `start`, `end` and `strand` as single-exon transcripts."""
    start, end = pl.col("start"), pl.col("end")
    name = pl.format("{}:{}-{}", "contig", start + 1, end)
    place = ["contig", "start", "end", "strand"]
    named = pieces.with_columns(id=name, gene=name, length=end - start).drop(place)
    return annotation.followed_by(named, pieces.select(place).with_row_index("transcript"))


def _exonic_regions(exons: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Merge exons into regions. `at` is where each starts once the regions are laid end to end."""
    start, end, at = pl.col("start"), pl.col("end"), pl.col("at")
    by_place = exons.with_row_index("order").sort("contig", "start")
    is_apart = (start > end.cum_max().shift()).over("contig").fill_null(True)
    by_place = by_place.with_columns(region=is_apart.cum_sum() - 1)
    regions = (
        by_place.group_by("region", maintain_order=True)
        .agg(pl.col("contig").first(), start.min(), end.max())
        .with_columns(at=(end - start).cum_sum() - (end - start))
    )
    shift = regions.select(at - start).to_series().gather(by_place["region"])
    return by_place.with_columns(at=start + shift).sort("order"), regions


def _read_regions(regions: pl.DataFrame, genome: Source) -> tuple[Bytes, dict[str, int]]:
    starts, ends, places = (
        regions[name].to_numpy(writable=True) for name in ("start", "end", "at")
    )
    exonic = np.full((ends - starts).sum(), ord("N"), np.uint8)
    bounds = regions.group_by("contig").agg(pl.col("region").min(), last=pl.col("region").max() + 1)
    regions_of = {contig: (first, last) for contig, first, last in bounds.iter_rows()}
    lengths: dict[str, int] = {}
    contig, first, last = "", 0, 0
    for piece in read_contigs(genome):
        if isinstance(piece, str):
            contig = piece
            if contig in lengths:
                raise genome.error(f"duplicate sequence name {contig!r}")
            lengths[contig] = 0
            first, last = regions_of.get(contig, (0, 0))
        elif piece:
            text = np.frombuffer(piece, np.uint8)
            own = slice(first, last)
            lengths[contig], done, written, filled = _copy_regions(
                text, lengths[contig], starts[own], ends[own], places[own], exonic
            )
            first += done
            if bad := exonic[written:filled].tobytes().translate(None, NUCLEOTIDES):
                raise genome.error(describe_bad_letter(bad[0], contig.encode()))
    return exonic, lengths


@kernel
def _copy_regions(
    text: Bytes, position: int, starts: Longs, ends: Longs, places: Longs, exonic: Bytes
) -> tuple[int, int, int, int]:
    """Copy what the regions cover of `text`, which begins at `position` of its contig.

    Return the position after it, how many regions are complete, and the span that was written.
    """
    region = written = filled = 0
    for block_start in range(0, len(text), 256):
        block = text[block_start : block_start + 256]
        bases = np.uint16(0)
        for i in range(len(block)):
            bases = np.uint16(bases + (block[i] > _SPACE))
        if region == len(starts) or position + bases <= starts[region]:
            position += as_int(bases)
            continue
        for letter in block:
            if letter > _SPACE:
                if region < len(starts) and position >= starts[region]:
                    at = places[region] + position - starts[region]
                    exonic[at] = letter
                    written, filled = written if filled else at, at + 1
                    region += position + 1 == ends[region]
                position += 1
    return position, region, written, filled


@kernel
def _join_exons(exonic: Bytes, sources: Longs, lengths: Longs, reverse: Flags, out: Bytes) -> None:
    filled = 0
    for exon in range(len(sources)):
        length = lengths[exon]
        source, target = exonic[sources[exon] :], out[filled:]
        if reverse[exon]:
            for i in range(length):
                target[i] = _COMPLEMENT[source[np.uint64(length - 1 - i)]]
        else:
            for i in range(length):
                target[i] = source[i]
        filled += length


def check_contigs(annotation: Annotation, genome: str, lengths: dict[str, int]) -> None:
    def some(names: list[str]) -> str:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more

    size = pl.col("contig").replace_strict(lengths, default=None, return_dtype=pl.Int64)
    exons = annotation.exons.drop_nulls("line").with_columns(size=size)
    unknown = exons.filter(pl.col("size").is_null()).sort("line")
    if len(unknown):
        missing = some(unknown["contig"].unique(maintain_order=True).to_list())
        problem = f"chromosome names differ: {genome} lacks {missing}; it has {some(list(lengths))}"
        raise InputError(annotation.source, problem, unknown["line"][0])
    beyond = exons.filter(pl.col("end") > pl.col("size")).sort("line")
    if len(beyond):
        exon = beyond.row(0, named=True)
        name = annotation.transcripts["id"][exon["transcript"]]
        problem = (
            f"an exon of {name!r} ends at {exon['end']:,}, past the end of {exon['contig']!r} "
            f"({exon['size']:,} nt in {genome}); is that another assembly, or truncated?"
        )
        raise InputError(annotation.source, problem, exon["line"])
