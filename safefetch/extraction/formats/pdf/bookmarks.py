"""A PDF's bookmarks, and the lines of its pages that they name."""

import re
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import pypdfium2 as pdfium

from safefetch.extraction.formats.pdf.blocks import Block
from safefetch.extraction.formats.pdf.layout import letters_of
from safefetch.extraction.formats.pdf.lines import plain_text, tallest
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint

_MOST_BOOKMARKS = 5000
_MOST_LINES = 3
_LONGEST_TITLE = 300
_NUMBERING = re.compile(r"\s*(?:[^\W\d]+\s+)?(?:\d+|[A-Z]|[IVXLC]+)(?:\.\d+)*[.:)]?\s+")
"""Such as `3.2`, `IV.` or `Appendix B`, which either the bookmark or the page may leave out."""


class Bookmark(NamedTuple):
    number: int
    level: int
    title: str
    page: int


def read_bookmarks(pdf: pdfium.PdfDocument) -> list[Bookmark]:
    bookmarks: list[Bookmark] = []
    for entry in checked(list(islice(pdf.get_toc(), _MOST_BOOKMARKS))):
        with suppress(UnicodeError):
            destination, title = entry.get_dest(), entry.get_title()[:_LONGEST_TITLE]
            index = destination.get_index() if destination else None
            if index is not None and title.strip():
                bookmarks.append(Bookmark(len(bookmarks), entry.level + 1, title, index + 1))
    return bookmarks


def with_bookmarked_headings(blocks: list[Block], bookmarks: list[Bookmark]) -> list[Block]:
    """Make a heading of the lines that say what a bookmark does. A bookmark's own text is never content."""
    if not bookmarks:
        return blocks
    wanted = {name for bookmark in bookmarks for name in _names(bookmark.title)}
    places: dict[str, list[tuple[Block, int, int]]] = defaultdict(list)
    for block in checked([block for block in blocks if block.kind != "table"]):
        for start in range(len(block.lines)):
            for end in range(start + 1, min(start + _MOST_LINES, len(block.lines)) + 1):
                for name in wanted.intersection(_names(plain_text(block.lines[start:end]))):
                    places[name].append((block, start, end))

    found: dict[Block, dict[int, tuple[int, int]]] = defaultdict(dict)
    taken: set[tuple[Block, int]] = set()
    for bookmark in bookmarks:
        checkpoint()
        free = [
            (block, start, end)
            for name in _names(bookmark.title)
            for block, start, end in places[name]
            if taken.isdisjoint((block, line) for line in range(start, end))
        ]
        if free:  # A running head may say the same, in smaller type.
            block, start, end = max(free, key=lambda place: round(tallest(place[0].lines[place[1]]).size))
            found[block][start] = end, bookmark.number
            taken.update((block, line) for line in range(start, end))
    return [part for block in blocks for part in (_split(block, found[block]) if block in found else [block])]


def _names(title: str) -> list[str]:
    numbering = _NUMBERING.match(title)
    return list(filter(None, [letters_of(title), letters_of(title[numbering.end() :]) if numbering else ""]))


def _split(block: Block, headings: dict[int, tuple[int, int]]) -> list[Block]:
    parts: list[Block] = []
    done = 0
    for start, (end, number) in sorted(headings.items()):
        parts += (
            Block(block.kind, block.lines[done:start]),
            Block("heading", block.lines[start:end], bookmark=number),
        )
        done = end
    return [part for part in [*parts, Block(block.kind, block.lines[done:])] if part.lines]
