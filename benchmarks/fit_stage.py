"""Fit one stage of the main-content model: boosted trees and a small network, on the same features."""

from typing import Any

import lightgbm
import numpy as np
from labels import SEED, Example, targets
from scipy import special

from safefetch.extraction.html.main_content.forest import LEAVES, Forest
from safefetch.extraction.html.main_content.model import Stage
from safefetch.extraction.html.main_content.neural_network import NeuralNetwork
from safefetch.extraction.html.table import Numbers

TREES = 130
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.14,
    "extra_trees": True,
    "feature_fraction": 0.25,
    "min_data_in_leaf": 80,
    "lambda_l2": 100,
    "max_bin": 63,
    "seed": SEED,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
UNITS, EPOCHS, BATCH = 48, 4, 512
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.003, 0.3, 0.2


def fit_stage(examples: list[Example], features: list[Numbers]) -> Stage:
    table = np.concatenate(
        [own.T[e.rows] for e, own in zip(examples, features, strict=True)], dtype=np.float32
    )
    target, weight = targets(examples)
    weight = weight / weight.mean()
    booster = lightgbm.train(BOOSTING, lightgbm.Dataset(table, target, weight=weight), TREES)
    return Stage(
        _as_forest(booster), _fit_network(table, target.astype(np.float32), weight.astype(np.float32))
    )


def _fit_network(table: Numbers, target: Numbers, weight: Numbers) -> NeuralNetwork:
    """AdamW on the weighted cross-entropy, with dropout on the inputs and a rate that falls to nothing."""
    random = np.random.default_rng(SEED)
    mean, spread = table.mean(axis=0), table.std(axis=0) + 8
    table = (table - mean) / spread
    width = table.shape[1]
    hidden = random.standard_normal((width, UNITS), np.float32) / width**0.5
    output = random.standard_normal(UNITS, np.float32) / 20
    hidden_bias, output_bias = np.zeros(UNITS, np.float32), np.zeros(1, np.float32)
    parameters = [hidden, hidden_bias, output, output_bias]
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]

    order = np.concatenate([random.permutation(len(table)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    for step, rows in enumerate(batches, 1):
        inputs = table[rows] * (random.random((len(rows), width), np.float32) > DROPOUT) / (1 - DROPOUT)
        units = np.maximum(inputs @ hidden + hidden_bias, 0)
        error = (special.expit(units @ output + output_bias) - target[rows]) * weight[rows] / len(rows)
        unit_error = np.outer(error, output) * (units > 0)
        slopes = [inputs.T @ unit_error, unit_error.sum(axis=0), units.T @ error, error.sum(keepdims=True)]
        rate = LEARNING_RATE * min(1, step / 50) * (1 - step / len(batches))
        for parameter, (momentum, power), slope in zip(parameters, moments, slopes, strict=True):
            momentum += 0.1 * (slope - momentum)
            power += 0.01 * (slope**2 - power)
            parameter -= rate * (momentum / (np.sqrt(power) + 1e-8) + WEIGHT_DECAY * parameter)
    # The scaling of the inputs is folded into the first layer.
    return NeuralNetwork(
        hidden / spread[:, None], hidden_bias - (mean / spread) @ hidden, output, output_bias
    )


def _as_forest(booster: lightgbm.Booster) -> Forest:
    trees = booster.dump_model()["tree_info"]
    splits = np.zeros((3, LEAVES - 1, len(trees)), np.uint16)  # an unused split rules out no leaf
    values = np.zeros((len(trees), LEAVES), np.float32)
    for number, tree in enumerate(trees):
        tests: list[tuple[int, int, int]] = []
        leaves: list[float] = []
        _flatten(tree["tree_structure"], tests, leaves)
        splits[:, : len(tests), number] = np.array(tests).T
        values[number, : len(leaves)] = leaves
    return Forest(splits[0], splits[1].astype(np.uint8), splits[2], values)


def _flatten(node: dict[str, Any], tests: list[tuple[int, int, int]], leaves: list[float]) -> None:
    if "leaf_value" in node:
        leaves.append(node["leaf_value"])
        return
    first = len(leaves)
    _flatten(node["left_child"], tests, leaves)
    tests.append((node["split_feature"], int(node["threshold"]), (1 << len(leaves)) - (1 << first)))
    _flatten(node["right_child"], tests, leaves)
