"""What a page's markup says outright about its parts, without the model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from safefetch.extraction.html.main_content.blocks import HEADINGS
from safefetch.extraction.html.main_content.measures import MeasuredPage
from safefetch.extraction.html.main_content.names import Name
from safefetch.extraction.html.table import Numbers

_THREAD_SHARE = 0.6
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
        return self.page.names.having(Name.MAIN)

    @cached_property
    def code(self) -> Numbers:
        return self.page.blocks.outline.within("pre").take(self.page.holder)

    @cached_property
    def definition(self) -> Numbers:
        return self.page.blocks.outline.within("dl").take(self.page.holder)

    @cached_property
    def caption(self) -> Numbers:
        return self._inside(self._framing(Name.CAPTION))

    @cached_property
    def note(self) -> Numbers:
        return self._inside(self._framing(Name.NOTE))

    @cached_property
    def item(self) -> Numbers:
        """The list item around each block, or 0."""
        outline = self.page.blocks.outline
        item: Numbers = outline.nearest(outline.having("li"))[self.page.blocks.owner]
        return item

    @cached_property
    def list(self) -> Numbers:
        """The list that each block is an item of, or 0. A list that an item holds directly is part of it."""
        outline = self.page.blocks.outline
        lists = outline.having("ul", "ol") & ~outline.having("li", "ul", "ol")[outline.parent]
        around: Numbers = outline.nearest(lists)[self.item]
        return around

    @cached_property
    def headline(self) -> int | None:
        """The heading that repeats the page's title, or else its only `<h1>`."""
        page = self.page
        fit = page.title_match * (page.heading > 0) * (page.linked < 0.5)
        first_rank = (page.heading == 1) & (page.linked < 0.5)
        fit += first_rank * (0.4 if first_rank.sum() == 1 else 0.1)
        return int(fit.argmax()) if fit.max() >= 0.4 else None

    def in_article_of(self, keep: Numbers) -> Numbers:
        """The blocks of the innermost `<article>` or `<main>` that holds most of what is kept."""
        kept = self.page.total_below(self.page.words * keep)
        holders = (self._main_elements & (kept > kept[0] / 2)).nonzero()[0]
        return self.page.blocks_in(holders[-1]) if len(holders) else keep

    def _framing(self, *names: Name) -> Numbers:
        framing: Numbers = self.page.names.having(*names) & ~self._holds_content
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
        frame = self._inside(self._framing(Name.FRAME) & ~in_content)
        headline = page.heading == 1
        if headline.sum() == 1:
            frame = frame & ~(headline & (page.linked < 0.5))
        furniture: Numbers = frame | self._inside(self._framing(Name.NAVIGATION))
        return furniture

    def promotion(self, keep: Numbers) -> Numbers:
        """In a part that is named as an offer, a pop-up, a share bar or a sidebar, with little in `keep`."""
        named = self._framing(Name.OFFER, Name.POPUP, Name.SHARE, Name.SIDEBAR)
        return self._inside(named & (self.page.mean_below(keep) < 0.3))

    def unwanted(self, keep: Numbers, *, trust_names: bool) -> Numbers:
        """Furniture, and what its name or place suggests is furniture if little of it is in `keep`.

        With `trust_names`, a clear name is enough for a minor part of the page.
        """
        page, outline = self.page, self.page.blocks.outline
        named = self._framing(Name.FURNITURE, Name.AMBIGUOUS) & (page.mean_below(keep) < 0.5)
        if trust_names:
            minor = (page.narrowness > 0.5) & (outline.below(outline.having("h1", "article", "pre")) == 0)
            named |= self._framing(Name.FURNITURE) & minor
        # A thread's posts may all have a name like "ads". Together they are too much of the page for that.
        if (suspects := named & self._framing(Name.FURNITURE)).any():
            style, prose = page.names.style, page.total_below(page.words * page.is_prose) * suspects
            alike = np.bincount(style, prose > 0)[style]
            most = np.bincount(style, prose)[style] > page.words[page.is_prose].sum() * _THREAD_SHARE
            named &= ~(suspects & most & (alike > 2))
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
        cells = page.blocks.count_below("td", "th")
        rows = page.blocks.count_below("tr")
        length = outline.below(page.blocks.piece_length, page.blocks.piece_parent)
        page_parts = outline.having("nav", "form", "h1", "h2") | (
            outline.having("td") & (length > _CELL_LENGTH)
        )
        grid = (rows > 1) & (cells > rows) & (outline.below(page_parts) == 0)
        innermost = tables & (outline.below(tables) == 1)
        data = innermost & (grid | (page.blocks.count_below("th") > 0))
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
