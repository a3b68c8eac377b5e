"""What a page calls its parts: the words of each element's tag, class, id and role."""

from dataclasses import dataclass
from functools import cache
from itertools import count, repeat

import numpy as np
from turbohtml import Element

from safefetch.extraction.html.main_content.blocks import HEADINGS, TAGS, TextBlocks
from safefetch.extraction.html.main_content.words import Bags, name_words, numbered
from safefetch.extraction.html.table import Numbers, PageTable, integers

_NAME_LIMIT = 200
_TAG_WORDS = ["<heading>" if tag in HEADINGS else f"<{tag}>" for tag in TAGS]


@cache
def _flag_table(groups: tuple[frozenset[str], ...]) -> tuple[Numbers, Numbers]:
    """The groups' words as a vocabulary, and the bit of each row. No word is in two groups."""
    bags = name_words([" ".join(group) for group in groups])
    order = np.argsort(bags.words)
    return bags.words[order], np.append(0, 1 << bags.bag[order])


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
    declared: Numbers
    """What the head says of the page's kind and maker, as words."""

    @property
    def classed(self) -> Numbers:
        """Whether each element has a class."""
        return self.style >= len(TAGS)

    def having(self, words: frozenset[str]) -> Numbers:
        """Whether each element's name has one of the words."""
        return self.flags((words,)) > 0

    def flags(self, groups: tuple[frozenset[str], ...]) -> Numbers:
        """For each element, a bit for each group that has a word of its name."""
        vocabulary, bits = _flag_table(groups)
        rows = numbered(self.bags.words, vocabulary)
        found = np.flatnonzero(rows)
        flags = np.zeros(len(self.bags.sizes), int)
        np.bitwise_or.at(flags, self.bags.bag[found], bits[rows[found]])
        return flags.take(self.name)


def read_names(table: PageTable, blocks: TextBlocks) -> Names:
    outline = blocks.outline
    with_text = np.flatnonzero(outline.below(blocks.piece_length, blocks.piece_parent))
    rows = blocks.element_rows[with_text]
    elements = table.elements[rows].tolist()
    classes, ids = (list(map(Element.attr, elements, repeat(name), repeat(""))) for name in ("class", "id"))
    annotated = [*table.select("[role], [itemprop], [data-testid]"), *table.marks]
    annotations = map({row: _annotation(table, row) for row in annotated}.get, rows.tolist(), repeat(""))
    keys = list(zip(outline.tag[with_text].tolist(), annotations, ids, classes, strict=True))

    name_numbers = dict(zip(dict.fromkeys(keys), count(1)))
    class_numbers = dict(zip(dict.fromkeys(["", *classes]), count()))
    name, style = np.zeros(len(outline), int), outline.tag.copy()
    name[with_text] = integers(map(name_numbers.__getitem__, keys))
    style[with_text] += integers(map(class_numbers.__getitem__, classes)) * len(TAGS)
    spelled = [
        f"{_TAG_WORDS[tag]} {note} {id_} {class_}"[:_NAME_LIMIT] for tag, note, id_, class_ in name_numbers
    ]

    metas = table.tree.document.select('head > meta[property="og:type"], head > meta[name="generator" i]')
    declared = name_words([f"meta={meta.attr('content')}"[:_NAME_LIMIT].lower() for meta in metas])
    return Names(name_words(["", *spelled]), name, style, len(class_numbers) - 1, declared.words)


def _annotation(table: PageTable, row: int) -> str:
    element = table.element[row]
    words = element.attr("itemprop") or element.attr("data-testid") or ""
    if role := element.attr("role"):
        words = f"role={role.strip().lower()} {words}"
    return f"state=collapsed {words}" if table.marks_of(row).collapsed else words
