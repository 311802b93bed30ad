"""Negative binomial GLMs with a log link (McCarthy et al., Nucleic Acids Res. 40:4288, 2012)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lncscout.arrays import Doubles, Flags, Longs
from lncscout.jit import kernel, subkernel
from lncscout.parallel import map_in_order

_GENES_AT_ONCE = 500
_MAX_STEPS = 100
_CONVERGED = 1e-8  # the gain in deviance that one more step promises
_LONGEST_STEP = 5.0
_ALIASED = 1e-11
_VANISHED = 1e-4


class Fit(NamedTuple):
    """The first two axes are genes and dispersions."""

    coefficients: Doubles
    deviance: Doubles
    rank: Longs  # of the design, over the observations that were used


@dataclass(frozen=True)
class Model:
    counts: Doubles  # genes by samples
    design: Doubles  # samples by coefficients
    sizes: Doubles  # normalised library sizes
    threads: int

    def fit(self, dispersions: ArrayLike, used: Flags | None = None, profile: bool = False) -> Fit:
        """Fit each gene at each of its dispersions, which broadcast to genes by dispersions.

        With `profile`, the deviance is -2 times Cox and Reid's adjusted log-likelihood, which can
        be compared between dispersions. No dispersion may be zero.
        """
        counts, design = (np.array(x, float, order="C") for x in (self.counts, self.design))
        shape = np.broadcast_shapes(np.shape(dispersions), (len(counts), 1))
        dispersions = np.broadcast_to(np.asarray(dispersions, float), shape).copy()
        used = np.ones(counts.shape, bool) if used is None else np.ascontiguousarray(used)
        offsets = np.log(self.sizes)
        guesses = (np.log(counts + 0.1) - offsets) @ np.linalg.pinv(design).T
        deviances = np.empty(shape)
        fit = Fit(np.empty((*shape, design.shape[1])), deviances, np.empty(shape, int))

        def fit_from(first: int) -> None:
            own = slice(first, first + _GENES_AT_ONCE)
            inputs = counts[own], used[own], dispersions[own], guesses[own]
            outputs = fit.coefficients[own], deviances[own], fit.rank[own]
            _fit_genes(design, offsets, profile, *inputs, *outputs)

        list(map_in_order(fit_from, range(0, len(counts), _GENES_AT_ONCE), self.threads))
        return fit

    def means(self, fit: Fit) -> Doubles:
        return np.asarray(np.exp(fit.coefficients[:, 0] @ self.design.T) * self.sizes)

    def informative(self, fit: Fit) -> Flags:
        """Zeros that are fitted exactly, as in a group of zeros, say nothing about variance."""
        return (self.counts > _VANISHED) | (self.means(fit) > _VANISHED)

    def with_prior_count(self, prior: float) -> "Model":
        """Adding to each count, in step with its library, keeps logarithms finite."""
        added = prior * self.sizes / self.sizes.mean()
        return Model(self.counts + added, self.design, self.sizes + 2 * added, self.threads)

    def log_cpm(self, dispersion: float) -> Doubles:
        """Each gene's mean abundance."""
        level = Model(self.counts, np.ones((len(self.sizes), 1)), self.sizes, self.threads)
        logs = level.with_prior_count(2).fit(dispersion).coefficients[:, 0, 0]
        return np.asarray((logs + np.log(1e6)) / np.log(2))


@kernel
def _fit_genes(
    design: Doubles,
    offsets: Doubles,
    profile: bool,
    counts: Doubles,
    used: Flags,
    dispersions: Doubles,
    guesses: Doubles,
    coefficients: Doubles,
    deviances: Doubles,
    ranks: Longs,
) -> None:
    samples, width = design.shape
    means, step, information = np.empty(samples), np.empty(width), np.empty((width, width))
    for gene in range(len(counts)):
        y, beta, is_used = counts[gene], guesses[gene], used[gene]
        _predict(design, offsets, beta, means)
        for level in range(dispersions.shape[1]):
            dispersion = dispersions[gene, level]
            for _ in range(_MAX_STEPS):
                _linearise(design, y, is_used, means, dispersion, True, step, information)
                _factorise(information)
                if _solve(information, step) < _CONVERGED:
                    break
                _climb(design, offsets, y, is_used, dispersion, step, beta, means)
            _linearise(design, y, is_used, means, dispersion, False, step, information)
            log_determinant, ranks[gene, level] = _factorise(information)
            if profile:
                likelihood = _likelihood(y, is_used, means, dispersion)
                deviances[gene, level] = log_determinant - 2 * likelihood
            else:
                deviances[gene, level] = _deviance(y, is_used, means, dispersion)
            for k in range(width):
                coefficients[gene, level, k] = beta[k]


