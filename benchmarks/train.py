"""Rebuild the main-content weights: python benchmarks/train.py WCXB_FOLDER MULTILINGUAL_FOLDER

Three models are stacked: the lexicon and two stages. Each learns from the scores that the one before gives
to hosts it has not seen, since that is all it will get in use.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import corpora
import numpy as np
from fit_lexicon import fit_lexicon
from fit_stage import fit_stage
from labels import Example, prepare

from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.model import WEIGHTS, Model

FOLDS = 4


def train(examples: list[Example]) -> Model:
    folds = [example.sample.fold(FOLDS, "stack") for example in examples]

    def stack(fit: Callable[..., Any], *columns: list[Any]) -> tuple[Any, list[Any]]:
        """A model of all examples, and for each example a model that never saw its host."""
        partial = [
            fit(
                *(
                    [row for row, fold in zip(column, folds, strict=True) if fold != held]
                    for column in columns
                )
            )
            for held in range(FOLDS)
        ]
        return fit(*columns), [partial[fold] for fold in folds]

    pages = [example.page for example in examples]
    lexicon, unseen = stack(fit_lexicon, examples)
    features = [block_features(page, model.hints(page)) for page, model in zip(pages, unseen, strict=True)]
    first, unseen = stack(fit_stage, examples, features)
    with_context = [
        np.concatenate([own, context_features(page, model.odds(own))])
        for page, own, model in zip(pages, features, unseen, strict=True)
    ]
    return Model(lexicon, first, fit_stage(examples, with_context))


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
