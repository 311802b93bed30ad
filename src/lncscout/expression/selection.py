"""Incremental feature selection under ten-fold cross-validation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lncscout.arrays import Flags, Longs
from lncscout.expression.learners import LEARNERS, Genes
from lncscout.expression.ranking import rank_features
from lncscout.models.metrics import rates
from lncscout.parallel import map_in_order

FOLDS = 10
NEAR_BEST = 0.015  # of MCC
_EVERY_SIZE = 80  # beyond this many features, subsets grow by a tenth
Measures = dict[str, float]


class Trial(NamedTuple):
    learner: str
    features: tuple[int, ...]  # sorted
    tested: int  # a fold
    unseen: int = -1  # another fold, which is neither learned from nor tested


class Selection(NamedTuple):
    curve: dict[int, Measures]  # by the number of features
    best: int
    smallest: int  # whose MCC is near the best
    nested: Measures
    nested_sizes: list[int]


def measures(truth: Flags, called: Flags) -> Measures:
    """lncRNAs are the positive class."""
    found = rates(called[truth].sum(), truth.sum(), called[~truth].sum(), (~truth).sum())
    names = {"sn": "sensitivity", "sp": "specificity", "acc": "accuracy", "mcc": "mcc"}
    return {short: float(found[name]) for short, name in names.items()}


def subset_sizes(features: int) -> list[int]:
    sizes = [1]
    while sizes[-1] < features:
        sizes.append(min(sizes[-1] + (1 if sizes[-1] < _EVERY_SIZE else sizes[-1] // 10), features))
    return sizes


def deal_folds(is_lncrna: Flags, rng: np.random.Generator) -> Longs:
    order = rng.permutation(len(is_lncrna))
    return np.argsort(order[np.argsort(is_lncrna[order], kind="stable")]) % FOLDS


@dataclass
class Validator:
    genes: Genes
    folds: Longs
    seed: int
    threads: int
    progress: Callable[[str, float], None] | None = None
    _calls: dict[Trial, Flags] = field(default_factory=dict)

    def select(self, learner: str, order: Sequence[int]) -> Selection:
        """The curve ranks the features on all genes, as is usual, and so flatters a little.

        For the nested figures, each fold is called with a ranking and a number of features that
        were chosen without it: the next fold judges the subsets that the other eight learn.
        """
        sizes = subset_sizes(len(order))
        found = self.cross_validate(learner, [order[:size] for size in sizes], "curve")
        curve = dict(zip(sizes, found, strict=True))
        best = max(sizes, key=lambda size: curve[size]["mcc"])
        smallest = min(
            size for size in sizes if curve[size]["mcc"] >= curve[best]["mcc"] - NEAR_BEST
        )

        inner = []
        for fold in range(FOLDS):
            known = self.folds != fold
            own = rank_features(self.genes.bins[known], self.genes.is_lncrna[known]).order
            inner.append(
                [
                    Trial(learner, tuple(sorted(own[:size])), (fold + 1) % FOLDS, fold)
                    for size in sizes
                ]
            )
        self._run((trial for trials in inner for trial in trials), f"{learner}, nested")
        chosen = [max(trials, key=lambda trial: self._measure([trial])["mcc"]) for trials in inner]
        outer = [Trial(learner, trial.features, trial.unseen) for trial in chosen]
        self._run(outer, f"{learner}, nested")
        return Selection(
            curve, best, smallest, self._measure(outer), [len(t.features) for t in outer]
        )

    def cross_validate(
        self, learner: str, subsets: Sequence[Sequence[int]], stage: str
    ) -> list[Measures]:
        trials = [
            [Trial(learner, tuple(sorted(s)), fold) for fold in range(FOLDS)] for s in subsets
        ]
        self._run((trial for own in trials for trial in own), f"{learner}, {stage}")
        return [self._measure(own) for own in trials]

    def _run(self, trials: Iterable[Trial], stage: str) -> None:
        def call(trial: Trial) -> Flags:
            tested, features = self.folds == trial.tested, list(trial.features)
            known = self.genes.take(~tested & (self.folds != trial.unseen), features)
            return LEARNERS[trial.learner](
                known, self.genes.take(tested, features), self.seed + trial.tested
            )

        new = [trial for trial in dict.fromkeys(trials) if trial not in self._calls]
        for done, (trial, calls) in enumerate(
            zip(new, map_in_order(call, new, self.threads), strict=True), 1
        ):
            self._calls[trial] = calls
            if self.progress:
                self.progress(stage, done / len(new))

    def _measure(self, trials: Sequence[Trial]) -> Measures:
        truth = np.concatenate(
            [self.genes.is_lncrna[self.folds == trial.tested] for trial in trials]
        )
        return measures(truth, np.concatenate([self._calls[trial] for trial in trials]))
