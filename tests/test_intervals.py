"""Interval arithmetic against definitions by sets of bases."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lncscout.genome.chains import Chains
from lncscout.genome.intervals import CONTIG_ROOM, Spans
from lncscout.sequence.batch import offsets_of

intervals = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 15)), max_size=12).map(
    lambda pairs: [range(CONTIG_ROOM + start, CONTIG_ROOM + start + size) for start, size in pairs]
)
transcripts = st.lists(
    st.tuples(st.sampled_from([1, -1]), st.sets(st.integers(1, 90), min_size=2, max_size=6)),
    max_size=8,
)


def spans_of(ranges):
    return Spans(*np.array([(r.start, r.stop) for r in ranges], np.int64).reshape(-1, 2).T)


@given(intervals, intervals)
def test_pairs_and_cover(first, second):
    own, other = spans_of(first).pairs(spans_of(second))
    expected = [(i, j) for i, a in enumerate(first) for j, b in enumerate(second) if {*a} & {*b}]
    assert sorted(zip(own, other, strict=True)) == expected
    covered = set().union(*second)
    assert spans_of(first).covered_by(spans_of(second)).tolist() == [
        len({*a} & covered) for a in first
    ]


@given(intervals, intervals)
def test_the_nearer_neighbour_is_the_nearest_span(first, second):
    left, right = spans_of(first).neighbours(spans_of(second))
    for i, own in enumerate(first):
        side = left if left.gaps[i] <= right.gaps[i] else right
        gaps = [max(own.start - other.stop, other.start - own.stop, 0) for other in second]
        if gaps:
            assert gaps[side.indices[i]] == min(gaps) == max(side.gaps[i], 0)
        else:
            assert side.indices[i] == -1


@given(transcripts)
def test_loci_are_linked_by_shared_bases_on_a_strand(described):
    strands = np.array([strand for strand, _ in described], np.int8)
    exons = [list(map(range, sorted(ends)[::2], sorted(ends)[1::2])) for _, ends in described]
    counts = offsets_of([len(own) for own in exons])
    loci = Chains(spans_of([e for own in exons for e in own]), counts, strands, counts[1:]).loci()
    groups = list(range(len(exons)))
    for i, j in combinations(range(len(exons)), 2):
        if strands[i] == strands[j] and set().union(*exons[i]) & set().union(*exons[j]):
            groups = [groups[i] if group == groups[j] else group for group in groups]
    assert all(
        (loci[i] == loci[j]) == (groups[i] == groups[j])
        for i, j in combinations(range(len(exons)), 2)
    )
