"""NCBI's genetic codes, as differences from the standard one."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from lncscout.arrays import Bytes
from lncscout.errors import UsageError
from lncscout.sequence.alphabet import AMBIGUOUS_CODON, BASE_OF_LETTER, CODONS

STANDARD_RESIDUES = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLFX"

# In tables 27, 28 and 31 some codons stop only near the 3' end. They are read as sense.
_REASSIGNED = {
    1: "",
    2: "AGA=* AGG=* ATA=M TGA=W",
    3: "ATA=M CTA=T CTC=T CTG=T CTT=T TGA=W",
    4: "TGA=W",
    5: "AGA=S AGG=S ATA=M TGA=W",
    6: "TAA=Q TAG=Q",
    9: "AAA=N AGA=S AGG=S TGA=W",
    10: "TGA=C",
    11: "",
    12: "CTG=S",
    13: "AGA=G AGG=G ATA=M TGA=W",
    14: "AAA=N AGA=S AGG=S TAA=Y TGA=W",
    15: "TAG=Q",
    16: "TAG=L",
    21: "AAA=N AGA=S AGG=S ATA=M TGA=W",
    22: "TAG=L TCA=*",
    23: "TTA=*",
    24: "AGA=S AGG=K TGA=W",
    25: "TGA=G",
    26: "CTG=A",
    27: "TAA=Q TAG=Q TGA=W",
    28: "TAA=Q TAG=Q TGA=W",
    29: "TAA=Y TAG=Y",
    30: "TAA=E TAG=E",
    31: "TAA=E TAG=E TGA=W",
    32: "TAG=W",
    33: "AGA=S AGG=K TAA=Y TGA=W",
}


@dataclass(frozen=True)
class GeneticCode:
    number: int
    residues: Bytes  # the amino-acid letter of each codon
    # The standard codon of the same meaning, so that one model serves every code.
    standard_codons: Bytes

    def translate(self, cds: bytes) -> bytes:
        whole_codons = np.frombuffer(cds, np.uint8, len(cds) // 3 * 3)
        first, second, third = BASE_OF_LETTER[whole_codons].reshape(-1, 3).T
        codons = first * 16 + second * 4 + third
        codons[(first | second | third) > 3] = AMBIGUOUS_CODON
        return self.residues[codons].tobytes()


def _nearest_standard_codon(codon: str, residue: str) -> int:
    synonyms = [i for i in range(64) if STANDARD_RESIDUES[i] == residue]
    return max(synonyms, key=lambda i: sum(a == b for a, b in zip(CODONS[i], codon, strict=True)))


@cache
def genetic_code(number: int) -> GeneticCode:
    if number not in _REASSIGNED:
        known = ", ".join(map(str, _REASSIGNED))
        raise UsageError(f"there is no NCBI genetic code {number}; choose from {known}")
    residues = np.frombuffer(STANDARD_RESIDUES.encode(), np.uint8).copy()
    standard_codons = np.arange(len(residues), dtype=np.uint8)
    for change in _REASSIGNED[number].split():
        codon, residue = change.split("=")
        residues[CODONS.index(codon)] = ord(residue)
        standard_codons[CODONS.index(codon)] = _nearest_standard_codon(codon, residue)
    return GeneticCode(number, residues, standard_codons)
