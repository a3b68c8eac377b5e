"""What a writer knew about the content that it wrote, so that nobody has to parse the content again.

There are two parts. Each block has a kind and a range. Each character has a role, one byte that says
whether it is the page's text, markup, or a link's target. Plain text is then a filter on roles, any
slice of the content has its own slice of roles, and an offset in one leads back to the other.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from html import unescape
from itertools import chain
from typing import NamedTuple

from safefetch.text.cancellation import PIECE_LENGTH, checkpoint


class Role(IntEnum):
    TEXT = 0
    MARKUP = 1
    """Emphasis marks, fences, tags, and the brackets of a link."""
    LABEL = 2
    """What plain text leaves out but a person might quote: a bullet, a number, an image's description."""
    TARGET = 3
    """Where a link leads."""
    ESCAPE = 4
    """A backslash before a character of the text, or the rest of an entity."""
    ENTITY = 5
    """The `&` of an entity, which stands for the character that the entity names."""
    SPACE = 6
    """This and the next two are markup that plain text shows as white space, such as a cell's border."""
    TAB = 7
    NEWLINE = 8
    SIGN = 9
    """Markup without which the text would mean something else: the tildes around struck text, or the `<` of
    a tag that strikes, raises or lowers. Plain text shows it."""


class BlockKind(IntEnum):
    PARAGRAPH = 0
    HEADING_1 = 1
    HEADING_2 = 2
    HEADING_3 = 3
    HEADING_4 = 4
    HEADING_5 = 5
    HEADING_6 = 6
    CODE = 7
    TABLE_HEADER = 8
    TABLE_ROW = 9
    LIST_ITEM = 10
    """The paragraph that opens an item."""
    RULE = 11
    VERBATIM = 12
    """Content that has no markup of ours, such as plain text or JSON."""
    CAPTION_ABOVE = 13
    """This and the next are a paragraph that names a table, and stands above or below it."""
    CAPTION_BELOW = 14

    @property
    def is_heading(self) -> bool:
        """Its value is then its level."""
        return 1 <= self <= 6


class Block(NamedTuple):
    kind: BlockKind
    start: int
    end: int


_Segment = tuple[int, int, str, bool]
"""A range of the content that reads as something, how it reads, and whether that is as written."""

_DROP, _KEEP = b"\0", b"\1"
_SEGMENT = re.compile(rb"(\x01++)| ++|[\t\n&~]")
"""Characters that are kept, or markup that is replaced."""
_ENTITY = re.compile(r"&#?\w{1,32};")
_SIGN_TAG = re.compile(r"</?(?:su[bp]|del|s)\b", re.IGNORECASE)
_TAG_SIGNS = {"<sup": "^(", "</sup": ")", "<sub": "_(", "</sub": ")"}
_TARGET = re.compile(b"%c++" % Role.TARGET)
_TARGET_ESCAPE = re.compile(r"\\&|&(?:amp|#x27);")


def _reading(markup: bytes, labels: bytes, signs: bytes) -> bytes:
    """A table from each role to what becomes of its characters: dropped, kept, or replaced."""
    return (_KEEP + markup + labels + markup + _DROP + b"& \t\n" + signs).ljust(256, _KEEP)


PLAIN = _reading(markup=_DROP, labels=_DROP, signs=b"~")
"""The text as `.text` gives it."""
LABELLED = _reading(markup=_DROP, labels=_KEEP, signs=_DROP)
"""The text with its bullets, numbers and image descriptions."""
WORDS = _reading(markup=b" ", labels=_KEEP, signs=b" ")
"""The same with a space for markup, so that no word or URL runs across a link's or a code span's edge."""


