"""One range of indexes for a snapshot's two parts: its content, and the text outside the main content.

The second part is numbered from `OUTSIDE_START`. Any index that a passage gives can then be passed back as a
`start_index`, while reading the content to its end, or guessing past it, never runs on into a menu.
"""

from typing import NamedTuple

from safefetch.text.document import Document

OUTSIDE_START = 50_000_000
"""More than the longest content that an HTML page may have, and no other format has a second part."""


class Part(NamedTuple):
    document: Document
    offset: int
    """The index of its first character."""

    @property
    def end(self) -> int:
        return self.offset + len(self.document.markdown)

    def own(self, start: int, end: int) -> tuple[int, int]:
        """A range of indexes, as offsets into this part's own text."""
        return start - self.offset, end - self.offset

    def cut(self, start: int, end: int) -> str:
        return self.document.markdown[start - self.offset : end - self.offset]


def parts_of(document: Document) -> list[Part]:
    return [Part(document, 0), *([Part(document.outside, OUTSIDE_START)] if document.outside else [])]


def part_at(document: Document, index: int) -> Part:
    if document.outside and index >= OUTSIDE_START:
        return Part(document.outside, OUTSIDE_START)
    return Part(document, 0)
