"""The quasi-likelihood F-test (Lund et al., Stat. Appl. Genet. Mol. Biol. 11:8, 2012)."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, fdtrc

from lncscout.arrays import Doubles
from lncscout.differential.dispersion import estimate_dispersions, squeeze
from lncscout.differential.glm import Model

_PRIOR_COUNT = 0.125
_GUESSED_DISPERSION = 0.1  # without replicates; fold changes hardly depend on it
_POISSON = 1e-9


class FoldChanges:
    """All that can be said without replicates."""

    biological_cv: float | None = None

    def __init__(self, model: Model) -> None:
        self._estimate(model, np.array([_GUESSED_DISPERSION]), model.log_cpm(_GUESSED_DISPERSION))

    def _estimate(self, model: Model, dispersions: Doubles, log_cpm: Doubles) -> None:
        shrunk = model.with_prior_count(_PRIOR_COUNT).fit(dispersions[:, None])
        self._coefficients, self._log_cpm = shrunk.coefficients[:, 0] / np.log(2), log_cpm

    def columns(self, contrast: Doubles) -> dict[str, Doubles]:
        return {"logFC": self._coefficients @ contrast, "logCPM": self._log_cpm}


class QuasiLikelihood(FoldChanges):
    def __init__(self, model: Model) -> None:
        common, dispersions, log_cpm = estimate_dispersions(model)
        self._estimate(model, dispersions, log_cpm)
        self._model, self._dispersions = model, dispersions[:, None]
        self.biological_cv = common**0.5
        fit = model.fit(self._dispersions)
        used = model.informative(fit)
        freedom = used.sum(axis=1) - model.fit(self._dispersions, used).rank[:, 0]
        self._deviance = fit.deviance[:, 0]
        variances = (self._deviance / freedom.clip(1)).clip(0) * (freedom > 0)
        self._variances, prior_freedom = squeeze(variances, freedom, log_cpm)
        most = len(freedom) * (model.design.shape[0] - model.design.shape[1])
        self._freedom = np.minimum(freedom + prior_freedom, most)
        lowest = self._variances * (1 + dispersions * model.means(fit).min(axis=1))
        self._below_poisson = lowest < 1

    def columns(self, contrast: Doubles) -> dict[str, Doubles]:
        model = self._model
        others = np.linalg.svd(contrast[None])[2][1:]
        null_design = model.design @ others.T
        null = replace(model, design=null_design).fit(self._dispersions)
        statistics = (null.deviance[:, 0] - self._deviance).clip(0) / self._variances
        chances = np.nan_to_num(fdtrc(1, self._freedom, statistics), nan=1)

        # No gene may be more significant than counting noise alone allows.
        low = replace(model, counts=model.counts[self._below_poisson])
        full, null = (replace(low, design=d).fit(_POISSON) for d in (model.design, null_design))
        bound = chdtrc(1, (null.deviance - full.deviance)[:, 0].clip(0))
        chances[self._below_poisson] = np.maximum(chances[self._below_poisson], bound)
        tests = {"F": statistics, "PValue": chances, "FDR": false_discovery_rates(chances)}
        return super().columns(contrast) | tests


def false_discovery_rates(chances: Doubles, tests: int | None = None) -> Doubles:
    """Benjamini and Hochberg's. If there were more `tests`, these are the lowest p-values."""
    order = np.argsort(-chances)
    rates = np.empty(len(chances))
    rates[order] = np.minimum.accumulate(
        chances[order] * (tests or len(order)) / np.arange(len(order), 0, -1)
    )
    return rates.clip(0, 1)
