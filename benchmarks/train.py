"""Rebuild the main-content weights: python benchmarks/train.py WCXB_FOLDER MULTILINGUAL_FOLDER

Three models are stacked: the lexicon, the first forest and the second. Each learns from the scores that
the one before gives to hosts it has not seen, since that is all it will get in use.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import corpora
import lightgbm
import numpy as np
import turbohtml
from corpora import Sample
from labels import label_blocks
from scipy import optimize, sparse, special

from safefetch.extraction.html.main_content.blocks import Numbers, split
from safefetch.extraction.html.main_content.features import block_features, context_features
from safefetch.extraction.html.main_content.forest import LEAVES, Forest
from safefetch.extraction.html.main_content.lexicon import PAGE_KINDS, Lexicon, damping, numbered
from safefetch.extraction.html.main_content.model import WEIGHTS, Model
from safefetch.extraction.html.main_content.names import Bags, read_names
from safefetch.extraction.html.main_content.page import Page
from safefetch.extraction.html.visibility import remove_hidden

SEED = 7
FOLDS = 4
MIN_HOSTS = {"names": 5, "openings": 8}  # rarer words would be rules for one site
PENALTY = {"names": 0.5, "openings": 0.5, "kinds": 1.0}
FULL_WEIGHT = 0.01  # lighter blocks are sampled, and those drawn stand for the rest
TREES = {"first": 200, "second": 250}
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.08,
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


@dataclass(frozen=True)
class Example:
    sample: Sample
    page: Page
    rows: Numbers
    """The blocks to learn from."""
    target: Numbers
    weight: Numbers


def read_page(sample: Sample) -> Page:
    """The page as `keep_main` meets it."""
    tree = turbohtml.parse(sample.path.read_bytes(), encoding=sample.charset, detect_encoding=True)
    title = tree.select_one("title")
    remove_hidden(tree, strict=False)
    blocks, nodes = split(tree.select_one("body") or turbohtml.Element("body"))
    return Page(blocks, read_names(tree, blocks, nodes), " ".join(title.text.split()) if title else "")


def prepare(samples: Iterable[Sample]) -> list[Example]:
    random = np.random.default_rng(SEED)
    examples = []
    for sample in samples:
        page = read_page(sample)
        if len(page.blocks):
            target, weight = label_blocks(sample, page)
            rows = np.flatnonzero(random.random(len(weight)) < weight / FULL_WEIGHT)
            examples.append(Example(sample, page, rows, target[rows], np.maximum(weight[rows], FULL_WEIGHT)))
    return examples


def train(examples: list[Example]) -> Model:
    lexicon, hints = _stack(
        examples,
        lambda seen: fit_lexicon([examples[i] for i in seen]),
        lambda model, i: model.hints(examples[i].page),
    )
    features = [block_features(example.page, hint) for example, hint in zip(examples, hints, strict=True)]
    first, odds = _stack(
        examples,
        lambda seen: fit_forest([examples[i] for i in seen], [features[i] for i in seen], TREES["first"]),
        lambda model, i: model.odds(features[i]),
    )
    both = [
        np.concatenate([own, context_features(example.page, scores)])
        for example, own, scores in zip(examples, features, odds, strict=True)
    ]
    return Model(lexicon, first, fit_forest(examples, both, TREES["second"]))


def _stack(
    examples: list[Example], fit: Callable[[list[int]], Any], score: Callable[[Any, int], Any]
) -> tuple[Any, list[Any]]:
    """A model of all examples, and each example's score by a model that never saw its host."""
    folds = [example.sample.fold(FOLDS, "stack") for example in examples]
    models = [fit([i for i, fold in enumerate(folds) if fold != held]) for held in range(FOLDS)]
    return fit(list(range(len(examples)))), [score(models[fold], i) for i, fold in enumerate(folds)]


