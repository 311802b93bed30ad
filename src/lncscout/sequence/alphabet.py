"""Nucleotide letters, and the numbers that stand for bases and codons in kernels."""

from itertools import product

import numpy as np

from lncscout.arrays import Bytes
from lncscout.jit import kernel, subkernel

NUCLEOTIDES = b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx"
COMPLEMENT = bytes.maketrans(NUCLEOTIDES, b"TGCAAYRSWMKVHDBNXtgcaayrswmkvhdbnx")

A, C, G, T, AMBIGUOUS_BASE = range(5)
BASE_OF_LETTER = np.full(256, AMBIGUOUS_BASE, np.uint8)
BASE_OF_LETTER[list(b"ACGTUacgtu")] = [A, C, G, T, T] * 2

CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]
AMBIGUOUS_CODON = 64
CODON_KINDS = 65
ATG, TAA, TAG, TGA = (CODONS.index(codon) for codon in ("ATG", "TAA", "TAG", "TGA"))
STOPS = [TAA, TAG, TGA]


def reverse_complement(letters: bytes) -> bytes:
    return letters.translate(COMPLEMENT)[::-1]


@subkernel
def is_stop(codon: int) -> bool:
    return (codon == TAA) | (codon == TAG) | (codon == TGA)


@subkernel
def encode_bases(letters: Bytes, bases: Bytes) -> None:
    """The arithmetic form of `BASE_OF_LETTER`, which vectorises where a look-up does not."""
    for i in range(len(letters)):
        upper = np.uint8(letters[i] & 0xDF)
        base = np.uint8(AMBIGUOUS_BASE)
        base = np.uint8(A) if upper == 65 else base
        base = np.uint8(C) if upper == 67 else base
        base = np.uint8(G) if upper == 71 else base
        bases[i] = np.uint8(T) if (upper == 84) | (upper == 85) else base


@subkernel
def reverse_bases(bases: Bytes, reverse: Bytes) -> None:
    last = len(bases) - 1
    for i in range(len(bases)):
        base = bases[np.uint64(last - i)]
        reverse[i] = np.uint8(base ^ 3) if base < AMBIGUOUS_BASE else base


@subkernel
def encode_codons(bases: Bytes, codons: Bytes) -> None:
    """Set `codons[i]` to the codon that starts at base `i`, in all three frames."""
    for i in range(len(bases) - 2):
        first, second, third = bases[i], bases[i + 1], bases[i + 2]
        codon = np.uint8(first * 16 + second * 4 + third)
        known = np.uint8(first | second | third) < AMBIGUOUS_BASE
        codons[i] = codon if known else np.uint8(AMBIGUOUS_CODON)


@kernel
def fill_codons(bases: Bytes, codons: Bytes) -> None:
    """`encode_codons`, for callers in Python."""
    encode_codons(bases, codons)
