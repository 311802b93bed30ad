"""Fragments per gene, by the rules of htseq-count's union mode."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lncscout.arrays import Flags, Longs, Tinies
from lncscout.discovery.alignments import AlignedLibrary, step_at
from lncscout.genome.chains import Chains
from lncscout.genome.intervals import MINUS_SIDE, Axis, Spans
from lncscout.io.bam import MATE_UNMAPPED, PAIRED, SECOND_MATE, UNMAPPED
from lncscout.jit import kernel

FATES = ("assigned", "no_gene", "ambiguous", "multi_mapped", "unmapped")
# A fragment's fate is a gene's number or one of these. Of two mates', the lower wins.
_MULTI_MAPPED, _AMBIGUOUS, _NO_GENE = -3, -2, -1


class Steps(NamedTuple):
    """From `bounds[i]` to the next bound, the axis belongs to `genes[i]`."""

    bounds: Longs
    genes: Longs


class Counter:
    def __init__(self, axis: Axis, chains: Chains, genes: Longs) -> None:
        """`genes` has each chain's gene, from 0."""
        self._axis, self._gene_count = axis, int(genes.max(initial=-1)) + 1
        owners, exons = chains.stranded_exons()
        self._stranded = _steps(exons, genes[owners])
        self._unstranded = _steps(chains.exons, genes[chains.exon_owners])

    def count(self, library: AlignedLibrary) -> tuple[Longs, dict[str, int]]:
        """Each gene's fragments, and how many met each of `FATES`."""
        steps = self._stranded if library.is_stranded else self._unstranded
        totals, unmapped = np.zeros(self._gene_count + 3, np.int64), 0
        waiting = pl.DataFrame(schema={"key": pl.Int64, "fate": pl.Int64})

        def tally(fates: Longs) -> None:
            totals[:] += np.bincount(fates + 3, minlength=len(totals))

        for reads, strands in library.reads(self._axis):
            fates = np.empty(len(strands), np.int64)
            blocks = reads.offsets, reads.starts, reads.ends
            _assign(*steps, *blocks, strands, reads.is_unique, fates)
            is_mapped = reads.flags & UNMAPPED == 0
            has_mate = reads.flags & (PAIRED | MATE_UNMAPPED) == PAIRED
            unmapped += int((~is_mapped & ~has_mate & (reads.flags & SECOND_MATE == 0)).sum())
            tally(fates[is_mapped & ~has_mate])
            paired = is_mapped & has_mate
            mates = pl.DataFrame({"key": reads.pair_keys[paired], "fate": fates[paired]})
            fate = pl.col("fate")
            pairs = (
                pl.concat([waiting, mates])
                .group_by("key")
                .agg(fate.min(), high=fate.max(), reads=pl.len())
            )
            waiting = pairs.filter(reads=1).select("key", "fate")
            low, high = pairs.filter(pl.col("reads") > 1).select("fate", "high").to_numpy().T
            tally(
                np.where(
                    low == _NO_GENE, high, np.where((low < 0) | (low == high), low, _AMBIGUOUS)
                )
            )
        tally(waiting["fate"].to_numpy())
        counts = totals[3:]
        return counts, dict(
            zip(FATES, map(int, [counts.sum(), *totals[2::-1], unmapped]), strict=True)
        )


def _steps(exons: Spans, genes: Longs) -> Steps:
    """Where the mean and the mean square of the genes' numbers agree, there is only one gene."""
    bounds, places = np.unique(np.concatenate([[0], *exons]), return_inverse=True)
    sums = np.zeros((len(bounds), 3), np.int64)
    powers = genes[:, None] ** np.arange(3)
    np.add.at(sums, places[1:], np.vstack([powers, -powers]))
    count, total, squares = sums.cumsum(axis=0).T
    gene = total // count.clip(1)
    is_alone = (gene * count == total) & (gene * total == squares)
    return Steps(bounds, np.where(count == 0, _NO_GENE, np.where(is_alone, gene, _AMBIGUOUS)))


@kernel
def _assign(
    bounds: Longs,
    genes: Longs,
    offsets: Longs,
    starts: Longs,
    ends: Longs,
    strands: Tinies,
    is_unique: Flags,
    fates: Longs,
) -> None:
    for read in range(len(fates)):
        fate, lift = _NO_GENE, MINUS_SIDE if strands[read] < 0 else 0
        for block in range(offsets[read], offsets[read + 1]):
            step = step_at(bounds, starts[block] + lift)
            while step < len(bounds) and bounds[step] < ends[block] + lift:
                if genes[step] != _NO_GENE and genes[step] != fate:
                    fate = genes[step] if fate == _NO_GENE else _AMBIGUOUS
                step += 1
        fates[read] = fate if is_unique[read] else _MULTI_MAPPED
