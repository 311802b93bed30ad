"""Each query's class code and best reference, as gffcompare 0.12 assigns them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lncscout.arrays import Bytes, Flags, Longs
from lncscout.genome.chain_pairs import IN_INTRON, MATCH, relate
from lncscout.genome.chains import Chains
from lncscout.genome.intervals import Spans, best_of

SHORTEST_INTRON = 5  # gffcompare reads a shorter gap as part of the exon
_SHADOW, _ANTISENSE, _RUN_ON, _UNKNOWN = b"sxpu"
_RANKS = np.zeros(256, np.int64)
for _rank, _codes in enumerate(reversed(b"= ck mnj e o s x i y p".split()), 1):
    _RANKS[list(_codes)] = _rank
_SHADOW_SLACK = 10
_RUN_ON_RANGE = 2000
_QUERIES_AT_ONCE = 20_000


class Classes(NamedTuple):
    codes: Bytes
    references: Longs  # chains; -1 for none


class _Pairs(NamedTuple):
    queries: Longs
    references: Longs
    codes: Bytes
    bases: Longs
    sites: Longs


def class_codes(queries: Chains, references: Chains) -> Classes:
    distinct = np.flatnonzero(~_duplicates(references))
    references = references.take(distinct)
    found = Classes(np.full(len(queries), _UNKNOWN, np.uint8), np.full(len(queries), -1))
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        own = slice(first, first + _QUERIES_AT_ONCE)
        _same_strand(
            queries.take(own), references, Classes(found.codes[own], found.references[own])
        )
    queries = _oriented(queries, references, found)
    oriented = np.flatnonzero(references.strands)
    loci = references.take(oriented).loci()
    _run_ons(queries, references, oriented, loci, found)
    _opposite_strand(queries, references, oriented, loci, found)
    return Classes(found.codes, np.append(distinct, -1)[found.references])


def _duplicates(chains: Chains) -> Flags:
    """Which chains lie inside another with the same introns, or fill 80% of a lone exon."""
    own, other = chains.spans.on(chains.strands).pairs(chains.spans.on(chains.strands))
    (starts, ends), lengths, counts = chains.spans, chains.lengths, chains.exon_counts
    is_inside = (starts[own] >= starts[other]) & (ends[own] <= ends[other])
    is_lesser = (lengths[own] < lengths[other]) | (own > other)
    chosen = is_inside & is_lesser & (counts[own] == counts[other])
    pairs = _overlaps(chains, chains, own[chosen], other[chosen])
    return np.isin(np.arange(len(chains)), pairs.queries[pairs.codes == MATCH])


def _overlaps(queries: Chains, references: Chains, own: Longs, other: Longs) -> _Pairs:
    pairs = _Pairs(own, other, np.empty(len(own), np.uint8), *np.empty((2, len(own)), np.int64))
    bounds = [
        np.column_stack([chains.offsets[chosen], chains.offsets[chosen + 1]])
        for chains, chosen in ((queries, own), (references, other))
    ]
    relate(
        *queries.exons,
        bounds[0],
        *references.exons,
        bounds[1],
        pairs.codes,
        pairs.bases,
        pairs.sites,
    )
    return pairs


def _assign(found: Classes, own: Longs, other: Longs, codes: Bytes, *merits: Longs) -> None:
    """Take each query's best pair, by rank and then by each of the merits, if that is a gain."""
    kept = np.flatnonzero(_RANKS[codes] > _RANKS[found.codes[own]])
    for merit in (_RANKS[codes], *merits, -other):
        best = best_of(own[kept], merit[kept], len(found.codes))
        kept = kept[merit[kept] == merit[kept[best[own[kept]]]]]
    found.codes[own[kept]], found.references[own[kept]] = codes[kept], other[kept]


def _same_strand(queries: Chains, references: Chains, found: Classes) -> None:
    own, other = queries.spans.pairs(references.spans)
    agree = queries.strands[own] * references.strands[other] >= 0
    own, other, codes, bases, sites = _overlaps(queries, references, own[agree], other[agree])
    exons, reference_exons = queries.exon_counts[own], references.exon_counts[other]
    likeness = np.where(exons == 1, reference_exons == 1, sites)
    # Of two references, the one with the nearer number of exons; on a tie, the one with fewer.
    nearness = -2 * np.abs(reference_exons - exons) - (reference_exons > exons)
    shape = np.where(_RANKS[codes] > _RANKS[_SHADOW], nearness, reference_exons)
    _assign(found, own, other, codes, likeness, bases, shape, references.lengths[other])


