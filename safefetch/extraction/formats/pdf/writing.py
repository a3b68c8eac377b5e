"""Joins a PDF's pages into one document, with levels for its headings and an outline."""

from array import array
from collections import Counter
from dataclasses import replace

from safefetch.extraction.formats.flow import heading
from safefetch.extraction.formats.pdf.bookmarks import Bookmark
from safefetch.extraction.formats.pdf.hyphenation import mend_hyphenation
from safefetch.extraction.formats.pdf.pages import Page, Title
from safefetch.extraction.formats.rendered import read_rendered
from safefetch.extraction.options import Options
from safefetch.text.document import HEADING_LENGTH, Document, Heading, with_structure
from safefetch.text.neutralise import one_line
from safefetch.text.pages import page_anchor, page_marker

_LEVEL_SIZES = (1.7, 1.35, 1.15)
"""How many times the size of the running text a heading of level 1, 2 and 3 is, at least."""
_MOST_PAGES_A_HEADING = 20


def write_pages(
    pages: list[Page], bookmarks: list[Bookmark], options: Options, **metadata: str | None
) -> Document:
    sizes: Counter[int] = Counter()
    for page in pages:
        sizes.update(page.sizes)
    usual_size = sizes.most_common(1)[0][0] if sizes else 0

    def written(part: str | Title) -> str:
        if isinstance(part, str):
            return part
        if part.bookmark is not None:
            return heading(bookmarks[part.bookmark].level, part.html, _anchor(part.bookmark))
        return heading(1 + sum(part.size < usual_size * times for times in _LEVEL_SIZES), part.html)

    html = "".join(
        heading(2, page_marker(page.number), page_anchor(page.number)) + "".join(map(written, page.parts))
        for page in pages
    )
    document = read_rendered(mend_hyphenation(html), options, **metadata)
    structure, names = document.structure, {page_anchor(page.number) for page in pages}
    anchors = {name: start for name, start in document.anchors.items() if name in names}

    # Where the file has enough headings of its own, they divide it, and the markers only tell the page.
    markers = set(anchors.values())
    own = array("I", [start for start in structure.section_starts if start not in markers])
    if len(own) * _MOST_PAGES_A_HEADING >= len(pages):
        structure = replace(structure, section_starts=own)
    outline = _outline(document, bookmarks, strict=options.strict)
    return with_structure(replace(document, anchors=anchors, bookmarks=outline), structure)


def _anchor(bookmark: int) -> str:
    return f"bookmark-{bookmark}"


def _outline(document: Document, bookmarks: list[Bookmark], *, strict: bool) -> tuple[Heading, ...]:
    """A bookmark whose words are not on its page is seen only in a viewer's side panel."""
    entries = []
    for bookmark in bookmarks:
        start, title = document.anchors.get(_anchor(bookmark.number)), bookmark.title
        if start is not None and (block := document.structure.block_at(start)):
            title = document.structure.text(block.start, block.end)
        else:
            start = None if strict else document.anchors.get(page_anchor(bookmark.page))
        if start is not None:
            entries.append(Heading(start, min(bookmark.level, 6), one_line(title, HEADING_LENGTH)))
    return tuple(sorted(entries, key=lambda entry: entry.start_index))
