"""Learners made of other learners."""

from dataclasses import dataclass

import numpy as np

from lncscout.arrays import Doubles, Floats
from lncscout.models.learners.base import Arrays, Examples, Learner, nested, under
from lncscout.models.learners.linear import apply_logistic, fit_logistic

_MIN_EXAMPLES = 10  # of each class, for a side of a split to get a learner


@dataclass(frozen=True)
class Wrapper(Learner):
    learner: Learner

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.learner.needs


@dataclass(frozen=True)
class BestCandidate(Wrapper):
    """CPAT's rule: learn from the first candidate, and report the most probable one.

    Rows hold `common` columns and then `width` for each candidate, of which the first is 0 if the
    candidate is absent.
    """

    common: int
    width: int
    is_quick = True

    @property
    def summary(self) -> str:
        return self.learner.summary

    def fit(self, examples: Examples) -> Arrays:
        return self.learner.fit(examples.narrow(np.arange(self.common + self.width)))

    def predict(self, arrays: Arrays, rows: Floats) -> Doubles:
        best = np.zeros(len(rows))
        for first in range(self.common, rows.shape[1], self.width):
            own = np.hstack([rows[:, : self.common], rows[:, first : first + self.width]])
            best = np.maximum(best, self.learner.predict(arrays, own) * (rows[:, first] > 0))
        return best


@dataclass(frozen=True)
class Split(Wrapper):
    """One learner for the rows whose `column` reaches `threshold`, and one for the others.

    The others' learner sees only the columns before that one.
    """

    column: str
    threshold: float

    @property
    def summary(self) -> str:
        return f"two of: {self.learner.summary}"

    def fit(self, examples: Examples) -> Arrays:
        column = examples.columns.index(self.column)
        arrays = {"rule": np.array([column, self.threshold], float)}
        for side in (False, True):
            chosen = (examples.rows[:, column] >= self.threshold) == side
            own = examples.take(chosen) if side else examples.take(chosen).narrow(np.arange(column))
            # The learner weighs the classes alike, so their odds on this side are added later.
            mass = np.bincount(own.coding, examples.weights[chosen], 2) + 0.5
            arrays[f"odds{side:d}"] = mass[1:] / mass[0]
            if np.bincount(own.coding, minlength=2).min() >= _MIN_EXAMPLES:
                arrays |= nested(int(side), self.learner.fit(own))
        return arrays

    def predict(self, arrays: Arrays, rows: Floats) -> Doubles:
        column, threshold = int(arrays["rule"][0]), arrays["rule"][1]
        chances = np.empty(len(rows))
        for side in (False, True):
            chosen, fitted = (rows[:, column] >= threshold) == side, under(int(side), arrays)
            own = rows[chosen] if side else rows[chosen, :column]
            even = self.learner.predict(fitted, own) if fitted else 0.5
            weighted = even * arrays[f"odds{side:d}"][0]
            chances[chosen] = weighted / (weighted + 1 - even)
        return chances


def fit_second_level(chances: Doubles, held: Examples) -> Doubles:
    return fit_logistic(_log_odds(chances), held, 10)


def apply_second_level(coefficients: Doubles, chances: Doubles) -> Doubles:
    return apply_logistic(coefficients, _log_odds(chances))


def _log_odds(chances: Doubles) -> Doubles:
    return np.asarray(np.log(chances + 0.005) - np.log(1.005 - chances))


@dataclass(frozen=True)
class Stack(Wrapper):
    """Copies that each see their own draw of the mRNAs, under a logistic regression."""

    members: int
    coding_share: float = 0.5

    @property
    def summary(self) -> str:
        return f"stack of {self.members}: {self.learner.summary}"

    def fit(self, examples: Examples) -> Arrays:
        known, held = examples.split(0.2)
        arrays: dict[str, np.ndarray] = {}
        for member in range(self.members):
            chosen = ~known.coding
            mrnas = examples.rng.permutation(np.flatnonzero(known.coding))
            chosen[mrnas[: max(int(self.coding_share * len(mrnas)), 50)]] = True
            arrays |= nested(member, self.learner.fit(known.take(chosen)))
        votes = self._votes(arrays, held.rows, self.members)
        return arrays | {"stack": fit_second_level(votes, held)}

    def predict(self, arrays: Arrays, rows: Floats) -> Doubles:
        votes = self._votes(arrays, rows, len(arrays["stack"]) - 1)
        return apply_second_level(arrays["stack"], votes)

    def _votes(self, arrays: Arrays, rows: Floats, members: int) -> Doubles:
        return np.column_stack(
            [self.learner.predict(under(m, arrays), rows) for m in range(members)]
        )
