"""Main-content choice from end to end: split, score, choose, prune."""

from turbohtml import Document

from safefetch.extraction.html.main_content.blocks import Numbers
from safefetch.extraction.html.main_content.choice import choose
from safefetch.extraction.html.main_content.manuals import keep_manual
from safefetch.extraction.html.main_content.model import shipped_model
from safefetch.extraction.html.main_content.page import Page, read_page
from safefetch.extraction.html.main_content.prune import prune
from safefetch.text.document import Notice

_OMITTED_WORDS = 150
_OMITTED_SHARE = 0.4


def keep_main(tree: Document, *, title: str | None) -> list[Notice]:
    """Remove from `tree` what is not main content. Run it after `remove_hidden`."""
    if keep_manual(tree):
        return []
    page, nodes = read_page(tree, title)
    if not page.blocks.texts:
        return []
    keep = choose(page, shipped_model())
    prune(page, nodes, keep)
    return _omission(page, keep)


def _omission(page: Page, keep: Numbers) -> list[Notice]:
    text = page.words * (1 - page.linked)  # nobody misses a menu, however long
    omitted = text[~keep].sum()
    if omitted < max(_OMITTED_WORDS, _OMITTED_SHARE * text.sum()):
        return []
    message = (
        f"About {omitted / text.sum():.0%} of the page's text was left out as not being its main content. "
        'Use mode "full" to read all of it.'
    )
    return [Notice("content_omitted", message)]
