"""The trained model, and its file: numpy arrays in a zip, read with pickle off."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.landmarks import Landmarks
from safefetch.extraction.html.main_content.lexicon import Lexicon
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.neural_network import NeuralNetwork
from safefetch.extraction.html.table import Numbers

WEIGHTS = Path(__file__).with_name("weights.npz")
_VERSION = 2


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    first: NeuralNetwork
    """Judges each block by its features."""
    second: NeuralNetwork
    """Judges it again by what the first thought of the blocks around it."""

    def chances(self, page: MeasuredPage, landmarks: Landmarks) -> Numbers:
        """For each block, the chance that it is main content."""
        hints = self.lexicon.hints(page)
        odds = self.first.odds(block_features(page, landmarks, hints))
        odds = self.second.odds(context_features(page, hints, odds))
        chances: Numbers = 1 / (1 + np.exp(-odds, dtype=float))
        return chances

    def save(self, path: Path) -> None:
        arrays = {"version": np.array(_VERSION)}
        for prefix, part in vars(self).items():
            arrays |= {f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part)}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["version"] != _VERSION:
                raise ValueError(f"{path} does not hold version {_VERSION} weights")

            def part(kind: Any, prefix: str) -> Any:
                return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))

            return cls(part(Lexicon, "lexicon"), part(NeuralNetwork, "first"), part(NeuralNetwork, "second"))


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)