@subkernel
def _predict(design: Doubles, offsets: Doubles, beta: Doubles, means: Doubles) -> None:
    for j in range(len(means)):
        total = offsets[j]
        for k in range(len(beta)):
            total += design[j, k] * beta[k]
        means[j] = math.exp(min(max(total, -200.0), 200.0))


@subkernel
def _linearise(
    design: Doubles,
    y: Doubles,
    used: Flags,
    means: Doubles,
    dispersion: float,
    observed: bool,
    score: Doubles,
    information: Doubles,
) -> None:
    """The score, and the lower half of the observed or else the expected information."""
    for k in range(len(score)):
        score[k] = 0
        for m in range(k + 1):
            information[k, m] = 0
    for j in range(len(y)):
        if used[j]:
            damping = 1 / (1 + dispersion * means[j])
            weight = means[j] * damping * ((1 + dispersion * y[j]) * damping if observed else 1.0)
            for k in range(len(score)):
                if design[j, k]:
                    score[k] += design[j, k] * (y[j] - means[j]) * damping
                    for m in range(k + 1):
                        information[k, m] += weight * design[j, k] * design[j, m]


@subkernel
def _factorise(matrix: Doubles) -> tuple[float, int]:
    """Cholesky's, in place, with a zero column where one is aliased. Gives log det and rank."""
    log_determinant, rank = 0.0, 0
    for k in range(len(matrix)):
        before = matrix[k, k]
        for row in range(k, len(matrix)):
            for m in range(k):
                matrix[row, k] -= matrix[row, m] * matrix[k, m]
        pivot, scale = matrix[k, k], 0.0
        if pivot > _ALIASED * before:
            log_determinant, rank, scale = log_determinant + math.log(pivot), rank + 1, pivot**-0.5
        for row in range(k, len(matrix)):
            matrix[row, k] *= scale
    return log_determinant, rank


@subkernel
def _solve(factor: Doubles, vector: Doubles) -> float:
    """Turn a score into Newton's step, and return the gain in deviance that it promises."""
    gain = 0.0
    for k in range(len(vector)):
        for m in range(k):
            vector[k] -= factor[k, m] * vector[m]
        vector[k] = vector[k] / factor[k, k] if factor[k, k] else 0.0
        gain += vector[k] ** 2
    for k in range(len(vector) - 1, -1, -1):
        for m in range(k + 1, len(vector)):
            vector[k] -= factor[m, k] * vector[m]
        vector[k] = vector[k] / factor[k, k] if factor[k, k] else 0.0
    return gain


@subkernel
def _climb(
    design: Doubles,
    offsets: Doubles,
    y: Doubles,
    used: Flags,
    dispersion: float,
    step: Doubles,
    beta: Doubles,
    means: Doubles,
) -> None:
    """Take the step, or as much of it as raises the likelihood. A short step always does."""
    longest = 0.0
    for k in range(len(step)):
        longest = max(longest, abs(step[k]))
    share = min(1.0, _LONGEST_STEP / longest)
    before = _deviance(y, used, means, dispersion) if longest > 0.3 else math.inf
    move = share
    while True:
        for k in range(len(step)):
            beta[k] += move * step[k]
        _predict(design, offsets, beta, means)
        if share * longest <= 0.3 or _deviance(y, used, means, dispersion) <= before:
            return
        share /= 2
        move = -share


@subkernel
def _deviance(y: Doubles, used: Flags, means: Doubles, dispersion: float) -> float:
    size, total = 1 / dispersion, 0.0
    for j in range(len(y)):
        if used[j]:
            total -= (y[j] + size) * math.log1p((y[j] - means[j]) / (means[j] + size))
            total += y[j] * math.log(y[j] / means[j]) if y[j] else 0.0
    return 2 * total


@subkernel
def _likelihood(y: Doubles, used: Flags, means: Doubles, dispersion: float) -> float:
    """But for the terms that depend on the counts alone."""
    size, total = 1 / dispersion, 0.0
    constant = size * math.log(size) - math.lgamma(size)
    for j in range(len(y)):
        if used[j]:
            total += constant + _log_gamma(y[j] + size) + y[j] * math.log(means[j])
            total -= (y[j] + size) * math.log(means[j] + size)
    return total


@subkernel
def _log_gamma(x: float) -> float:
    """Stirling's series where it is exact enough, since it takes a third of the time."""
    if x < 15:
        return math.lgamma(x)
    series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    return (x - 0.5) * math.log(x) - x + 0.5 * math.log(2 * math.pi) + series
