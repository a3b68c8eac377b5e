"""Fit one stage of the main-content model: a few small networks, joined into one that gives their mean."""

import numpy as np
from labels import SEED, Example, targets
from scipy import special

from safefetch.extraction.html.main_content.neural_network import NeuralNetwork
from safefetch.extraction.html.table import Numbers

EPOCHS, BATCH = 10, 512
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.003, 0.6, 0.1


def fit_stage(examples: list[Example], features: list[Numbers], *, members: int, units: int) -> NeuralNetwork:
    table = np.concatenate([own.T[e.rows] for e, own in zip(examples, features, strict=True)])
    target, weight = targets(examples)
    target, weight = target.astype(np.float32), (weight / weight.mean()).astype(np.float32)
    mean, spread = table.mean(axis=0), table.std(axis=0) + 0.03
    table = (table - mean) / spread
    random = np.random.default_rng(SEED)
    fitted = [_fit_network(table, target, weight, units, random) for _ in range(members)]
    hidden, hidden_bias, output, output_bias = (np.hstack(parts) for parts in zip(*fitted, strict=True))
    # The scaling of the inputs is folded into the first layer.
    return NeuralNetwork(
        hidden / spread[:, None], hidden_bias - (mean / spread) @ hidden, output / members, output_bias.mean()
    )


def _fit_network(
    table: Numbers, target: Numbers, weight: Numbers, units: int, random: np.random.Generator
) -> list[Numbers]:
    """AdamW on the weighted cross-entropy, with dropout on the inputs and a rate that falls to nothing."""
    width = table.shape[1]
    hidden = random.standard_normal((width, units), np.float32) / width**0.5
    output = random.standard_normal(units, np.float32) / 20
    hidden_bias, output_bias = np.zeros(units, np.float32), np.zeros(1, np.float32)
    parameters = [hidden, hidden_bias, output, output_bias]
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    masks = (random.random((16 * BATCH, width)) > DROPOUT) / np.float32(1 - DROPOUT)

    order = np.concatenate([random.permutation(len(table)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    for step, rows in enumerate(batches, 1):
        inputs = table[rows] * masks[random.integers(14 * BATCH) :][: len(rows)]
        active = np.maximum(inputs @ hidden + hidden_bias, 0)
        error = (special.expit(active @ output + output_bias) - target[rows]) * weight[rows] / len(rows)
        unit_error = np.outer(error, output) * (active > 0)
        slopes = [inputs.T @ unit_error, unit_error.sum(axis=0), active.T @ error, error.sum(keepdims=True)]
        rate = LEARNING_RATE * min(1, step / 50) * (1 - step / len(batches))
        for parameter, (momentum, power), slope in zip(parameters, moments, slopes, strict=True):
            momentum += 0.1 * (slope - momentum)
            power += 0.01 * (slope**2 - power)
            parameter -= rate * (momentum / (np.sqrt(power) + 1e-8) + WEIGHT_DECAY * parameter)
    return parameters
