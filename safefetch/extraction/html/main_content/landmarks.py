"""What a page's markup says outright about its parts, without the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from safefetch.extraction.html.main_content.blocks import HEADINGS, Numbers
from safefetch.extraction.html.main_content.page import Page

_MAIN = frozenset({"<main>", "<article>", "role=main"})
_NAVIGATION = frozenset({"<nav>", "role=navigation", "role=search"})
_FRAME = frozenset(
    {"<header>", "<footer>", "<aside>", "role=banner", "role=contentinfo", "role=complementary"}
)
_FURNITURE_WORDS = frozenset(
    """ad ads advert advertisement banner breadcrumb breadcrumbs comment comments consent cookie cookies
    copyright feedback footer masthead menu modal nav navbar navigation newsletter pager pagination popup promo
    recommended related share sharing sidebar signup skip social sponsored subscribe toolbar widget""".split()
)
_CELL_WORDS = 150  # a table with a longer cell than this, and no header, is laying out a page


@dataclass(frozen=True)
class Landmarks:
    """Arrays have one entry a block."""

    page: Page

    def _inside(self, marked: Numbers) -> Numbers:
        inside: Numbers = self.page.blocks.outline.inside(marked)[self.page.holder]
        return inside

    @cached_property
    def main(self) -> Numbers:
        return self._inside(self.page.names.having(_MAIN))

    @cached_property
    def manual(self) -> Numbers:
        """In the author's part of a generated manual."""
        return self._inside(self.page.names.manual)

    @cached_property
    def controls(self) -> Numbers:
        """In navigation or a form."""
        return self._inside(self._framing(_NAVIGATION | {"<form>"}))

    def _framing(self, words: frozenset[str]) -> Numbers:
        """Elements so named, unless the content is in them: a tag was left open, or the name is a wrapper's."""
        page, outline = self.page, self.page.blocks.outline
        paragraphs = page.total_below(page.words * (1 - page.linked) * (page.words > 12))
        holds_content = (paragraphs > 0.9 * paragraphs[0]) & (paragraphs > 60)
        holds_main = (outline.below(outline.having("main")) > 0) | (page.blocks_below == len(page.blocks))
        framing: Numbers = page.names.having(words) & ~holds_content & ~holds_main
        return framing

    @cached_property
    def furniture(self) -> Numbers:
        """In navigation, or in the header, footer or sidebar of the page itself."""
        page, outline = self.page, self.page.blocks.outline
        in_content = outline.inside(
            page.names.having(_MAIN) | outline.having("section", "blockquote", "figure")
        )
        frame = self._inside(self._framing(_FRAME) & ~in_content)
        headline = page.heading == 1
        if headline.sum() == 1:
            frame = frame & ~(headline & (page.linked < 0.5))
        furniture: Numbers = frame | self._inside(self._framing(_NAVIGATION))
        return furniture

    @cached_property
    def suspect(self) -> Numbers:
        """Furniture, named like furniture, or a row of links outside the main landmark."""
        page = self.page
        headed = page.blocks.outline.having("section", "pre", "code", "dt", *HEADINGS)  # their ids are titles
        in_code = page.blocks.outline.inside(page.blocks.outline.having("pre", "code"))
        named = self._inside(self._framing(_FURNITURE_WORDS) & ~in_code & ~(headed & (page.names.style < 64)))
        links = (page.linked > 0.7) & (page.heading == 0) & ~self.main & ~self.tabular
        suspect: Numbers = self.furniture | named | links
        return suspect

    @cached_property
    def _data_table(self) -> Numbers:
        """The data table around each block, or 0."""
        page, outline = self.page, self.page.blocks.outline
        tables = outline.having("table")
        if not tables.any():
            return np.zeros(len(page.blocks), int)
        cells = outline.below(outline.having("td", "th"))
        long_cells = outline.having("td") & (
            outline.below(page.blocks.piece_length, page.blocks.piece_parent) > 6 * _CELL_WORDS
        )
        layout = (
            outline.below(long_cells | outline.having("nav", "form", "h1", "h2")) + outline.below(tables) > 1
        )
        headed = (outline.below(outline.having("th")) > 0) & (outline.below(tables) == 1)
        rows = outline.below(outline.having("tr"))
        data = tables & (headed | (~layout & (rows > 1) & (cells > rows)))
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
