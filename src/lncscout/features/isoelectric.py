"""A peptide's isoelectric point, with Bjellqvist's pK values, as CPC2 gets it from Biopython."""

from collections.abc import Sequence

import numpy as np

from lncscout.arrays import Doubles

_BASIC = {b"K": 10.0, b"R": 12.0, b"H": 5.98}
_ACIDIC = {b"D": 4.05, b"E": 4.45, b"C": 9.0, b"Y": 10.0}
_N_TERMINUS = {b"A": 7.59, b"M": 7.0, b"S": 6.93, b"P": 8.36, b"T": 6.82, b"V": 7.44, b"E": 7.7}
_C_TERMINUS = {b"D": 4.55, b"E": 4.75}
_HALVINGS = 17  # until the interval is under 1e-4 wide


def isoelectric_points(peptides: Sequence[bytes]) -> Doubles:
    """Zero for an empty peptide."""
    peptides = [peptide.replace(b"X", b"") for peptide in peptides]

    def groups(residues: dict[bytes, float], terminal_pks: list[float]) -> tuple[Doubles, Doubles]:
        counts = [[*map(peptide.count, residues), 1] for peptide in peptides]
        pks = [[*residues.values(), terminal] for terminal in terminal_pks]
        return np.array(counts, float), 10 ** np.array(pks)

    bases, base_k = groups(_BASIC, [_N_TERMINUS.get(p[:1], 7.5) for p in peptides])
    acids, acid_k = groups(_ACIDIC, [_C_TERMINUS.get(p[-1:], 3.55) for p in peptides])
    low, ph, high = (np.full(len(peptides), value) for value in (4.05, 7.775, 12.0))
    for _ in range(_HALVINGS):
        power = 10 ** ph[:, None]
        charge = (bases / (power / base_k + 1)).sum(1) - (acids / (acid_k / power + 1)).sum(1)
        low, high = np.where(charge > 0, ph, low), np.where(charge > 0, high, ph)
        ph = (low + high) / 2
    return np.where([bool(peptide) for peptide in peptides], ph, 0)
