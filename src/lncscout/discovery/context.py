"""What lies around a candidate: its neighbours, and the reads on and beside it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Doubles, Flags, Longs
from lncscout.discovery.coverage import MINUS, PLUS, REPEATED, Gauge
from lncscout.discovery.job import Job
from lncscout.genome.chains import Chains, concatenate
from lncscout.genome.intervals import LONGEST_CONTIG, Spans, join
from lncscout.parallel import map_in_order

_BINS = 16  # on each side
_FLANK = 2000
_LONGEST_BRIDGE = 8000
_MIN_FREE_BINS = 4
_SEEN_DEPTH = 1
_UTR_REACH = 300, 3000


class Neighbourhood(NamedTuple):
    """Columns are the left and the right side. Only genes on the candidate's strand count."""

    gaps: Longs  # from the candidate's locus to the nearest exon
    follows: Flags  # whether the locus lies downstream of that exon
    in_host: Flags  # whether a gene spans the locus


def context_columns(
    job: Job, own: Chains, is_noncoding: Flags, novel: Chains, novel_codes: Flags
) -> pl.DataFrame:
    """`own` are among the `novel` transcripts, of which those that code are neighbours too."""
    loci, reference = own.loci(), job.reference
    known = concatenate(reference.coding, reference.lncrna)
    around = _neighbourhood(own, loci, known)
    genes = concatenate(known, novel.take(novel_codes))
    for column, fuller in zip(around, _neighbourhood(own, loci, genes), strict=True):
        column[is_noncoding] = fuller[is_noncoding]
    places = pl.DataFrame(
        {"in_host_intron": around.in_host, "near_3prime_end": _near_3prime_ends(around, genes)}
    )
    if not job.libraries:
        return places
    explained = concatenate(reference.all, novel.take(novel_codes | (novel.exon_counts > 1)))
    faces_gene = replace(own, strands=-own.strands).shared_bases(explained) * own.strands != 0
    reads = _read_columns(job, own, loci, around, explained)
    return places.with_columns(opposite_gene=faces_gene).hstack(reads)


def _neighbourhood(own: Chains, loci: Longs, genes: Chains) -> Neighbourhood:
    hulls = own.spans.hulls(loci).take(loci)
    gaps = np.full((len(own), 2), LONGEST_CONTIG)
    follows, in_host = np.zeros((len(own), 2), bool), np.zeros(len(own), bool)
    for strand in (1, -1):
        side, may_be = genes.take(genes.strands * strand >= 0), own.strands * strand >= 0
        for column, neighbours in enumerate(hulls.neighbours(side.exons)):
            is_nearer = may_be & (neighbours.gaps < gaps[:, column])
            gaps[is_nearer, column] = neighbours.gaps[is_nearer].clip(0)
            follows[is_nearer, column] = (column == 0) == (strand > 0)
        in_host |= may_be & (hulls.covered_by(side.spans) == hulls.lengths)
    return Neighbourhood(gaps, follows, in_host)


def _near_3prime_ends(around: Neighbourhood, genes: Chains) -> Flags:
    """Whether an unannotated UTR could reach the locus, given how densely the genes lie."""
    starts, ends = genes.spans.merged()
    between = starts[1:] - ends[:-1]
    between = between[between < LONGEST_CONTIG]
    reach = np.clip(np.median(between) / 2 if len(between) else np.inf, *_UTR_REACH)
    return np.asarray((around.follows & (around.gaps <= reach)).any(axis=1) & ~around.in_host)


