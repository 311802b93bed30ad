"""Where transcripts lie relative to coding genes, in plain words."""

from typing import NamedTuple

import numpy as np

from lncscout.arrays import Flags, Longs
from lncscout.genome.chains import Chains
from lncscout.genome.intervals import LONGEST_CONTIG, Spans, best_of

SENSE, ANTISENSE, INTRONIC = "sense-overlapping", "antisense", "intronic"
DIVERGENT, INTERGENIC = "divergent", "intergenic"
POSITIONS = (INTERGENIC, DIVERGENT, ANTISENSE, INTRONIC, SENSE)
DIVERGENT_RANGE = 1000


class Positions(NamedTuple):
    classes: np.ndarray
    nearest: Longs  # a coding chain; -1 if the contig has none
    distances: Longs  # between the spans; 0 if they overlap


def positions(queries: Chains, coding: Chains) -> Positions:
    """Without a strand, a query is on both, so it is never antisense or divergent."""
    left, right = queries.spans.neighbours(coding.spans)
    nearest = np.where(left.gaps <= right.gaps, left.indices, right.indices)
    distances = np.minimum(left.gaps, right.gaps).clip(0, LONGEST_CONTIG)
    classes = np.where(_is_divergent(queries, coding), DIVERGENT, INTERGENIC).astype(object)

    def mark(names: tuple[str, str], own: Longs, other: Longs, merits: Longs) -> None:
        """`names` are for the opposite and for the same strand, which counts more."""
        is_sense = queries.strands[own] * coding.strands[other] >= 0
        best = best_of(own, is_sense * LONGEST_CONTIG + merits, len(queries))
        found = best >= 0
        classes[found] = np.array(names, object)[is_sense[best[found]].astype(int)]
        nearest[found] = other[best[found]]

    # From the weakest relation to the strongest.
    own, other = queries.spans.pairs(coding.spans)
    mark(
        (ANTISENSE, SENSE),
        own,
        other,
        queries.spans.take(own).shared_with(coding.spans.take(other)),
    )
    hosts, introns = coding.introns()
    own, other = queries.spans.pairs(introns)
    inner, outer = queries.spans.take(own), introns.take(other)
    is_inside = inner.shared_with(outer) == inner.lengths
    mark((INTRONIC, INTRONIC), own[is_inside], hosts[other[is_inside]], -outer.lengths[is_inside])
    distinct = coding.exons.on(coding.strands[coding.exon_owners]).distinct()
    own, other = queries.exons.pairs(coding.exons.take(distinct))
    bases = queries.exons.take(own).shared_with(coding.exons.take(distinct[other]))
    mark((ANTISENSE, SENSE), queries.exon_owners[own], coding.exon_owners[distinct[other]], bases)
    return Positions(classes, nearest, distances)


def _is_divergent(queries: Chains, coding: Chains) -> Flags:
    starts, ends = coding.spans
    upstream = np.where(coding.strands > 0, starts - DIVERGENT_RANGE - 1, ends)
    promoters = Spans(upstream, upstream + DIVERGENT_RANGE + 1).on(-coding.strands)
    first_bases = np.where(queries.strands > 0, queries.spans.starts, queries.spans.ends - 1)
    heads = Spans(first_bases, first_bases + 1).on(queries.strands)
    return np.logical_and(heads.covered_by(promoters.take(coding.strands != 0)), queries.strands)
