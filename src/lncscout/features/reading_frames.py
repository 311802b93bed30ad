"""Plain ORFs, as the published tools define them: from the first ATG to the next stop."""

import numpy as np

from lncscout.arrays import Bytes, Flags, Floats, Longs
from lncscout.features.sample import Sample, Spans, codons_of, shared
from lncscout.features.words import Words
from lncscout.jit import kernel, subkernel
from lncscout.sequence.alphabet import AMBIGUOUS_CODON, ATG, STOPS, is_stop

# Which ORFs may run off a record's end. Combine them with `|`.
COMPLETE, NO_STOP, NO_START, NO_ENDS = 0, 1, 2, 4


@shared
def ranked_orfs(sample: Sample, allowed: int, top: int, ties_by_frame: bool) -> list[Spans]:
    """Each record's `top` longest ORFs with their stops; an empty span where there is none.

    Of equally long ones the earlier comes first, or with `ties_by_frame` that in the lower frame.
    """
    starts = np.tile(sample.whole.starts, (top, 1))
    ends = starts.copy()
    _rank(codons_of(sample), sample.batch.offsets, allowed, ties_by_frame, starts, ends)
    return [Spans(*bounds) for bounds in zip(starts, ends, strict=True)]


def longest_orf(sample: Sample, allowed: int = NO_STOP) -> Spans:
    return ranked_orfs(sample, allowed, 1, False)[0]


def has_stop(sample: Sample, orfs: Spans) -> Flags:
    return np.isin(codons_of(sample)[(orfs.ends - 3).clip(0)], STOPS) & (orfs.lengths > 0)


def flanks(sample: Sample, orfs: Spans) -> tuple[Spans, Spans]:
    """The presumed 5' and 3' UTRs. Without an ORF both are empty."""
    whole = sample.whole
    utr3 = Spans(orfs.ends, np.where(orfs.lengths > 0, whole.ends, orfs.ends))
    return Spans(whole.starts, orfs.starts), utr3


def codon_words(sample: Sample) -> Words:
    """Kind 64 is any ambiguous codon."""
    return Words(codons_of(sample).astype(np.int32), 3, AMBIGUOUS_CODON + 1)


def codon_counts(sample: Sample, spans: Spans) -> Floats:
    return codon_words(sample).counts(spans, 3)[:, :AMBIGUOUS_CODON]


@shared
def orf_codon_counts(sample: Sample) -> Floats:
    return codon_counts(sample, longest_orf(sample))


@subkernel
def _insert(start: int, end: int, ties_by_frame: bool, starts: Longs, ends: Longs) -> None:
    for rank in range(len(starts) - 1, -1, -1):
        gain = end - start - (ends[rank] - starts[rank])
        if gain < 0 or (gain == 0 and (ties_by_frame or start >= starts[rank])):
            return
        if rank + 1 < len(starts):
            starts[rank + 1], ends[rank + 1] = starts[rank], ends[rank]
        starts[rank], ends[rank] = start, end


@kernel
def _rank(
    codons: Bytes, offsets: Longs, allowed: int, ties_by_frame: bool, starts: Longs, ends: Longs
) -> None:
    for record in range(len(offsets) - 1):
        own_starts, own_ends = starts[:, record], ends[:, record]
        limit = offsets[record + 1] - 2
        for edge in range(offsets[record], offsets[record] + 3):
            opened, is_first, i = -1, True, edge
            while i < limit:
                codon = codons[np.uint64(i)]
                opened = i if (codon == ATG) & (opened < 0) else opened
                i += 3
                if is_stop(codon):
                    start = edge if is_first and allowed & NO_START else opened
                    if start >= 0:
                        _insert(start, i, ties_by_frame, own_starts, own_ends)
                    opened, is_first = -1, False
            start = edge if is_first and allowed & NO_ENDS else opened
            if start >= 0 and allowed & NO_STOP:
                _insert(start, i, ties_by_frame, own_starts, own_ends)
