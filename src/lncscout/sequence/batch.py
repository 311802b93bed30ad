"""A few megabases of transcripts in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lncscout.arrays import Bytes, Longs

BATCH_BASES = 2_000_000
MIN_LNCRNA_LENGTH = 200
MAX_TRANSCRIPT_LENGTH = 10_000_000
TOO_LONG = (
    f"longer than the limit of {MAX_TRANSCRIPT_LENGTH // 1_000_000} Mb for a transcript; "
    "if this is a genome, give its annotation as the input and the genome with --genome"
)


@dataclass(frozen=True)
class Batch:
    """Transcripts end to end: record `i` is `letters[offsets[i] : offsets[i + 1]]`."""

    ids: list[str]
    titles: list[bytes]  # whole header lines, without the leading mark
    letters: Bytes  # ASCII, as in the input
    offsets: Longs

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.offsets)

    def sequence(self, index: int) -> bytes:
        return self.letters[self.offsets[index] : self.offsets[index + 1]].tobytes()


def offsets_of(lengths: Sequence[int] | Longs) -> Longs:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def concatenate(batches: Sequence[Batch]) -> Batch:
    return Batch(
        list(chain.from_iterable(batch.ids for batch in batches)),
        list(chain.from_iterable(batch.titles for batch in batches)),
        np.concatenate([batch.letters for batch in batches]),
        offsets_of(np.concatenate([batch.lengths for batch in batches])),
    )


def batch_of(
    sequences: Sequence[bytes], ids: Sequence[str] = (), titles: Sequence[bytes] = ()
) -> Batch:
    letters = np.frombuffer(bytearray().join(sequences), np.uint8)
    return Batch(
        list(ids), list(titles), letters, offsets_of([len(sequence) for sequence in sequences])
    )
