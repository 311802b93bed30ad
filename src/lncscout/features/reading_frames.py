"""Plain ORFs, as the published tools define them: from the first ATG to the next stop."""

import numpy as np

from lncscout.arrays import Bytes, Flags, Floats, Ints, Longs
from lncscout.features.orfs import find_signals
from lncscout.features.sample import Sample, codons_of, shared
from lncscout.features.words import Words
from lncscout.genome.intervals import Spans
from lncscout.jit import as_int, kernel, subkernel
from lncscout.sequence.alphabet import AMBIGUOUS_CODON, ATG, STOPS

# Which ORFs may run off a record's end. Combine them with `|`.
COMPLETE, NO_STOP, NO_START, NO_ENDS = 0, 1, 2, 4
_CLOSED = 1 << 40


@shared
def ranked_orfs(sample: Sample, allowed: int, top: int, ties_by_frame: bool) -> list[Spans]:
    """Each record's `top` longest ORFs with their stops; an empty span where there is none.

    Of equally long ones the earlier comes first, or with `ties_by_frame` that in the lower frame.
    """
    starts, ends = np.zeros((2, len(sample), top), np.int64)
    signals = np.empty(sample.lengths.max(initial=0) + 1, np.int32)
    _rank(codons_of(sample), sample.batch.offsets, allowed, ties_by_frame, signals, starts, ends)
    origins = sample.whole.starts
    return [Spans(origins + starts[:, rank], origins + ends[:, rank]) for rank in range(top)]


def longest_orf(sample: Sample, allowed: int = NO_STOP) -> Spans:
    return ranked_orfs(sample, allowed, 1, False)[0]


def has_stop(sample: Sample, orfs: Spans) -> Flags:
    return np.isin(codons_of(sample)[(orfs.ends - 3).clip(0)], STOPS) & (orfs.lengths > 0)


def flanks(sample: Sample, orfs: Spans) -> tuple[Spans, Spans]:
    """The presumed 5' and 3' UTRs. Without an ORF both are empty."""
    whole = sample.whole
    utr3 = Spans(orfs.ends, np.where(orfs.lengths > 0, whole.ends, orfs.ends))
    return Spans(whole.starts, orfs.starts), utr3


def codon_counts(sample: Sample, spans: Spans) -> Floats:
    return Words(codons_of(sample), 3, AMBIGUOUS_CODON + 1).counts(spans, 3)[:, :AMBIGUOUS_CODON]


@shared
def orf_codon_counts(sample: Sample) -> Floats:
    return codon_counts(sample, longest_orf(sample))


@subkernel
def _insert(start: int, end: int, ties_by_frame: bool, starts: Longs, ends: Longs) -> None:
    for rank in range(len(starts) - 1, -1, -1):
        gain, lead = end - start - (ends[rank] - starts[rank]), starts[rank] - start
        if gain == 0 and ties_by_frame and starts[rank] % 3 != start % 3:
            lead = starts[rank] % 3 - start % 3
        if gain < 0 or (gain == 0 and lead <= 0):
            return
        if rank + 1 < len(starts):
            starts[rank + 1], ends[rank + 1] = starts[rank], ends[rank]
        starts[rank], ends[rank] = start, end


@kernel
def _rank(
    codons: Bytes,
    offsets: Longs,
    allowed: int,
    ties_by_frame: bool,
    signals: Ints,
    starts: Longs,
    ends: Longs,
) -> None:
    """Bounds count from each record's start. Only a new long ORF takes a branch."""
    opened = np.empty(3, np.int64)
    for record in range(len(starts)):
        size = offsets[record + 1] - offsets[record]
        own = codons[offsets[record] : offsets[record] + max(size - 2, 0)]
        own_starts, own_ends, shortest = starts[record], ends[record], 1
        for frame in range(3):
            opened[frame] = frame if allowed & NO_START else _CLOSED
        for at in signals[: find_signals(own, signals)]:
            frame = as_int(np.uint32(at) % np.uint32(3))
            start, stops = opened[frame], own[np.uint32(at)] != ATG
            opened[frame] = _CLOSED if stops else min(start, at)
            if (at + 3 - start) * stops >= shortest:
                _insert(start, at + 3, ties_by_frame, own_starts, own_ends)
                shortest = max(own_ends[-1] - own_starts[-1], 1)
        for frame in range(3 if allowed & NO_STOP else 0):
            start, end = opened[frame], size - (size - frame) % 3
            while not allowed & NO_ENDS and start < len(own) and own[start] != ATG:
                start += 3
            if start < end:
                _insert(start, end, ties_by_frame, own_starts, own_ends)
