"""Seeded variants of a sequence, as examples for training and benchmarks."""

import numpy as np

from lncscout.arrays import Bytes, Doubles
from lncscout.jit import kernel
from lncscout.sequence.alphabet import BASE_OF_LETTER

_LETTERS = np.frombuffer(b"ACGT", np.uint8)


def _bases(sequence: bytes) -> Bytes:
    return BASE_OF_LETTER[np.frombuffer(sequence, np.uint8)] & np.uint8(3)


def with_errors(
    sequence: bytes, rng: np.random.Generator, indels: float, substitutions: float
) -> bytes:
    """Add insertions and deletions, each at the rate `indels`, and substitutions."""
    bases = _bases(sequence)

    def places(rate: float) -> np.ndarray:
        return rng.integers(0, len(bases), rng.binomial(len(bases), rate))

    changed = places(substitutions)
    bases[changed] ^= rng.integers(1, 4, len(changed), np.uint8)
    bases = np.delete(bases, places(indels))
    inserted = places(indels)
    return _LETTERS[np.insert(bases, inserted, rng.integers(0, 4, len(inserted)))].tobytes()


def random_like(sequence: bytes, rng: np.random.Generator, length: int) -> bytes:
    """Random sequence with the dinucleotide frequencies of `sequence`."""
    bases = _bases(sequence)
    counts = np.bincount(bases[:-1] * 4 + bases[1:], minlength=16).reshape(4, 4) + 1
    thresholds = counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)
    walk = np.empty(length, np.uint8)
    _walk_chain(thresholds, rng.random(length), walk)
    return _LETTERS[walk].tobytes()


@kernel
def _walk_chain(thresholds: Doubles, draws: Doubles, walk: Bytes) -> None:
    base = 0
    for i in range(len(draws)):
        row, draw = thresholds[base], draws[i]
        base = (draw > row[0]) + (draw > row[1]) + (draw > row[2])
        walk[i] = base