@dataclass(frozen=True, repr=False)
class Structure:
    content: str
    roles: bytes = b""
    """A `Role` for each character. Empty if all of them are text."""
    kinds: bytes = b""
    """A `BlockKind` for each block. Blocks are in order and do not overlap."""
    edges: "array[int]" = field(default_factory=lambda: array("I"))
    """The start and the end of the first block, then those of the second, and so on."""
    section_starts: "array[int]" = field(default_factory=lambda: array("I"))
    """Where the headings start that divide the page. One inside a quote does not."""

    @classmethod
    def verbatim(cls, content: str) -> "Structure":
        return cls(content, b"", bytes([BlockKind.VERBATIM]), array("I", [0, len(content)]))

    @property
    def size(self) -> int:
        """The bytes that this takes beside the content."""
        return len(self.roles) + len(self.kinds) + 4 * (len(self.edges) + len(self.section_starts))

    def block(self, number: int) -> Block:
        return Block(BlockKind(self.kinds[number]), self.edges[2 * number], self.edges[2 * number + 1])

    def blocks(self) -> Iterator[Block]:
        return map(self.block, range(len(self.kinds)))

    def block_at(self, index: int) -> Block | None:
        """The block that holds the character at `index`. None between blocks."""
        after = bisect_right(self.edges, index)
        return self.block(after // 2) if after % 2 else None

    def section_levels(self) -> bytes:
        """The level of each heading in `section_starts`."""
        return bytes([self.kinds[bisect_right(self.edges, start) // 2] for start in self.section_starts])

    def last_block(self, kind: BlockKind, start: int, limit: int) -> Block | None:
        """The last block of this kind that starts by `limit`, and does not end before `start`."""
        first, last = bisect_right(self.edges, start - 1) // 2, (bisect_right(self.edges, limit) + 1) // 2
        number = self.kinds.rfind(kind, first, last)
        return self.block(number) if number >= 0 else None

    def text(self, start: int = 0, end: int | None = None, reading: bytes = PLAIN) -> str:
        """`content[start:end]` as it reads without its markup."""
        if not self.roles:
            return self.content[start:end]
        pieces = self._pieces(start, end, reading)
        return "".join(["".join([text for _, _, text, _ in piece]) for piece in pieces])

    def text_pieces(self) -> Iterator[str]:
        """`text()` a piece at a time."""
        return (self.text(start, start + PIECE_LENGTH) for start in range(0, len(self.content), PIECE_LENGTH))

    def overwritten(self, text: str) -> Iterator[str]:
        """The content, a piece at a time, with `text` in the place of its `text()`. They have one length."""
        done = passed = 0
        for piece in self._pieces(0, None, PLAIN):
            parts: list[str] = []
            for start, end, old, is_kept in piece:
                if is_kept:
                    parts += self.content[done:start], text[passed : passed + len(old)]
                    done = end
                passed += len(old)
            yield "".join(parts)
        yield self.content[done:]

    def source_span(self, start: int, end: int, reading: bytes = PLAIN) -> tuple[int, int]:
        """Where in the content `text(reading=reading)[start:end]` comes from. It must not be empty."""
        if not self.roles:
            return start, end
        wanted, found, passed = [start, end - 1], [], 0
        for first, last, text, is_kept in chain.from_iterable(self._pieces(0, None, reading)):
            while wanted and wanted[0] < passed + len(text):
                index = first + wanted.pop(0) - passed
                found.append((index, index + 1) if is_kept else (first, last))
            if not wanted:
                break
            passed += len(text)
        return found[0][0], found[1][1]

    def link_targets(self, start: int, end: int) -> Iterator[str]:
        """The URLs of the links whose targets lie wholly in this range."""
        for target in _TARGET.finditer(self.roles, max(start - 1, 0), end + 1):
            if start <= target.start() and target.end() <= end:
                written = self.content[target.start() : target.end()]
                yield _TARGET_ESCAPE.sub(lambda escape: unescape(escape[0].lstrip("\\")), written)

    def _pieces(self, start: int, end: int | None, reading: bytes) -> Iterator[Iterator[_Segment]]:
        """The segments of each piece. Join each apart: one join of a million cannot be interrupted."""
        end = len(self.content) if end is None else min(end, len(self.content))
        for offset in range(start, end, PIECE_LENGTH):
            checkpoint()
            yield self._segments(offset, min(offset + PIECE_LENGTH, end), reading)

    def _segments(self, start: int, end: int, reading: bytes) -> Iterator[_Segment]:
        content = self.content
        for segment in _SEGMENT.finditer(self.roles[start:end].translate(reading)):
            first, last = start + segment.start(), start + segment.end()
            if segment.lastindex:
                yield first, last, content[first:last], True
            elif segment[0] == b"&" and (entity := _ENTITY.match(content, first)):
                yield first, entity.end(), unescape(entity[0]), False
            elif segment[0] == b"~" and (tag := _SIGN_TAG.match(content, first)):
                yield first, last, _TAG_SIGNS.get(tag[0].lower(), "~~"), False
            else:
                yield first, last, chr(segment[0][0]), False
