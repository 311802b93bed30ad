"""How many read bases fall in given spans, and how many reads cross given introns."""

from typing import NamedTuple

import numpy as np

from lncscout.arrays import Flags, Longs, Tinies
from lncscout.discovery.alignments import AlignedLibrary, step_at
from lncscout.genome.intervals import Axis, Spans
from lncscout.jit import kernel

PLUS, MINUS, REPEATED = range(3)  # unstranded reads are all on PLUS


class Coverage(NamedTuple):
    bases: Longs  # tracks by spans
    junction_reads: Longs


class Gauge:
    def __init__(self, axis: Axis, spans: Spans, introns: Spans) -> None:
        self._axis = axis
        self._bounds, places = np.unique(np.concatenate([[0], *spans]), return_inverse=True)
        self._firsts, self._lasts = places[1:].reshape(2, -1)
        self._introns, self._intron_of = np.unique(_keys(*introns), return_inverse=True)

    def measure(self, library: AlignedLibrary) -> Coverage:
        bases = np.zeros((len(self._bounds) + 1, 3), np.int64)
        crossings = np.zeros(len(self._introns) + 1, np.int64)
        for reads, strands in library.reads(self._axis):
            blocks = reads.offsets, reads.starts, reads.ends
            _add_bases(self._bounds, *blocks, strands, reads.is_unique, bases[1:])
            before = np.flatnonzero(np.diff(reads.owners) == 0)
            keys = _keys(reads.ends[before], reads.starts[before + 1])
            found = np.searchsorted(self._introns, keys)
            np.add.at(crossings, found[np.append(self._introns, 0)[found] == keys], 1)
        totals = bases.cumsum(axis=0)
        return Coverage((totals[self._lasts] - totals[self._firsts]).T, crossings[self._intron_of])


def _keys(starts: Longs, ends: Longs) -> Longs:
    return np.asarray(starts * 0x2545F4914F6CDD1D + ends)


@kernel
def _add_bases(
    bounds: Longs,
    offsets: Longs,
    starts: Longs,
    ends: Longs,
    strands: Tinies,
    is_unique: Flags,
    bases: Longs,
) -> None:
    for read in range(len(strands)):
        track = MINUS if strands[read] < 0 else PLUS
        for block in range(offsets[read], offsets[read + 1]):
            start, end = starts[block], ends[block]
            step = step_at(bounds, start)
            while step + 1 < len(bounds) and bounds[step] < end:
                inside = min(end, bounds[step + 1]) - max(start, bounds[step])
                bases[step, track] += inside
                bases[step, REPEATED] += 0 if is_unique[read] else inside
                step += 1
