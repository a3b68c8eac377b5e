"""A neural network with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from safefetch.extraction.html.table import Numbers

# OpenBLAS gives a product of over 2**18 multiplications to a thread pool, which then spins on every core.
_MULTIPLICATIONS = 2**18


@dataclass(frozen=True)
class NeuralNetwork:
    hidden: Numbers
    """A row a feature and a column a unit."""
    hidden_bias: Numbers
    output: Numbers
    output_bias: Numbers

    def odds(self, features: Numbers) -> Numbers:
        """The log-odds of each column of `features`."""
        width, count = features.shape
        batch = _MULTIPLICATIONS // self.hidden.size
        padded = np.zeros((count + -count % batch, width), np.float32)
        padded[:count] = features.T
        units = np.maximum(padded.reshape(-1, batch, width) @ self.hidden + self.hidden_bias, 0)
        odds: Numbers = (units @ self.output).ravel()[:count] + self.output_bias
        return odds
