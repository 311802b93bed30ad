"""Adapt a base model to one species, and validate that by cross-validation.

The species' peptide words join the filter, the codon network is fine-tuned, and extra trees
correct what the last stage still gets wrong. The result is a cascade like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import lightgbm
import numpy as np

from lncscout.arrays import Doubles, Flags, Floats, Longs
from lncscout.features.evidence import ALL_COLUMNS
from lncscout.models import trees
from lncscout.models.cascade import Cascade, score_sequences
from lncscout.models.metrics import logistic
from lncscout.parallel import map_in_order
from lncscout.sequence.genetic_code import genetic_code
from lncscout.training.examples import Example, balanced_weights, make_examples
from lncscout.training.network import fit_network, prepare_runs
from lncscout.training.transcripts import Transcript
from lncscout.training.words import add_words, share_seen

FOLDS = 10
_MAX_NEW_WORDS = 5_000_000  # beyond this the filter's false hits cost more than the words give
_MAX_SEEN = 0.1
_MAX_TUNING_STEPS = 2000
_BASES_PER_STEP = 1000
_MAX_VARIANTS = 40_000
_VARIANT_WEIGHT = 0.15
_MAX_TREES = 200
_TREE_SETTINGS = trees.LIGHTGBM_SETTINGS | {"learning_rate": 0.08, "min_data_in_leaf": 30}


@dataclass(frozen=True)
class Validation:
    """Per transcript: its class, its fold, and probabilities from models that never saw it."""

    coding: Flags
    folds: Longs
    adapted: Doubles
    base: Doubles
    importance: Doubles  # per feature column: the gain of the extra trees


def adapt(
    base: Cascade, transcripts: list[Transcript], real_negatives: bool, threads: int, seed: int
) -> tuple[Cascade, Validation]:
    """Sequences must be in the standard genetic code.

    Trees need `real_negatives`: stand-ins differ from lncRNAs, and trees would learn just how.
    """
    examples = make_examples(transcripts, seed, min(1, _MAX_VARIANTS / 5 / len(transcripts)))
    cascades = _adapt_tables(base, transcripts, examples, threads, seed)
    importance = np.zeros(ALL_COLUMNS)
    if real_negatives:
        cascades, importance = _add_trees(cascades, examples, threads, seed)

    folds = np.array([t.fold for t in transcripts])
    sequences = [t.sequence for t in transcripts]
    adapted = cross_score(cascades, sequences, folds, threads)[0]
    before = score_sequences(base, sequences, genetic_code(1), threads)[0][:, 0]
    coding = np.array([t.coding for t in transcripts])
    return cascades[FOLDS], Validation(
        coding, folds, logistic(adapted), logistic(before), importance
    )


def _adapt_tables(
    base: Cascade, transcripts: list[Transcript], examples: list[Example], threads: int, seed: int
) -> list[Cascade]:
    """One cascade without each fold, then one with all."""
    rng = np.random.default_rng(seed)
    words = sum((t.cds[1] - t.cds[0]) / 3 * t.family_share for t in transcripts)
    donors = list(compress(transcripts, rng.random(len(transcripts)) < _MAX_NEW_WORDS / words))

    # Genes that the base model has memorised would teach that every mRNA looks familiar.
    mrnas = [t for t in transcripts if t.coding]
    is_familiar = share_seen(base.tables.word_filter, mrnas) > _MAX_SEEN

    def filter_without(fold: int) -> np.ndarray:
        # A filter shifted by one slot has as many chance hits as before, and no true ones.
        word_filter = np.roll(base.tables.word_filter, int(is_familiar and fold < FOLDS))
        add_words(word_filter, [t for t in donors if t.fold != fold])
        return word_filter

    filters = list(map_in_order(filter_without, range(FOLDS + 1), threads))
    runs = prepare_runs(examples, filters)
    scarcer = min(
        sum(len(t.sequence) * t.weight for t in transcripts if t.coding == c) for c in (0, 1)
    )
    steps = min(int(scarcer / _BASES_PER_STEP) + 1, _MAX_TUNING_STEPS)

    def cascade_without(fold: int) -> Cascade:
        allowed = [example.parent.fold != fold for example in runs.examples]
        network = fit_network(runs, allowed, steps, seed, base.tables.network)
        return base._replace(
            tables=base.tables._replace(word_filter=filters[fold], network=network)
        )

    return list(map_in_order(cascade_without, range(FOLDS + 1), threads))


def _add_trees(
    cascades: list[Cascade], examples: list[Example], threads: int, seed: int
) -> tuple[list[Cascade], Doubles]:
    folds = np.array([example.parent.fold for example in examples])
    log_odds, rows = cross_score(cascades, [e.sequence for e in examples], folds, threads, True)
    is_variant = np.array([example.kind != "whole" for example in examples])
    weights = balanced_weights(examples) * np.where(is_variant, _VARIANT_WEIGHT, 1)
    coding = np.array([example.coding for example in examples])
    settings = _TREE_SETTINGS | {"seed": seed, "num_threads": threads}
    data = lightgbm.Dataset(
        rows,
        coding,
        weight=weights / weights.mean(),
        init_score=log_odds.clip(-20, 20),
        params=settings,
        free_raw_data=False,
    )
    splits = [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(FOLDS)
    ]
    stop = lightgbm.early_stopping(10, verbose=False)
    validated = lightgbm.cv(
        settings, data, _MAX_TREES, splits, callbacks=[stop], return_cvbooster=True
    )["cvbooster"]
    assert isinstance(validated, lightgbm.CVBooster)
    rounds = validated.best_iteration if validated.best_iteration > 0 else _MAX_TREES
    boosters = [*validated.boosters, lightgbm.train(settings, data, rounds)]

    def extended(cascade: Cascade, booster: lightgbm.Booster) -> Cascade:
        learners, extra = cascade.learners, trees.from_lightgbm(booster.dump_model(rounds))
        columns = np.vstack([learners.tree_columns, extra.columns])
        values = np.vstack([learners.tree_values, extra.values])
        return cascade._replace(
            learners=learners._replace(tree_columns=columns, tree_values=values)
        )

    return list(map(extended, cascades, boosters)), boosters[-1].feature_importance("gain")


def cross_score(
    cascades: Sequence[Cascade],
    sequences: list[bytes],
    folds: Longs,
    threads: int,
    features: bool = False,
) -> tuple[Floats, Floats]:
    """The forward log-odds, and perhaps the rows, of each sequence under its fold's cascade."""
    log_odds = np.empty(len(sequences), np.float32)
    rows = np.empty((len(sequences), ALL_COLUMNS * features), np.float32)
    for fold in np.unique(folds):
        own = folds == fold
        odds, found = score_sequences(
            cascades[fold], list(compress(sequences, own)), genetic_code(1), threads, features
        )
        log_odds[own] = odds[:, 0]
        if features:
            rows[own] = found
    return log_odds, rows
