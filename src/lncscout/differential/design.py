"""An experiment's factors, and the comparisons to make."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from lncscout.arrays import Doubles
from lncscout.errors import UsageError
from lncscout.io.sheets import Sheet

_CONTROL = re.compile(r"control|ctrl|wt|wild.?type|untreated|untrt|mock|vehicle|dmso|normal", re.I)
_MAX_PAIRED_LEVELS = 6
Contrast = tuple[str, str]  # the tested level, and the level that it is compared with


@dataclass(frozen=True)
class Design:
    samples: list[str]
    factors: dict[str, list[str]]  # each sample's level; the last factor is the tested one
    contrasts: list[Contrast]

    @property
    def conditions(self) -> list[str]:
        return list(self.factors.values())[-1]

    @property
    def formula(self) -> str:
        return "~" + "+".join(self.factors)

    @property
    def matrix(self) -> Doubles:
        """A column for each condition, then for each other factor's levels but its first."""
        *others, conditions = (
            np.array(values)[:, None] == levels_of(values) for values in self.factors.values()
        )
        return np.hstack([conditions, *(other[:, 1:] for other in others)]).astype(float)

    @property
    def has_replicates(self) -> bool:
        return len(self.samples) > len(self.matrix.T)

    def vector(self, contrast: Contrast) -> Doubles:
        weights = np.zeros(self.matrix.shape[1])
        weights[[levels_of(self.conditions).index(level) for level in contrast]] = 1, -1
        return weights


def levels_of(values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _terms(formula: str) -> list[str]:
    terms = [term.strip() for term in formula.strip().removeprefix("~").split("+")]
    terms = [term for term in terms if term not in ("0", "1")]
    if not terms or not all(terms) or re.search(r"[*:]", formula):
        raise UsageError(
            f"the design {formula!r} is not a sum of columns, like ~batch+condition; for an "
            "interaction, join the two columns into one"
        )
    return terms


def read_design(sheet: Sheet, formula: str | None, contrasts: Sequence[Contrast]) -> Design:
    if formula is None:
        factors = {"batch": sheet.factor("batch")} if any(sheet.optional("batch")) else {}
        factors["condition"] = sheet.factor("condition", "group")
    else:
        factors = {term: sheet.factor(term) for term in _terms(formula)}
    samples, (tested, conditions) = levels_of(sheet.samples), factors.popitem()
    accepted: dict[str, list[str]] = {}
    for name, values in factors.items():
        accepted[name] = values
        matrix = Design(samples, accepted | {tested: conditions}, []).matrix
        if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
            raise sheet.error(
                f"{name!r} is confounded with the rest of the design, so the effect of {tested!r} "
                "cannot be estimated; leave it out"
            )
    chosen = _contrasts(tested, levels_of(conditions), contrasts)
    return Design(samples, factors | {tested: conditions}, chosen)


def _contrasts(factor: str, levels: list[str], wanted: Sequence[Contrast]) -> list[Contrast]:
    spelled = {level.lower(): level for level in levels}
    for contrast in wanted:
        if len(contrast) != 2 or contrast[0].lower() == contrast[1].lower():
            raise UsageError(f"a contrast needs two different levels, not {contrast!r}")
        for level in contrast:
            if level.lower() not in spelled:
                known = ", ".join(map(repr, levels))
                raise UsageError(f"{factor!r} has no level {level!r}; it has {known}")
    if wanted:
        return list(dict.fromkeys((spelled[a.lower()], spelled[b.lower()]) for a, b in wanted))
    levels = sorted(levels, key=lambda level: not _CONTROL.fullmatch(level))
    if len(levels) > _MAX_PAIRED_LEVELS:
        return [(level, levels[0]) for level in levels[1:]]
    return [(later, earlier) for earlier, later in combinations(levels, 2)]
