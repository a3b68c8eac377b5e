"""What a page's markup says outright about its parts, without the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from safefetch.extraction.html.main_content.blocks import HEADINGS
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.table import Numbers

_MAIN = frozenset({"<main>", "<article>", "role=main"})
_NAVIGATION = frozenset({"<nav>", "role=navigation", "role=search"})
_FRAME = frozenset(
    {"<header>", "<footer>", "<aside>", "role=banner", "role=contentinfo", "role=complementary"}
)
_FURNITURE_WORDS = frozenset(
    {"nav", "navbar", "navigation", "menu", "breadcrumb", "breadcrumbs", "pager", "pagination", "skip"}
    | {"masthead", "footer", "sidebar", "cookie", "cookies", "consent", "newsletter", "subscribe", "signup"}
    | {"ad", "ads", "advert", "advertisement", "promo", "sponsored", "related", "share", "sharing", "social"}
)
# These also name a forum's posts, a page builder's sections and notices worth reading.
_AMBIGUOUS_WORDS = frozenset({"comment", "comments", "widget", "banner", "modal", "popup", "copyright"})
_CELL_LENGTH = 900  # a table with more characters in one cell, and no header, is laying out a page


@dataclass(frozen=True)
class Landmarks:
    """Arrays have one entry a block."""

    page: MeasuredPage

    def _inside(self, marked: Numbers) -> Numbers:
        inside: Numbers = self.page.blocks.outline.inside(marked)[self.page.holder]
        return inside

    @cached_property
    def main(self) -> Numbers:
        return self._inside(self._main_elements)

    @cached_property
    def _main_elements(self) -> Numbers:
        return self.page.names.having(_MAIN)

    @cached_property
    def code(self) -> Numbers:
        return self.page.blocks.outline.within("pre").take(self.page.holder)

    @cached_property
    def definition(self) -> Numbers:
        return self.page.blocks.outline.within("dl").take(self.page.holder)

    def _framing(self, words: frozenset[str]) -> Numbers:
        framing: Numbers = self.page.names.having(words) & ~self._holds_content
        return framing

    @cached_property
    def _holds_content(self) -> Numbers:
        """Elements that are no furniture whatever their name: a tag was left open, or it is a wrapper's."""
        page, outline = self.page, self.page.blocks.outline
        prose = page.total_below(page.words * (1 - page.linked) * (page.words > 12))
        landmarks = outline.below(self._main_elements)
        holds_prose = (prose > 0.9 * prose[0]) & (prose > 60) & (landmarks == landmarks[0])
        holds_main = outline.below(outline.having("main")) > 0
        holds: Numbers = holds_prose | holds_main | (page.blocks_below == len(page.blocks))
        return holds

    @cached_property
    def furniture(self) -> Numbers:
        """In navigation, or in the header, footer or sidebar of the page itself."""
        page, outline = self.page, self.page.blocks.outline
        in_content = outline.inside(self._main_elements | outline.having("section", "blockquote", "figure"))
        frame = self._inside(self._framing(_FRAME) & ~in_content)
        headline = page.heading == 1
        if headline.sum() == 1:
            frame = frame & ~(headline & (page.linked < 0.5))
        furniture: Numbers = frame | self._inside(self._framing(_NAVIGATION))
        return furniture

    def unwanted(self, keep: Numbers, *, trust_names: bool) -> Numbers:
        """Furniture, and what its name or place suggests is furniture if little of it is in `keep`.

        With `trust_names`, a clear name is enough for a minor part of the page.
        """
        page, outline = self.page, self.page.blocks.outline
        named = self._framing(_FURNITURE_WORDS | _AMBIGUOUS_WORDS) & (page.mean_below(keep) < 0.5)
        if trust_names:
            minor = (page.narrowness > 0.5) & (outline.below(outline.having("h1", "article", "pre")) == 0)
            named |= self._framing(_FURNITURE_WORDS) & minor
        # Highlighters call code comments "comment", and generators make ids from titles and API names.
        named &= ~outline.within("pre", "code", "dt") & (page.blocks_below > 0)
        named &= page.names.classed | ~outline.having("section", *HEADINGS)
        unwanted: Numbers = self.furniture | self._inside(named)

        links = (page.linked > 0.7) & (page.heading == 0) & ~self.tabular & ~self.code & ~unwanted
        if self.main.any():
            unwanted |= links & ~self.main & ~keep
        else:  # a run of links before any text is a menu
            leading = np.logical_and.accumulate(links | unwanted)
            if not leading.all() and (leading & links)[page.blocks.piece_block].sum() > 2:
                unwanted |= leading
        return unwanted

    @cached_property
    def _data_table(self) -> Numbers:
        """The data table around each block, or 0."""
        page, outline = self.page, self.page.blocks.outline
        tables = outline.having("table")
        if not tables.any():
            return np.zeros(len(page.blocks), int)
        cells = outline.below(outline.having("td", "th"))
        rows = outline.below(outline.having("tr"))
        length = outline.below(page.blocks.piece_length, page.blocks.piece_parent)
        page_parts = outline.having("nav", "form", "h1", "h2") | (
            outline.having("td") & (length > _CELL_LENGTH)
        )
        grid = (rows > 1) & (cells > rows) & (outline.below(page_parts) == 0)
        innermost = tables & (outline.below(tables) == 1)
        data = innermost & (grid | (outline.below(outline.having("th")) > 0))
        table: Numbers = outline.nearest(data)[page.blocks.owner]
        return table

    @cached_property
    def tabular(self) -> Numbers:
        return self._data_table > 0

    @cached_property
    def unit(self) -> Numbers:
        """A number shared by the blocks that stay or go together: those of one data table."""
        count = len(self.page.blocks)
        return np.where(self.tabular, count + self._data_table, np.arange(count))
