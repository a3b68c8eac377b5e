"""What a page calls its parts: the words of each element's tag, class, id and role."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from itertools import count, repeat

import numpy as np
from turbohtml import Element

from safefetch.extraction.html.main_content.blocks import HEADINGS, TAGS, TextBlocks
from safefetch.extraction.html.main_content.words import Bags, Vocabulary, name_words
from safefetch.extraction.html.table import Numbers, PageTable, integers

_NAME_LIMIT = 200
_TAG_WORDS = ["<heading>" if tag in HEADINGS else f"<{tag}>" for tag in TAGS]


class Name(IntEnum):
    """A group of words that mean much the same. The model reads every group, so a change needs training."""

    words: str

    def __new__(cls, words: str) -> "Name":
        name = int.__new__(cls, len(cls.__members__))
        name._value_, name.words = int(name), words
        return name

    MAIN = "<main> <article> role=main"
    TEXT = "content body entry text"
    DESCRIPTION = "description"
    PRODUCT = "price product"
    FOLDED = "faq accordion tab tabs state=collapsed"
    BYLINE = "author byline bio meta date"
    CAPTION = "<figcaption> <caption> caption bildunterschrift"
    NOTE = "footnote footnotes endnote endnotes references reflist bibliography citations"
    COMMENTS = "comment comments commentlist reply replies disqus kommentar kommentare"
    REVIEWS = "review reviews testimonial testimonials"
    RELATED = "related recommended recommendations popular trending similar"
    CARD = "more teaser card"
    SHARE = "share sharing social cta"
    OFFER = "ad ads advert advertisement promo sponsored newsletter subscribe signup"
    SIDEBAR = "<aside> sidebar role=complementary"
    POPUP = "modal popup cookie consent role=dialog"
    MARGIN = "<nav> <footer> footer masthead menu cookie cookies consent role=contentinfo role=banner"
    NAVIGATION = "<nav> role=navigation role=search"
    FRAME = "<header> <footer> <aside> role=banner role=contentinfo role=complementary"
    FURNITURE = (
        "nav navbar navigation menu breadcrumb breadcrumbs pager pagination skip masthead footer sidebar "
        "cookie cookies consent newsletter subscribe signup ad ads advert advertisement promo sponsored "
        "related share sharing social"
    )
    # These also name a forum's posts, a page builder's sections and notices worth reading.
    AMBIGUOUS = "comment comments widget banner modal popup copyright"


@cache
def _flag_table() -> tuple[Vocabulary, Numbers]:
    """The words of all groups, and for each a bit for every group that it is in."""
    bags = name_words([name.words for name in Name])
    words, rows = np.unique(bags.words, return_inverse=True)
    return Vocabulary(words), np.bincount(rows + 1, 1 << bags.bag).astype(int)


@dataclass(frozen=True)
class Names:
    bags: Bags
    """The words of each distinct name. Name 0 is empty, and is that of an element around no whole block."""
    name: Numbers
    """Each element's name."""
    style: Numbers
    """Equal for elements with the same tag and class."""
    classes: int
    """How many different class values the page puts on its blocks."""

    @property
    def classed(self) -> Numbers:
        """Whether each element has a class."""
        return self.style >= len(TAGS)

    def having(self, *names: Name) -> Numbers:
        """Whether each element's name has a word of one of the groups."""
        having: Numbers = (self.flags & sum(1 << name for name in names)) > 0
        return having

    @cached_property
    def flags(self) -> Numbers:
        """For each element, a bit for each `Name` that it has."""
        vocabulary, bits = _flag_table()
        found = bits.take(vocabulary.rows(self.bags.words))
        # Every name but the first has a word, which is its tag.
        flags = np.zeros(len(self.bags.sizes), int)
        flags[1:] = np.bitwise_or.reduceat(found, self.bags.sizes[:-1].cumsum())
        return flags.take(self.name)


def read_annotations(table: PageTable) -> dict[int, str]:
    """The role, the microdata property and the state of each row that has any, as words."""
    annotations = {}
    for row in table.select("[role], [itemprop], [data-testid]"):
        attribute = table.element[row].attr
        words, role = attribute("itemprop") or attribute("data-testid") or "", attribute("role")
        annotations[row] = f"role={role.strip().lower()} {words}" if role else words
    for row, marks in table.marks.items():
        if marks.collapsed:
            annotations[row] = f"{annotations.get(row, '')} state=collapsed"
    return annotations


def read_names(table: PageTable, blocks: TextBlocks, holder: Numbers, annotations: dict[int, str]) -> Names:
    """Only the names of the blocks' holders and of their ancestors are read."""
    outline = blocks.outline
    named = outline.below(np.ones(len(holder)), holder).nonzero()[0]
    rows = blocks.element_rows.take(named)
    elements = table.elements.take(rows).tolist()
    classes = list(map(Element.attr, elements, repeat("class"), repeat("")))
    ids = map(Element.attr, elements, repeat("id"), repeat(""))
    notes = map(annotations.get, rows.tolist(), repeat(""))
    keys = zip(outline.tag.take(named).tolist(), notes, ids, classes, strict=True)

    name_numbers: dict[tuple[int, str, str | None, str | None], int] = defaultdict(count(1).__next__)
    class_numbers: dict[str | None, int] = defaultdict(count(1).__next__, {"": 0})
    name, style = np.zeros(len(outline), int), outline.tag.copy()
    name[named] = integers(map(name_numbers.__getitem__, keys))
    style[named] += integers(map(class_numbers.__getitem__, classes)) * len(TAGS)
    spelled = [
        f"{_TAG_WORDS[tag]} {note} {id_} {class_}"[:_NAME_LIMIT] for tag, note, id_, class_ in name_numbers
    ]
    return Names(name_words(["", *spelled]), name, style, len(class_numbers) - 1)