def _oriented(queries: Chains, references: Chains, found: Classes) -> Chains:
    """A query without a strand takes its reference's, or else that of the queries it overlaps."""
    strands = queries.strands.copy()
    follows = (strands == 0) & (_RANKS[found.codes] > _RANKS[_SHADOW])
    strands[follows] = references.strands[found.references[follows]]
    unknown, known = np.flatnonzero(strands == 0), np.flatnonzero(strands)
    own, other = queries.spans.take(unknown).pairs(queries.spans.take(known))
    pairs = _overlaps(queries, queries, unknown[own], known[other])
    shared = np.zeros((len(queries), 3), np.int64)
    np.maximum.at(shared, (pairs.queries, strands[pairs.references]), pairs.bases)
    strands[unknown] = np.sign(shared[unknown, 1] - shared[unknown, -1])
    return replace(queries, strands=strands)


def _run_ons(
    queries: Chains, references: Chains, oriented: Longs, loci: Longs, found: Classes
) -> None:
    hulls = references.spans.take(oriented).hulls(loci)
    longest = oriented[best_of(loci, references.lengths[oriented], len(hulls.starts))]
    strands = references.strands[longest]
    starts = np.where(strands > 0, hulls.ends - 1, hulls.starts - _RUN_ON_RANGE)
    single = np.flatnonzero((queries.exon_counts == 1) & (found.codes == _UNKNOWN))
    own, locus = queries.spans.take(single).pairs(Spans(starts, starts + _RUN_ON_RANGE + 1))
    own, (left, right) = single[own], queries.spans.take(single[own])
    gaps = np.where(strands[locus] > 0, left - hulls.ends[locus], hulls.starts[locus] - right)
    chosen = (queries.strands[own] * strands[locus] >= 0) & (gaps >= 0) & (gaps < _RUN_ON_RANGE)
    codes = np.full(chosen.sum(), _RUN_ON, np.uint8)
    _assign(found, own[chosen], longest[locus[chosen]], codes, -gaps[chosen])


def _opposite_strand(
    queries: Chains, references: Chains, oriented: Longs, loci: Longs, found: Classes
) -> None:
    """A locus that has the query inside an intron gives `i`, whatever its other isoforms do."""
    chosen = np.flatnonzero((queries.strands != 0) & (_RANKS[found.codes] < _RANKS[_SHADOW]))
    turned = queries.take(chosen)
    turned, known = replace(turned, strands=-turned.strands), references.take(oriented)
    own, other = turned.spans.on(turned.strands).pairs(known.spans.on(known.strands))
    bases = _overlaps(turned, known, own, other).bases

    hosts, introns = known.introns()
    introns = introns.on(known.strands[hosts])
    spans = turned.spans.on(turned.strands)
    inner, outer = spans.pairs(introns)
    is_inside = (spans.starts[inner] >= introns.starts[outer]) & (
        spans.ends[inner] <= introns.ends[outer]
    )
    is_inside &= found.codes[chosen[inner]] != IN_INTRON
    inner, outer = inner[is_inside], hosts[outer[is_inside]]
    is_crossing = ~np.isin(own * len(loci) + loci[other], inner * len(loci) + loci[outer])

    owners, own_introns = turned.introns()
    starts, ends = own_introns.on(turned.strands[owners])
    near = Spans(starts - _SHADOW_SLACK, starts + _SHADOW_SLACK + 1)
    shadow, cast_by = near.pairs(Spans(introns.starts, introns.starts + 1))
    is_shadow = np.abs(ends[shadow] - introns.ends[cast_by]) <= _SHADOW_SLACK

    for code, query, reference, merits in (
        (IN_INTRON, inner, outer, []),
        (_ANTISENSE, own[is_crossing], other[is_crossing], [bases[is_crossing]]),
        (_SHADOW, owners[shadow[is_shadow]], hosts[cast_by[is_shadow]], []),
    ):
        codes = np.full(len(query), code, np.uint8)
        _assign(found, chosen[query], oriented[reference], codes, *merits, known.lengths[reference])
