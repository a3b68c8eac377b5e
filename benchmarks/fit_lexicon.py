"""Fit the main-content model's linear part: a weight for each common word of names and openings."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from labels import Example, targets
from scipy import optimize, sparse, special

from safefetch.extraction.html.main_content.lexicon import PAGE_KINDS, Lexicon, damping
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.words import Bags, Vocabulary, slots
from safefetch.extraction.html.table import Numbers

MIN_HOSTS = {"names": 5, "openings": 8}  # rarer words would be rules for one site
PENALTY = {"names": 0.5, "openings": 0.3, "kinds": 1.0}


def fit_lexicon(examples: list[Example]) -> Lexicon:
    names = _vocabulary(examples, _all_names, MIN_HOSTS["names"])
    openings = _vocabulary(examples, lambda page: page.openings.words.words, MIN_HOSTS["openings"])
    name_rows, opening_rows = Vocabulary(names), Vocabulary(openings)
    by_name = [_paths(example) @ _counts(example.page.names.bags, name_rows) for example in examples]
    by_opening = [_counts(example.page.openings.words, opening_rows)[example.rows] for example in examples]
    return Lexicon(
        names,
        _logistic(sparse.vstack(by_name), examples, PENALTY["names"]),
        _kind_weights(examples, name_rows),
        openings,
        _logistic(sparse.vstack(by_opening), examples, PENALTY["openings"]),
    )


def _all_names(page: MeasuredPage) -> Numbers:
    return np.append(page.names.bags.words, page.head.declared)


def _vocabulary(
    examples: list[Example], words_of: Callable[[MeasuredPage], Numbers], min_hosts: int
) -> Numbers:
    by_host = defaultdict(list)
    for example in examples:
        by_host[example.sample.host].append(words_of(example.page))
    once_a_host = [np.unique(np.concatenate(pages)) for pages in by_host.values()]
    words, hosts = np.unique(np.concatenate(once_a_host), return_counts=True)
    # Of two words that share a slot, the more common stays.
    common = words[np.argsort(-hosts, kind="stable")][: (hosts >= min_hosts).sum()]
    return common[np.unique(slots(common), return_index=True)[1]]


def _counts(bags: Bags, vocabulary: Vocabulary) -> sparse.csr_array:
    cells = (bags.bag, vocabulary.rows(bags.words))
    return sparse.csr_array((damping(bags)[bags.bag], cells), (len(bags.sizes), len(vocabulary)))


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
    """Ridge logistic regression. The intercept is fitted and dropped: the networks have their own."""
    target, weight = targets(examples)

    def loss(point: Numbers) -> tuple[float, Numbers]:
        weights, odds = point[1:], design @ point[1:] + point[0]
        slope = weight * (special.expit(odds) - target)
        value = (weight * (np.logaddexp(0, odds) - target * odds)).sum() + penalty * (weights**2).sum() / 2
        return value, np.concatenate([[slope.sum()], design.T @ slope + penalty * weights])

    start = np.zeros(design.shape[1] + 1)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50})
    return found.x[1:].astype(np.float32)


def _kind_weights(examples: list[Example], names: Vocabulary) -> Numbers:
    """Ridge regression from the name words on a page to its kind, solved over pages, which are fewer."""
    design = np.zeros((len(examples), len(names)))
    for row, example in zip(design, examples, strict=True):
        present = np.unique(names.rows(_all_names(example.page)))
        row[present] = 1 / np.sqrt(len(present))
    kinds = np.array(
        [[(example.sample.kind or "article") == kind for kind in PAGE_KINDS] for example in examples]
    )
    dual = np.linalg.solve(design @ design.T + PENALTY["kinds"] * np.eye(len(examples)), kinds)
    return (design.T @ dual).astype(np.float32)
