"""Rebuild the main-content weights: python benchmarks/train.py WCXB_FOLDER MULTILINGUAL_FOLDER

Three models are stacked: the lexicon and two stages. Each learns from the scores that the one before gives
to hosts it has not seen, since that is all it will get in use.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import corpora
from fit_lexicon import fit_lexicon
from fit_stage import fit_stage
from labels import Example, prepare

from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.model import WEIGHTS, Model

FOLDS = 4
FIRST, SECOND = {"members": 4, "units": 32}, {"members": 3, "units": 16}


def train(examples: list[Example]) -> Model:
    folds = [example.sample.fold(FOLDS, "stack") for example in examples]

    def stack(fit: Callable[..., Any], *columns: list[Any]) -> tuple[Any, list[Any]]:
        """A model of all examples, and for each example a model that never saw its host."""
        without = [
            fit(
                *(
                    [row for row, fold in zip(column, folds, strict=True) if fold != held]
                    for column in columns
                )
            )
            for held in range(FOLDS)
        ]
        return fit(*columns), [without[fold] for fold in folds]

    lexicon, lexicons = stack(fit_lexicon, examples)
    hints = [model.hints(e.page) for e, model in zip(examples, lexicons, strict=True)]
    features = [block_features(e.page, e.landmarks, own) for e, own in zip(examples, hints, strict=True)]
    first, networks = stack(partial(fit_stage, **FIRST), examples, features)
    context = [
        context_features(example.page, own_hints, network.odds(own))
        for example, own_hints, own, network in zip(examples, hints, features, networks, strict=True)
    ]
    return Model(lexicon, first, fit_stage(examples, context, **SECOND))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    examples = prepare(sample for folder in args.corpora for sample in corpora.load(folder))
    train(examples).save(args.output)
    blocks = sum(len(example.rows) for example in examples)
    print(f"{len(examples)} pages, {blocks} blocks: {args.output.stat().st_size} bytes in {args.output}")


if __name__ == "__main__":
    main()
