"""The steps that choose the main content: leave out menus, split into blocks, score, choose and prune."""

import numpy as np

from safefetch.extraction.html.main_content.choice import choose
from safefetch.extraction.html.main_content.manuals import rows_of_manual
from safefetch.extraction.html.main_content.measures import MeasuredPage, measure
from safefetch.extraction.html.main_content.menus import outside_menus
from safefetch.extraction.html.main_content.model import shipped_model
from safefetch.extraction.html.main_content.prune import kept_rows
from safefetch.extraction.html.table import Numbers, PageTable
from safefetch.text.cancellation import checkpoint
from safefetch.text.document import Notice

_OMITTED_WORDS = 150
_OMITTED_SHARE = 0.4


def choose_main(seen: PageTable, *, title: str | None, lean: bool = False) -> tuple[Numbers, list[Notice]]:
    """Whether each row is main content, and a notice if much text is not."""
    if (manual := rows_of_manual(seen)) is not None:
        return manual, []
    is_main = outside_menus(seen)
    table = seen.only(is_main)
    page = measure(table, title)
    if not page.blocks.texts:
        return is_main, []
    checkpoint()
    keep = choose(page, shipped_model())
    is_main[np.flatnonzero(is_main)] = kept_rows(table, page.blocks, keep)
    return is_main, _omission(page, keep)


def _omission(page: MeasuredPage, keep: Numbers) -> list[Notice]:
    text = page.words * (1 - page.linked)  # Links are not counted, because nobody misses a long menu.
    omitted = text[~keep].sum()
    if omitted < max(_OMITTED_WORDS, _OMITTED_SHARE * text.sum()):
        return []
    message = (
        f"About {omitted / text.sum():.0%} of the page's text was left out as not being its main content. "
        'Use mode "full" to read all of it.'
    )
    return [Notice("content_omitted", message)]
