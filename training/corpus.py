"""A folder of `SPECIES.CLASS.fa.gz` files whose headers give `family=` and perhaps `cds=`."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lncscout.arrays import Bytes, Longs
from lncscout.errors import InputError
from lncscout.features.units import MARGIN
from lncscout.io.fasta import read_fasta
from lncscout.jit import kernel
from lncscout.sequence.alphabet import AMBIGUOUS_CODON, ATG, BASE_OF_LETTER, encode_codons, is_stop
from lncscout.sequence.batch import offsets_of

FOLDS = 5
CLASSES = ("coding", "cds", "lncrna", "structural")
_MIN_LENGTH = 150
_PER_FAMILY = 2
_NOISY_LABELS = {"zebrafish": 0.4}


@dataclass
class Transcript:
    species: str
    kind: str
    family: str
    sequence: bytes
    cds: tuple[int, int]  # 0-based, half-open, in frame; (0, 0) if non-coding
    longest_orf: int  # in codons
    source: str  # the species, but human Ensembl mRNAs stand apart from the many RefSeq ones
    family_share: float = 1.0  # large families count as two records
    source_weight: float = 1.0  # evens out well and poorly sampled species

    @property
    def coding(self) -> bool:
        return self.kind in ("coding", "cds")

    @property
    def fold(self) -> int:
        return zlib.crc32(self.family.encode()) % FOLDS

    @property
    def weight(self) -> float:
        return self.family_share * self.source_weight


def read_corpus(folder: Path, without_species: Collection[str] = ()) -> list[Transcript]:
    corpus = []
    for path in sorted(folder.glob("*.*.fa*")):
        species, kind = path.name.split(".")[:2]
        if kind in CLASSES and species not in without_species:
            records = (record for record in read_fasta(path) if len(record[1]) >= _MIN_LENGTH)
            corpus += [_transcript(species, kind, *record) for record in records]
    if not {"coding", "lncrna"} <= {transcript.kind for transcript in corpus}:
        raise InputError(str(folder), "needs SPECIES.coding.fa.gz and SPECIES.lncrna.fa.gz files")
    _weigh(corpus)
    return corpus


def _transcript(species: str, kind: str, title: str, sequence: bytes) -> Transcript:
    family = re.search(r"family=(\S+)", title)
    start, end, longest = _longest_orf(
        codons_of([sequence])[0][MARGIN : MARGIN + len(sequence) - 2]
    )
    if annotated := re.search(r"cds=(\d+)-(\d+)", title):
        start, end = int(annotated[1]) - 1, int(annotated[2])
        if end < len(sequence):
            start += (end - start) % 3
    is_human_ensembl = (species, kind) == ("human", "coding") and title.startswith("ENS")
    return Transcript(
        species,
        kind,
        family[1] if family else title.split()[0],
        sequence,
        (start, end) if kind in ("coding", "cds") else (0, 0),
        longest,
        "human_ensembl" if is_human_ensembl else species,
    )


def _weigh(corpus: list[Transcript]) -> None:
    family_sizes = Counter((t.source, t.kind, t.family) for t in corpus)
    totals: Counter[tuple[str, str]] = Counter()
    for (source, kind, _), size in family_sizes.items():
        totals[source, kind] += min(size, _PER_FAMILY)
    for t in corpus:
        t.family_share = min(1, _PER_FAMILY / family_sizes[t.source, t.kind, t.family])
        t.source_weight = (4000 / max(totals[t.source, t.kind], 1000)) ** 0.5
        t.source_weight *= _NOISY_LABELS.get(t.species, 1)


def codons_of(sequences: Sequence[bytes]) -> tuple[Bytes, Longs]:
    """All codons, with margins between sequences, and where each sequence's first codon is."""
    margin = b"N" * MARGIN
    bases = BASE_OF_LETTER[np.frombuffer(margin.join([b"", *sequences, b""]), np.uint8)]
    codons = np.full(len(bases), AMBIGUOUS_CODON, np.uint8)
    _encode(bases, codons)
    return codons, MARGIN + offsets_of([len(sequence) + MARGIN for sequence in sequences])


@kernel
def _encode(bases: Bytes, codons: Bytes) -> None:
    encode_codons(bases, codons)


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
