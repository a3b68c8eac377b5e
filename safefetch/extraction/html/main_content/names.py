"""What a page calls its parts: the words in class, id and role values, and the words that open each block."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from turbohtml import Document

from safefetch.extraction.html.main_content.blocks import TAGS, Blocks, Nodes, Numbers
from safefetch.extraction.html.visibility import COLLAPSED

_NAME_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
_TEXT_WORD = re.compile(r"[^\W\d]+|[^\w\s]|0")
_DIGITS = re.compile(r"\d+")
_NAME_LIMIT = 160
_OPENING_LENGTH = 72
_MANUAL_CONTAINERS = ", ".join(
    (
        ".bodywrapper > .body",  # Sphinx: classic, Alabaster and their kin
        ".rst-content [role=main]",  # Read the Docs, for Sphinx and MkDocs
        "#furo-main-content",
        ".bd-article",  # PyData
        ".md-content__inner",  # Material for MkDocs
        ".col-md-9[role=main]",  # MkDocs
        ".theme-doc-markdown",  # Docusaurus
        ".vp-doc",  # VitePress
        ".theme-default-content",  # VuePress
        ".sl-markdown-content",  # Starlight
        ".td-content",  # Docsy
        "article.doc",  # Antora
        ".page-wrapper > .page > .content > main",  # mdBook
        ".rustdoc #main-content",
    )
)


@dataclass(frozen=True)
class Bags:
    """Lists of words, flattened: `words[i]` belongs to list number `bag[i]`."""

    words: list[str]
    bag: Numbers
    sizes: Numbers

    @classmethod
    def of(cls, lists: list[list[str]]) -> "Bags":
        sizes = np.fromiter(map(len, lists), int, len(lists))
        return cls(list(chain.from_iterable(lists)), np.repeat(np.arange(len(lists)), sizes), sizes)


@dataclass(frozen=True)
class Names:
    bags: Bags
    """The words of each distinct name. Name 0 is that of elements without text, and is empty."""
    name: Numbers
    """Each element's name."""
    style: Numbers
    """Equal for elements with the same tag and class."""
    classes: int
    """How many different class values the page puts on its text."""
    declared: list[str]
    """What the head says of the page's kind and maker."""
    manual: Numbers
    """Whether each element is where a documentation generator puts the author's text."""

    @property
    def classed(self) -> Numbers:
        """Whether each element has a class."""
        return self.style >= len(TAGS)

    def having(self, words: frozenset[str]) -> Numbers:
        """Whether each element's name has one of the words."""
        found = np.zeros(len(self.bags.sizes), bool)
        for word in words:
            if word in self._users:
                found[self._users[word]] = True
        return found[self.name]

    @cached_property
    def _users(self) -> dict[str, list[int]]:
        users = defaultdict(list)
        for word, name in zip(self.bags.words, self.bags.bag.tolist(), strict=True):
            users[word].append(name)
        return users


def read_names(tree: Document, blocks: Blocks, nodes: Nodes) -> Names:
    outline = blocks.outline
    with_text = np.flatnonzero(outline.below(blocks.piece_length, blocks.piece_parent))
    elements = [nodes.elements[number] for number in with_text.tolist()]
    keys = [
        (
            element.tag,
            element.attr("class"),
            element.attr("id"),
            element.attr("role"),
            element.attr("itemprop") or element.attr("data-testid"),
            element.attr(COLLAPSED) is not None,
        )
        for element in elements
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys), 1)}
    name = np.zeros(len(outline), int)
    name[with_text] = [numbers[key] for key in keys]

    lists: list[list[str]] = [[]]
    class_numbers: dict[str | None, int] = {None: 0}
    class_of_name = [0]
    for tag, class_value, id_value, role, item, collapsed in numbers:
        spelled = f"{id_value or ''} {item or ''} {class_value or ''}"[:_NAME_LIMIT]
        words = [f"<{tag}>", *dict.fromkeys(map(str.lower, _NAME_WORD.findall(spelled)))]
        if role:
            words.append(f"role={role.strip().lower()}")
        if collapsed:
            words.append("state=collapsed")
        lists.append(words)
        class_of_name.append(class_numbers.setdefault(class_value, len(class_numbers)))
    style = np.array(class_of_name)[name] * len(TAGS) + outline.tag
    metas = tree.select('head > meta[property="og:type"], head > meta[name="generator" i]')
    declared = [
        f"meta={word.lower()}"
        for meta in metas
        for word in _NAME_WORD.findall((meta.attr("content") or "")[:_NAME_LIMIT])
    ]
    manual = np.zeros(len(outline), bool)
    if containers := set(tree.select(_MANUAL_CONTAINERS)):
        manual[with_text] = [element in containers for element in elements]
    return Names(Bags.of(lists), name, style, len(class_numbers) - 1, declared, manual)


def opening_words(texts: list[str]) -> Bags:
    """The first words and signs of each block, with every number read as 0."""
    openings = _DIGITS.sub("0", "\n".join([text[:_OPENING_LENGTH] for text in texts]).lower())
    return Bags.of(list(map(_TEXT_WORD.findall, openings.split("\n"))))
