"""Linear models over words: what a name, an opening or a page's whole vocabulary says about content."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.words import Bags, Vocabulary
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

    @cached_property
    def _vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        return Vocabulary(self.names), Vocabulary(self.openings)

    def hints(self, page: MeasuredPage) -> Hints:
        (names, openings), bags, words = self._vocabularies, page.names.bags, page.openings.words
        name_rows = names.rows(bags.words)
        present = np.zeros(len(names), bool)
        present[name_rows] = present[names.rows(page.head.declared)] = True
        kinds = self.kind_weights[present]
        return Hints(
            name=_score(bags, self.name_weights.take(name_rows)).take(page.names.name) * page.narrowness,
            opening=_score(words, self.opening_weights.take(openings.rows(words.words))),
            kind=kinds.sum(axis=0) / len(kinds) ** 0.5,
        )


def _score(bags: Bags, weights: Numbers) -> Numbers:
    scores: Numbers = np.bincount(bags.bag, weights, len(bags.sizes)) * damping(bags)
    return scores