def _read_columns(
    job: Job, own: Chains, loci: Longs, around: Neighbourhood, explained: Chains
) -> pl.DataFrame:
    """Depths are sums over all samples. The exons of `explained` are no background."""
    libraries = job.libraries
    firsts = np.unique(loci, return_index=True)[1]
    bins = _flanks(own.spans.hulls(loci), around.gaps[firsts])
    locus_strands = np.sign(np.bincount(loci, own.strands)).astype(np.int8)
    bin_strands = np.repeat(locus_strands, 2 * _BINS)
    exon_count, (intron_owners, introns) = len(own.exons.starts), own.introns()
    gauge = Gauge(job.axis, join(own.exons, bins), introns)
    strands = np.concatenate([own.strands[own.exon_owners], bin_strands])

    def depth(bases: Longs) -> Doubles:
        return np.asarray(own.sum_over_exons(bases[:exon_count]) / own.lengths)

    sense, tracks = np.zeros(len(strands), np.int64), np.zeros((4, len(own)))
    crossings = np.zeros(len(intron_owners), int)
    by_sample: dict[str, Doubles] = {}
    for library, (bases, junction_reads) in zip(
        libraries, map_in_order(gauge.measure, libraries, job.threads), strict=True
    ):
        total = bases[PLUS] + bases[MINUS]
        is_known = (strands != 0) & library.is_stranded
        own_strand = np.where(is_known, np.where(strands > 0, bases[PLUS], bases[MINUS]), total)
        sense += own_strand
        crossings += junction_reads
        tracks += [
            depth(b) for b in (own_strand * is_known, total - own_strand, bases[REPEATED], total)
        ]
        by_sample[library.sample] = by_sample.get(library.sample, 0) + depth(own_strand)
    depths, (oriented, opposite, repeated, everything) = depth(sense), tracks

    profile = (sense[exon_count:] / bins.lengths).reshape(-1, 2, _BINS)
    is_stranded = all(library.is_stranded for library in libraries)
    is_free = (explained.cover(bins, bin_strands * is_stranded) == 0).reshape(profile.shape)
    background = _background(profile, is_free)[loci]
    lowest = np.where(around.gaps <= _LONGEST_BRIDGE, profile.min(axis=2)[loci], np.nan)
    bridges = np.nan_to_num(lowest) / depths.clip(1)[:, None]
    fewest = np.full(len(own), np.inf)
    np.minimum.at(fewest, intron_owners, crossings)
    with np.errstate(invalid="ignore"):
        columns = {
            "depth": depths,
            "background_depth": background,
            "upstream_bridge": np.where(around.follows, bridges, 0).max(axis=1),
            "downstream_bridge": np.where(around.follows, 0, bridges).max(axis=1),
            "sense_share": oriented / (oriented + opposite),
            "multi_mapped_share": repeated / everything,
        }
    return (
        pl.DataFrame(columns)
        .fill_nan(None)
        .select(pl.all().round(3))
        .with_columns(
            junction_reads=pl.Series(fewest).cast(pl.Int64, strict=False),
            samples=sum(seen >= _SEEN_DEPTH for seen in by_sample.values()),
        )
    )


def _flanks(hulls: Spans, gaps: Longs) -> Spans:
    """Bins outward from each locus: up to a near neighbour, or else over a fixed stretch."""
    reach = np.where(gaps <= _LONGEST_BRIDGE, gaps, _FLANK).clip(_BINS)
    steps = reach[:, :, None] * np.arange(_BINS + 1) // _BINS
    edges = np.stack(
        [hulls.starts[:, None] - steps[:, 0, ::-1], hulls.ends[:, None] + steps[:, 1]], 1
    )
    return Spans(edges[:, :, :-1].ravel(), edges[:, :, 1:].ravel())


def _background(profile: Doubles, is_free: Flags) -> Doubles:
    """The mean of the two sides' medians, over the bins where no gene explains the reads."""
    counts = is_free.sum(axis=2)
    ordered = np.sort(np.where(is_free, profile, np.inf), axis=2)
    medians = np.take_along_axis(ordered, counts[:, :, None] // 2, axis=2)[:, :, 0]
    is_usable = counts >= _MIN_FREE_BINS
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(is_usable, medians, 0).sum(axis=1) / is_usable.sum(axis=1))
