"""The trained model, and its file: numpy arrays in a zip, read with pickle off."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.forest import Forest
from safefetch.extraction.html.main_content.lexicon import Lexicon
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.neural_network import NeuralNetwork
from safefetch.extraction.html.table import Numbers

WEIGHTS = Path(__file__).with_name("weights.npz")
_VERSION = 1
_SETTLED = -4  # log-odds below which a block is not worth a second look: about half of a page


@dataclass(frozen=True)
class Stage:
    forest: Forest
    network: NeuralNetwork

    def odds(self, features: Numbers) -> Numbers:
        odds: Numbers = (self.forest.odds(features) + self.network.odds(features)) / 2
        return odds


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    first: Stage
    second: Stage

    def chances(self, page: MeasuredPage) -> Numbers:
        """For each block, the chance that it is main content."""
        features = block_features(page, self.lexicon.hints(page))
        odds = self.first.odds(features)
        open_ = odds > _SETTLED
        odds[open_] = self.second.odds(np.concatenate([features, context_features(page, odds)])[:, open_])
        chances: Numbers = 1 / (1 + np.exp(-odds))
        return chances

    def save(self, path: Path) -> None:
        arrays = {"version": np.array(_VERSION)}
        parts = {"lexicon": self.lexicon}
        for prefix, stage in (("first", self.first), ("second", self.second)):
            parts |= {f"{prefix}.{name}": part for name, part in vars(stage).items()}
        for prefix, part in parts.items():
            arrays |= {f"{prefix}.{name}": value for name, value in vars(part).items()}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["version"] != _VERSION:
                raise ValueError(f"{path} does not hold version {_VERSION} weights")

            def part(kind: Any, prefix: str) -> Any:
                return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))

            first, second = (
                Stage(part(Forest, f"{stage}.forest"), part(NeuralNetwork, f"{stage}.network"))
                for stage in ("first", "second")
            )
            return cls(part(Lexicon, "lexicon"), first, second)


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)
