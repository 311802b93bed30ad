"""What an input's clearly coding records tell about all of it: its strands and its errors."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lncscout.models.cascade import FRAMESHIFTED, HAS_START, HAS_STOP

StrandOption = Literal["auto", "forward", "both"]
IndelOption = Literal["auto", "rare", "frequent"]

_CLEAR = 3.0  # log-odds
_WHOLE_CDS_RESIDUES = 100
_MIN_REVERSED_SHARE = 0.25
# Bounds on antisense lncRNAs, at about twice what the compact genome of fission yeast shows:
_MAX_ANTISENSE = 0.7  # their share of the records that do not code as given
_MAX_ANTISENSE_WHOLE = 0.4  # the same for those that span a whole CDS
_MAX_WHOLE_PER_PARTIAL = 2.5
_MIN_CODING_SHARE = 0.04  # below it, false calls alone could make the strands look alike
_MIN_WEAKER_SHARE = 0.04  # stricter, while there are not yet `_MANY` on each strand to compare
_MANY = 50
_MIN_PARTIAL_REVERSED = 3
_MIN_FRAMESHIFTED_OF_CODING = 0.15
_MIN_FRAMESHIFTED_OF_ALL = 0.02  # among lncRNAs alone, pseudogenes can be most of what codes
_MIN_FRAMESHIFTED = 10


@dataclass
class Census:
    """Counts of records that clearly code on one strand, with a whole CDS or a part of one."""

    records: int = 0
    forward_whole: int = 0
    forward_partial: int = 0
    reverse_whole: int = 0
    reverse_partial: int = 0
    forward_frameshifted: int = 0

    @property
    def forward(self) -> int:
        return self.forward_whole + self.forward_partial

    @property
    def reverse(self) -> int:
        return self.reverse_whole + self.reverse_partial

    def add(self, calls: np.ndarray) -> None:
        log_odds = calls["log_odds"]
        is_clear = (log_odds > _CLEAR) & (log_odds >= log_odds[:, ::-1])
        has_ends = calls["traits"] & (HAS_START | HAS_STOP | FRAMESHIFTED) == HAS_START | HAS_STOP
        is_whole = has_ends & (calls["residues"] >= _WHOLE_CDS_RESIDUES)
        whole, partial = ((is_clear & kind).sum(axis=0).tolist() for kind in (is_whole, ~is_whole))
        self.records += len(calls)
        self.forward_whole += whole[0]
        self.reverse_whole += whole[1]
        self.forward_partial += partial[0]
        self.reverse_partial += partial[1]
        is_frameshifted = calls["traits"] & FRAMESHIFTED != 0
        self.forward_frameshifted += int((is_clear & is_frameshifted)[:, 0].sum())

    def has_frequent_indels(self) -> bool:
        return self.forward_frameshifted >= max(
            _MIN_FRAMESHIFTED_OF_CODING * self.forward,
            _MIN_FRAMESHIFTED_OF_ALL * self.records,
            _MIN_FRAMESHIFTED,
        )

    def is_unstranded(self) -> bool:
        """Reversed mRNAs and antisense lncRNAs both code on the minus strand. But the latter
        seldom span a whole CDS, and only in an unstranded file do the strands mirror each other.
        """
        coding, others = self.forward + self.reverse, self.records - self.forward
        if self.reverse_whole == 0 and self.reverse_partial < _MIN_PARTIAL_REVERSED:
            return False
        too_many_for_antisense = self.reverse >= _MIN_REVERSED_SHARE * coding and (
            self.reverse_whole > _MAX_ANTISENSE_WHOLE * others
            or self.reverse > _MAX_ANTISENSE * others
            or self.reverse_whole
            > max(
                _MAX_WHOLE_PER_PARTIAL * (self.reverse_partial + 1),
                _MIN_CODING_SHARE * self.records,
            )
        )
        weaker = min(self.forward, self.reverse)
        mirrored = (
            coding >= _MIN_CODING_SHARE * self.records
            and _are_alike(self.forward, self.reverse)
            and weaker >= _MIN_REVERSED_SHARE * coding
            and weaker >= min(_MIN_WEAKER_SHARE * self.records, _MANY)
            and _are_alike(self.forward_whole, self.reverse_whole)
            and _are_alike(self.forward_partial, self.reverse_partial)
        )
        return too_many_for_antisense or mirrored


def _are_alike(first: int, second: int) -> bool:
    """Within 40:60, give or take what chance does to small counts."""
    total = first + second
    return abs(first - second) <= 0.2 * total + 2 * math.sqrt(total)
