"""The trained model, and its file: numpy arrays in a zip, read with pickle off."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from safefetch.extraction.html.main_content.blocks import Numbers
from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.forest import Forest
from safefetch.extraction.html.main_content.lexicon import Lexicon
from safefetch.extraction.html.main_content.network import Network
from safefetch.extraction.html.main_content.page import Page

WEIGHTS = Path(__file__).with_name("weights.npz")
_VERSION = 1


@dataclass(frozen=True)
class Stage:
    forest: Forest
    network: Network

    def odds(self, features: Numbers) -> Numbers:
        odds: Numbers = (self.forest.odds(features) + self.network.odds(features)) / 2
        return odds


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    first: Stage
    second: Stage

    def chances(self, page: Page) -> Numbers:
        """For each block, the chance that it is main content."""
        features = block_features(page, self.lexicon.hints(page))
        context = context_features(page, self.first.odds(features))
        chances: Numbers = 1 / (1 + np.exp(-self.second.odds(np.concatenate([features, context]))))
        return chances

    def save(self, path: Path) -> None:
        arrays = {"version": np.array(_VERSION)}
        parts = {"lexicon": self.lexicon}
        for prefix, stage in (("first", self.first), ("second", self.second)):
            parts |= {f"{prefix}.{name}": part for name, part in vars(stage).items()}
        for prefix, part in parts.items():
            for name, value in vars(part).items():
                arrays[f"{prefix}.{name}"] = np.array(list(value)) if isinstance(value, dict) else value
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            if arrays["version"] != _VERSION:
                raise ValueError(f"{path} does not hold version {_VERSION} weights")

            def vocabulary(name: str) -> dict[str, int]:
                return {word: row for row, word in enumerate(arrays[f"lexicon.{name}"].tolist(), 1)}

            def stage(name: str) -> Stage:
                return Stage(
                    Forest(*(arrays[f"{name}.forest.{field.name}"] for field in fields(Forest))),
                    Network(*(arrays[f"{name}.network.{field.name}"] for field in fields(Network))),
                )

            lexicon = Lexicon(
                vocabulary("names"),
                arrays["lexicon.name_weights"],
                arrays["lexicon.kind_weights"],
                vocabulary("openings"),
                arrays["lexicon.opening_weights"],
            )
            return cls(lexicon, stage("first"), stage("second"))


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)
