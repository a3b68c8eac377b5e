"""Fingerprints of a page's text, and the index that finds a duplicate by them.

Many sites give every page the same canonical URL by mistake, and a page can name any other. So a canonical
URL only says where to look: the page that claims it is dropped if the two are in fact alike.
"""

import hashlib
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from safefetch.fetching.crawl.scratch import scratch_database
from safefetch.text.cancellation import PIECE_LENGTH
from safefetch.text.document import Document
from safefetch.text.structure import Role, Structure
from safefetch.text.turns import in_turns

_SKETCHED_CHARACTERS = 20_000
_SKETCH_SIZE = 48
_ALIKE = 0.75
_TARGETS = re.compile(b"%c++" % Role.TARGET)
_LINK_MARKS = b"[]()\\"
"""A link to the same page may be written as its text, while in a copy at another URL it stays a link."""


@dataclass(frozen=True)
class Likeness:
    text: str = ""
    """A hash of the text without link targets, which differ with the page's own URL. Empty for no text."""
    title: str = ""
    length: int = 0
    sketch: str = ""
    """The smallest hashes of the page's words (MinHash). Pages share about as many as they share words."""

    def is_close_to(self, other: "Likeness") -> bool:
        if self.text == other.text:
            return True
        own, others = set(self.sketch.split()), set(other.sketch.split())
        sample = set(sorted(own | others)[:_SKETCH_SIZE])
        return (
            self.title == other.title
            and min(self.length, other.length) >= _ALIKE * max(self.length, other.length)
            and len(sample & own & others) >= _ALIKE * len(sample)
        )


async def likeness_of(document: Document) -> Likeness:
    digest, length, start = hashlib.sha256(), 0, b""
    async for piece in in_turns(_without_targets(document.structure)):
        digest.update(encoded := piece.encode(errors="replace").translate(None, _LINK_MARKS))
        length += len(piece)
        start += encoded[: _SKETCHED_CHARACTERS - len(start)]
    hashes = sorted(map(zlib.crc32, set(start.split())))[:_SKETCH_SIZE]
    return Likeness(
        digest.hexdigest()[:32] if hashes else "",
        hashlib.sha256((document.title or "").encode(errors="replace")).hexdigest()[:16],
        length,
        " ".join(f"{value:08x}" for value in hashes),
    )


def _without_targets(structure: Structure) -> Iterator[str]:
    """The content in pieces, less its links' targets. This is several times quicker than its plain text."""
    for start in range(0, len(structure.content), PIECE_LENGTH):
        piece = slice(start, start + PIECE_LENGTH)
        content, roles = structure.content[piece], structure.roles[piece]
        edges = [0, *(edge for target in _TARGETS.finditer(roles) for edge in target.span()), len(content)]
        yield "".join([content[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True)])


class ReadPages:
    """The pages that this crawl has kept."""

    def __init__(self) -> None:
        self._database = scratch_database(
            "create table pages (key text primary key, url text, text text, title text, length int,"
            " sketch text); create index by_text on pages (text)"
        )

    def close(self) -> None:
        self._database.close()

    def add(self, key: str, url: str, likeness: Likeness) -> None:
        values = [key, url, *vars(likeness).values()]
        self._database.execute("replace into pages values (?, ?, ?, ?, ?, ?)", values)

    def url_of(self, key: str) -> str | None:
        row = self._database.execute("select url from pages where key = ?", [key]).fetchone()
        return row[0] if row else None

    def original_of(self, likeness: Likeness, canonical_key: str | None) -> str | None:
        """The URL of a kept page that this one only repeats."""
        query = "select url from pages where text = ? and title = ? and text != ''"
        if row := self._database.execute(query, [likeness.text, likeness.title]).fetchone():
            return str(row[0])
        query = "select url, text, title, length, sketch from pages where key = ?"
        row = self._database.execute(query, [canonical_key]).fetchone()
        return row[0] if row and likeness.is_close_to(Likeness(*row[1:])) else None
