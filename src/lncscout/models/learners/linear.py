"""Logistic regression, and LGC's likelihood model."""

from dataclasses import dataclass

import numpy as np

from lncscout.arrays import Doubles, Floats
from lncscout.features.blocks.stop_odds import log_likelihood_ratio
from lncscout.models.learners.base import Arrays, Examples, Learner, fit_scaling
from lncscout.models.metrics import logistic

_GC_RANGE = (0.005, 0.995)  # quantiles; a cubic means nothing beyond its data
_GC_BINS = 100


def fit_logistic(values: np.ndarray, examples: Examples, penalty: float = 0.01) -> Doubles:
    """A coefficient for each column of `values`, and then the intercept."""
    from sklearn.linear_model import LogisticRegression

    means, factors = fit_scaling(values).astype(float)
    regression = LogisticRegression(C=1 / penalty, solver="newton-cholesky")
    regression.fit((values - means) * factors, examples.coding, examples.weights)
    slopes = regression.coef_[0] * factors
    return np.append(slopes, regression.intercept_[0] - slopes @ means)


def apply_logistic(coefficients: Doubles, values: np.ndarray) -> Doubles:
    return logistic(values @ coefficients[:-1] + coefficients[-1])


@dataclass(frozen=True)
class Logistic(Learner):
    summary = "logistic regression"
    is_quick = True

    def fit(self, examples: Examples) -> Arrays:
        return {"coefficients": fit_logistic(examples.rows, examples)}

    def predict(self, arrays: Arrays, rows: Floats) -> Doubles:
        return apply_logistic(arrays["coefficients"], rows)


@dataclass(frozen=True)
class StopCodonCurves(Learner):
    """For the block `orf_gc`: the chance of a stop codon is a cubic in GC content, by class."""

    summary = "likelihood ratio of ORF lengths"
    is_quick = True

    def fit(self, examples: Examples) -> Arrays:
        codons, gc = examples.rows[:, ::2], examples.rows[:, 1::2]
        bounds = np.quantile(gc[codons > 0], _GC_RANGE) if codons.any() else np.array([0.0, 1.0])
        curves = [
            _fit_curve(codons[own], gc[own].clip(*bounds))
            for own in (examples.coding, ~examples.coding)
        ]
        arrays = {"curves": np.array(curves), "bounds": bounds}
        return arrays | {"calibration": fit_logistic(_evidence(arrays, examples.rows), examples)}

    def predict(self, arrays: Arrays, rows: Floats) -> Doubles:
        return apply_logistic(arrays["calibration"], _evidence(arrays, rows)) * (rows[:, 0] > 0)


def _fit_curve(codons: Floats, gc: Floats) -> Doubles:
    """Weighted least squares through the maximum-likelihood stop rate of each GC bin."""
    bins = (gc[codons > 0] * _GC_BINS).astype(int)
    orfs, trials = np.bincount(bins), np.bincount(bins, codons[codons > 0] + 1)
    used = np.flatnonzero(orfs)
    weights = np.sqrt(orfs[used])
    powers = np.vander((used + 0.5) / _GC_BINS, 4) * weights[:, None]
    return np.asarray(np.linalg.lstsq(powers, orfs[used] / trials[used] * weights, 1e-6)[0])


def _evidence(arrays: Arrays, rows: Floats) -> Doubles:
    gc = rows[:, 1::2].astype(float).clip(*arrays["bounds"])
    coding, noncoding = (np.polyval(curve, gc) for curve in arrays["curves"])
    return np.arcsinh(log_likelihood_ratio(rows[:, ::2].astype(float), coding, noncoding))[:, None]
