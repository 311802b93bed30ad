"""A labelled transcript, as training sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lncscout.arrays import Bytes, Longs
from lncscout.features.units import MARGIN
from lncscout.jit import kernel
from lncscout.sequence.alphabet import (
    AMBIGUOUS_CODON,
    ATG,
    BASE_OF_LETTER,
    CODONS,
    fill_codons,
    is_stop,
)
from lncscout.sequence.batch import offsets_of
from lncscout.sequence.genetic_code import GeneticCode

PER_FAMILY = 2  # a family counts as at most this many records


@dataclass
class Transcript:
    kind: str  # coding, cds, lncrna, structural, or a stand-in for lncRNAs
    family: str
    sequence: bytes
    cds: tuple[int, int]  # 0-based, half-open, in frame; (0, 0) if non-coding
    longest_orf: int  # in codons
    species: str = ""
    source: str = ""  # the species, or a part of it whose annotation differs from the rest
    fold: int = 0
    family_share: float = 1.0
    source_weight: float = 1.0  # evens out well and poorly sampled species

    @property
    def coding(self) -> bool:
        return self.kind in ("coding", "cds")

    @property
    def weight(self) -> float:
        return self.family_share * self.source_weight


def new_transcript(kind: str, family: str, sequence: bytes) -> Transcript:
    """The CDS of a coding one is taken to be its longest ORF."""
    start, end, longest = _longest_orf(_own_codons(sequence))
    cds = (start, end) if kind in ("coding", "cds") else (0, 0)
    return Transcript(kind, family, sequence, cds, longest)


def in_standard_code(transcript: Transcript, code: GeneticCode) -> Transcript:
    """A copy whose CDS says the same in the standard genetic code."""
    if code.number == 1 or not transcript.coding:
        return transcript
    codons = _own_codons(transcript.sequence)
    standard = code.standard_codons[codons]
    start, end, longest = _longest_orf(standard)
    letters = bytearray(transcript.sequence)
    for i in start + 3 * np.flatnonzero((standard != codons)[start:end:3]):
        letters[i : i + 3] = CODONS[standard[i]].encode()
    return replace(transcript, sequence=bytes(letters), cds=(start, end), longest_orf=longest)


def _own_codons(sequence: bytes) -> Bytes:
    return codons_of([sequence])[0][MARGIN : -MARGIN - 2]


def codons_of(sequences: Sequence[bytes]) -> tuple[Bytes, Longs]:
    """All codons, with margins between sequences, and where each sequence's first codon is."""
    margin = b"N" * MARGIN
    bases = BASE_OF_LETTER[np.frombuffer(margin.join([b"", *sequences, b""]), np.uint8)]
    codons = np.full(len(bases), AMBIGUOUS_CODON, np.uint8)
    fill_codons(bases, codons)
    return codons, MARGIN + offsets_of([len(sequence) + MARGIN for sequence in sequences])


@kernel
def _longest_orf(codons: Bytes) -> tuple[int, int, int]:
    """Bounds of the presumed CDS, which may be open-ended, and the longest ATG ORF's codons."""
    best_start = best_end = best = longest = 0
    for frame in range(3):
        start, is_first = -1, True
        for i in range(frame, len(codons), 3):
            if codons[i] == ATG and start < 0:
                start = i
            if is_stop(codons[i]) or i + 3 >= len(codons):
                if start >= 0:
                    longest = max(longest, (i - start) // 3)
                length = i - start if start >= 0 else 0
                if is_first and (start < 0 or start > 150):
                    start, length = frame, i - 60
                if length > best:
                    best_start, best_end, best = start, i + 3, length
                start, is_first = -1, False
    return best_start, best_end, longest