def fit_lexicon(examples: list[Example]) -> Lexicon:
    names = _vocabulary(
        examples, lambda page: page.names.bags.words + page.names.declared, MIN_HOSTS["names"]
    )
    openings = _vocabulary(examples, lambda page: page.openings.words, MIN_HOSTS["openings"])
    by_name = [_paths(example) @ _counts(example.page.names.bags, names) for example in examples]
    by_opening = [_counts(example.page.openings, openings)[example.rows] for example in examples]
    return Lexicon(
        names,
        _logistic(sparse.vstack(by_name), examples, PENALTY["names"]),
        _kind_weights(examples, names),
        openings,
        _logistic(sparse.vstack(by_opening), examples, PENALTY["openings"]),
    )


def _vocabulary(
    examples: list[Example], words_of: Callable[[Page], list[str]], min_hosts: int
) -> dict[str, int]:
    by_host = defaultdict(set)
    for example in examples:
        by_host[example.sample.host].update(words_of(example.page))
    hosts = Counter(word for words in by_host.values() for word in words)
    common = sorted(word for word, count in hosts.items() if count >= min_hosts)
    return {word: row for row, word in enumerate(common, 1)}


def _counts(bags: Bags, vocabulary: dict[str, int]) -> sparse.csr_array:
    cells = (bags.bag, numbered(bags.words, vocabulary))
    return sparse.csr_array((damping(bags)[bags.bag], cells), (len(bags.sizes), len(vocabulary) + 1))


def _paths(example: Example) -> sparse.csr_array:
    """A row a block and a column a name: what the names from the block up to `<body>` count for."""
    page = example.page
    rows, elements = [np.arange(len(example.rows))], [page.holder[example.rows]]
    while elements[-1].any():
        climbing = elements[-1] > 0
        rows.append(rows[-1][climbing])
        elements.append(page.blocks.outline.parent[elements[-1][climbing]])
    path = np.concatenate(elements)
    cells = (np.concatenate(rows), page.names.name[path])
    return sparse.csr_array((page.narrowness[path], cells), (len(example.rows), len(page.names.bags.sizes)))


def _logistic(design: sparse.csr_array, examples: list[Example], penalty: float) -> Numbers:
    """Ridge logistic regression. The intercept is fitted and dropped: the trees have their own."""
    target, weight = _targets(examples)

    def loss(point: Numbers) -> tuple[float, Numbers]:
        weights, odds = point[1:], design @ point[1:] + point[0]
        slope = weight * (special.expit(odds) - target)
        value = (weight * (np.logaddexp(0, odds) - target * odds)).sum() + penalty * (weights**2).sum() / 2
        return value, np.concatenate([[slope.sum()], design.T @ slope + penalty * weights])

    start = np.zeros(design.shape[1] + 1)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50})
    return found.x[1:].astype(np.float32)


def _kind_weights(examples: list[Example], names: dict[str, int]) -> Numbers:
    """Ridge regression from the name words on a page to its kind, solved over pages, which are fewer."""
    design = np.zeros((len(examples), len(names) + 1))
    for row, example in zip(design, examples, strict=True):
        present = np.unique(numbered(example.page.names.bags.words + example.page.names.declared, names))
        row[present] = 1 / np.sqrt(len(present))
    kinds = np.array(
        [[(example.sample.kind or "article") == kind for kind in PAGE_KINDS] for example in examples]
    )
    dual = np.linalg.solve(design @ design.T + PENALTY["kinds"] * np.eye(len(examples)), kinds)
    return (design.T @ dual).astype(np.float32)


def _targets(examples: list[Example]) -> tuple[Numbers, Numbers]:
    return np.concatenate([e.target for e in examples]), np.concatenate([e.weight for e in examples])


def fit_forest(examples: list[Example], features: list[Numbers], trees: int) -> Forest:
    table = np.concatenate([own[:, e.rows].T for e, own in zip(examples, features, strict=True)])
    target, weight = _targets(examples)
    data = lightgbm.Dataset(table.astype(np.float32), target, weight=weight / FULL_WEIGHT)
    return as_forest(lightgbm.train(BOOSTING, data, trees))


def as_forest(booster: lightgbm.Booster) -> Forest:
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
