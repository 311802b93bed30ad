"""What genes of like abundance say about each other's variance."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma

from lncscout.arrays import Doubles, Longs
from lncscout.differential.glm import Model

_GRID = np.linspace(-10, 10, 21)  # log2 of the dispersion over 0.1
_FINE_GRID = np.linspace(-10, 10, 4001)
_TREND_POINTS = 300
_CELL_WIDTH = 0.8  # of the bandwidth


class Dispersions(NamedTuple):
    common: float
    trended: Doubles
    log_cpm: Doubles


def estimate_dispersions(model: Model) -> Dispersions:
    """Maximise the adjusted profile likelihood of all genes, and of each gene's neighbourhood."""
    used = model.informative(model.fit(0.05))
    fit = model.fit(0.1 * 2**_GRID, used, profile=True)
    has_residuals = used.sum(axis=1) > fit.rank[:, 0]
    likelihoods = -fit.deviance * has_residuals[:, None]
    to_fine = natural_splines(_FINE_GRID, _GRID) @ np.linalg.inv(natural_splines(_GRID, _GRID))

    def peaks(curves: Doubles) -> Doubles:
        return np.asarray(_FINE_GRID[((curves - curves[..., :1]) @ to_fine.T).argmax(axis=-1)])

    common = float(0.1 * 2 ** peaks(likelihoods.mean(axis=0)))
    log_cpm = model.log_cpm(common)
    corners, means = _local_means(log_cpm, likelihoods)
    points = np.union1d(corners, np.quantile(log_cpm, np.linspace(0, 1, _TREND_POINTS)))
    curves = np.column_stack([np.interp(points, corners, column) for column in means.T])
    return Dispersions(common, 0.1 * 2 ** np.interp(log_cpm, points, peaks(curves)), log_cpm)


def _local_means(x: Doubles, values: Doubles) -> tuple[Doubles, Doubles]:
    """Tricube-weighted means of the nearest rows, at the points where locfit would take them."""
    span = min(0.25 + 0.75 * (50 / len(x)) ** 0.5, 1)
    nearest = max(int(len(x) * span + 1e-12) - 1, 0)
    bandwidths = {}

    def bandwidth(at: float) -> float:
        if at not in bandwidths:
            bandwidths[at] = max(np.partition(np.abs(x - at), nearest)[nearest], 1e-3)
        return float(bandwidths[at])

    cells = [(x.min(), x.max())]
    while cells:
        left, right = cells.pop()
        if right - left > _CELL_WIDTH * min(bandwidth(left), bandwidth(right)):
            cells += [(left, (left + right) / 2), ((left + right) / 2, right)]
    corners = np.array(sorted(bandwidths))
    distances = np.abs(x - corners[:, None]) / np.array([[bandwidth(at)] for at in corners])
    weights = (1 - distances.clip(0, 1) ** 3) ** 3 + 1e-12
    return corners, weights @ values / weights.sum(axis=1, keepdims=True)


def natural_splines(x: Doubles, knots: Doubles) -> Doubles:
    """A basis of the natural cubic splines on these knots, of which there are two or more."""
    x, knots = ((values - knots[0]) / (knots[-1] - knots[0]) for values in (x, knots))
    cubes = (x[:, None] - knots).clip(0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])


def squeeze(variances: Doubles, freedom: Longs, log_cpm: Doubles) -> tuple[Doubles, float]:
    """Shrink variances toward their trend (Smyth, Stat. Appl. Genet. Mol. Biol. 3:3, 2004).

    Also return the degrees of freedom of the prior.
    """
    known = freedom > 0
    count, halves = int(known.sum()), freedom[known] / 2
    if count < 2:
        return np.where(known, variances, 1), 0.0
    floor = 1e-5 * (np.median(variances[known]) or 1)
    logs = np.log(variances[known].clip(floor)) - digamma(halves) + np.log(halves)
    knot_count = 1 + (count >= 3) + (count >= 6) + (count >= 30)
    knots = np.unique(np.quantile(log_cpm[known], np.linspace(0, 1, knot_count)))
    basis = natural_splines(log_cpm, knots) if len(knots) > 1 else np.ones((len(known), 1))
    trend = basis @ np.linalg.lstsq(basis[known], logs)[0]
    scatter = ((logs - trend[known]) ** 2).sum() / (count - basis.shape[1])
    excess = scatter - polygamma(1, halves).mean()
    if excess <= 0:
        return np.exp(trend), np.inf
    half = 0.5 + 1 / excess
    for _ in range(30):  # Newton's method on the reciprocal of the trigamma function
        trigamma = polygamma(1, half)
        half += trigamma * (1 - trigamma / excess) / polygamma(2, half)
    prior = np.exp(trend + digamma(half) - np.log(half))
    return (2 * half * prior + freedom * variances) / (2 * half + freedom), float(2 * half)
