"""Linear models over words: what a name, an opening or a page's whole vocabulary says about content."""

from dataclasses import dataclass

import numpy as np

from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.words import Bags, numbered
from safefetch.extraction.html.table import Numbers

PAGE_KINDS = ("article", "forum", "documentation", "product", "service", "listing", "collection")


def damping(bags: Bags) -> Numbers:
    """What each word of a bag counts for, so that thirty utility classes do not outvote one plain name."""
    return 1 / np.sqrt(np.maximum(bags.sizes, 1))


@dataclass(frozen=True)
class Hints:
    """Log-odds of being content, by words alone."""

    name: Numbers
    """For each element, by its own name."""
    opening: Numbers
    """For each block."""
    kind: Numbers
    """For the page: about 1 for the entry of `PAGE_KINDS` that it resembles, about 0 for the others."""


@dataclass(frozen=True)
class Lexicon:
    names: Numbers
    name_weights: Numbers
    kind_weights: Numbers
    """A row a name word, a column a page kind."""
    openings: Numbers
    opening_weights: Numbers

    def hints(self, page: MeasuredPage) -> Hints:
        bags, openings = page.names.bags, page.openings
        name_rows = numbered(bags.words, self.names)
        present = np.flatnonzero(np.bincount(np.append(name_rows, numbered(page.names.declared, self.names))))
        return Hints(
            name=_score(bags, self.name_weights[name_rows])[page.names.name] * page.narrowness,
            opening=_score(openings, self.opening_weights[numbered(openings.words, self.openings)]),
            kind=self.kind_weights[present].sum(axis=0) / np.sqrt(len(present)),
        )


def _score(bags: Bags, weights: Numbers) -> Numbers:
    scores: Numbers = np.bincount(bags.bag, weights, len(bags.sizes)) * damping(bags)
    return scores
