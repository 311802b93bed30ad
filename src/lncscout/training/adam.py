"""The AdamW optimiser, with a short warm-up and then a linear decay."""

from collections.abc import Sequence

import numpy as np

from lncscout.arrays import Floats


class Adam:
    def __init__(self, parameters: Sequence[Floats], steps: int, rate: float, decay: float) -> None:
        self._parameters = parameters
        self._momenta = [np.zeros_like(parameter) for parameter in parameters]
        self._spreads = [np.zeros_like(parameter) for parameter in parameters]
        self._steps, self._rate, self._decay = steps, rate, decay
        self._step = 0

    def update(self, gradients: Sequence[Floats]) -> None:
        """Move the parameters in place."""
        self._step += 1
        done = self._step / self._steps
        rate = self._rate * min(done * 10, 1 - done)
        for parameter, gradient, momentum, spread in zip(
            self._parameters, gradients, self._momenta, self._spreads, strict=True
        ):
            momentum += 0.1 * (gradient + 1e-15 - momentum)  # denormal numbers are slow
            spread += max(0.002, 1 / self._step) * (gradient**2 + 1e-20 - spread)
            parameter -= rate * (momentum / (np.sqrt(spread) + 1e-8) + self._decay * parameter)
