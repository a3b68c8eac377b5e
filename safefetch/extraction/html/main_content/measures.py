"""A page as the model sees it: blocks, names and the measures that features and rules share."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from operator import contains

import numpy as np

from safefetch.extraction.html.main_content.blocks import HEADINGS, TAGS, TextBlocks, split, text_lengths
from safefetch.extraction.html.main_content.head import Head, read_head
from safefetch.extraction.html.main_content.menus import in_menus
from safefetch.extraction.html.main_content.names import Names, read_annotations, read_names
from safefetch.extraction.html.main_content.words import WIDE, Openings, kinds_of, read_openings
from safefetch.extraction.html.table import Numbers, PageTable, integers

_WIDE_LETTERS = 2.5  # one Han, kana or Hangul character says about as much as this many Latin letters
LETTERS_A_WORD = 6
_PROSE_WORDS = 12
_DESCRIPTION_SAMPLE = slice(
    10, 45
)  # A description is often its paragraph cut short, or with a name before it.


@dataclass(frozen=True)
class MeasuredPage:
    """Arrays have one entry a block unless they say otherwise."""

    blocks: TextBlocks
    names: Names
    holder: Numbers
    """The innermost element around a block's longest piece: it may be a `<span class="byline">`."""
    head: Head

    @cached_property
    def length(self) -> Numbers:
        return integers(map(len, self.blocks.texts))

    @cached_property
    def last_character(self) -> Numbers:
        return kinds_of("".join([text[-1] for text in self.blocks.texts]))

    @cached_property
    def words(self) -> Numbers:
        """Size in words, estimated from characters so that scripts without spaces compare."""
        letters = self.length * (1 + (_WIDE_LETTERS - 1) * self.openings.characters[WIDE])
        words: Numbers = (letters + 1) / LETTERS_A_WORD
        return words

    @cached_property
    def linked(self) -> Numbers:
        """The share of the text that is in links."""
        return self.blocks.share_within("a")

    @cached_property
    def is_prose(self) -> Numbers:
        """Whether each block is a sentence or more of running text."""
        is_prose: Numbers = (self.words > _PROSE_WORDS) & (self.linked < 0.5) & (self.heading == 0)
        return is_prose

    @cached_property
    def heading(self) -> Numbers:
        """1 for `<h1>` to 6 for `<h6>`, and 0 outside headings."""
        outline = self.blocks.outline
        tag = outline.tag[outline.nearest(outline.having(*HEADINGS))[self.blocks.owner]]
        level: Numbers = np.maximum(tag - TAGS["h1"] + 1, 0)
        return level

    @cached_property
    def title_match(self) -> Numbers:
        """How much of the page's title a block repeats, if it does nothing else."""
        title = self.head.title.lower()
        match = np.zeros(len(self.blocks))
        candidates = (self.length > np.where(self.heading, 0, len(title) // 3)) & (
            self.length < 2 * len(title)
        )
        for number in candidates.nonzero()[0].tolist():
            text = self.blocks.texts[number].lower()
            if text in title or title in text:
                match[number] = min(len(text), len(title)) / max(len(text), len(title))
        return match

    @cached_property
    def first_occurrence(self) -> Numbers:
        """The first block that has the same text."""
        seen: dict[str, int] = {}
        return integers(map(seen.setdefault, self.blocks.texts, count()))

    @cached_property
    def described(self) -> Numbers:
        """Whether each block has the words with which the head describes the page."""
        found = np.zeros(len(self.blocks), bool)
        for sample in {text[_DESCRIPTION_SAMPLE] for text in self.head.descriptions}:
            if len(sample) == _DESCRIPTION_SAMPLE.stop - _DESCRIPTION_SAMPLE.start:
                found |= np.frombuffer(bytes(map(contains, self.blocks.texts, repeat(sample))), bool)
        return found

    @cached_property
    def openings(self) -> Openings:
        return read_openings(self.blocks.texts)

    @cached_property
    def words_below(self) -> Numbers:
        """Words in each element."""
        return self.total_below(self.words)

    @cached_property
    def blocks_below(self) -> Numbers:
        """Blocks in each element."""
        return self.total_below(np.ones(len(self.blocks)))

    @cached_property
    def narrowness(self) -> Numbers:
        """For each element, the share of the page outside it. A name on everything tells nothing."""
        share: Numbers = 1 - self.words_below / self.words_below[0]
        return share

    @cached_property
    def groups(self) -> Numbers:
        """Four ever wider ancestors of each block, passing over wrappers that add no text."""
        outline, size = self.blocks.outline, self.blocks_below
        wider = outline.parent[outline.nearest(size[outline.parent] > size)]
        owner = self.blocks.owner
        groups = [np.where(size[owner] > 1, owner, wider[owner])]
        for _ in range(3):
            groups.append(wider[groups[-1]])
        return np.array(groups)

    @cached_property
    def peers(self) -> Numbers:
        """A number shared by blocks that are marked up alike, as the rows of a listing are."""
        outline, style = self.blocks.outline, self.names.style
        owner = self.blocks.owner
        parent = outline.parent[owner]
        key = (style[owner] * 1_000_003 + style[parent]) * 1_000_003 + style[outline.parent[parent]]
        return labels_of(key)

    @cached_property
    def section(self) -> Numbers:
        """How many headings have begun, up to and including each block."""
        return (self.heading > 0).cumsum()

    def blocks_in(self, element: int) -> Numbers:
        owner = self.blocks.owner
        inside: Numbers = (owner >= element) & (owner < self.blocks.outline.end[element])
        return inside

    def total_below(self, values: Numbers) -> Numbers:
        """For each element, the sum of its blocks' values."""
        return self.blocks.outline.below(values, self.blocks.owner)

    def mean_below(self, values: Numbers) -> Numbers:
        """For each element, the mean of its blocks' values by words."""
        means: Numbers = self.total_below(values * self.words) / np.maximum(self.words_below, 1e-3)
        return means

    def mean_among(self, labels: Numbers, values: Numbers) -> Numbers:
        """For each block, the mean by words over the blocks that share its label."""
        total = np.bincount(labels, values * self.words)[labels]
        return total / np.bincount(labels, self.words)[labels]


def labels_of(keys: Numbers) -> Numbers:
    """A small number for each key, shared by those that are equal."""
    labels: Numbers = np.sort(keys).searchsorted(keys)
    return labels


def measure(
    table: PageTable, title: str | None, within: Numbers | None = None
) -> tuple[MeasuredPage, Numbers]:
    """The page, or the rows of it that `within` marks, less its menus. Also the rows of those menus."""
    lengths, annotations = text_lengths(table), read_annotations(table)
    menus = in_menus(table, lengths, annotations)
    blocks = split(table, lengths, ~menus if within is None else within & ~menus)
    sizes = np.bincount(blocks.piece_block)
    longest = (blocks.piece_block << 32 | blocks.piece_length).argsort(kind="stable")[sizes.cumsum() - 1]
    holder = blocks.piece_parent[longest]
    names = read_names(table, blocks, holder, annotations)
    return MeasuredPage(blocks, names, holder, read_head(table, title)), menus
