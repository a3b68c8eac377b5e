"""The structure of content that is HTML.

Each line is a block, except that a heading and a code block are one block whatever they hold. In plain
text a tag that is not inline reads as a line break, and a cell's tag as a tab.
"""

import re

from safefetch.text.marking import StructureBuilder
from safefetch.text.structure import BlockKind, Role, Structure

INLINE_TAGS = frozenset(
    (
        *("a", "abbr", "b", "cite", "code", "del", "dfn", "em", "i", "img", "ins", "kbd", "mark", "q", "rt"),
        *("ruby", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "u", "var"),
    )
)

_ENTITY = re.compile(r"&#?\w{1,32};")
_UNDIVIDED = {"pre": BlockKind.CODE} | {f"h{level}": BlockKind(level) for level in range(1, 7)}
_KINDS = {"th": BlockKind.TABLE_HEADER, "td": BlockKind.TABLE_ROW, "li": BlockKind.LIST_ITEM} | _UNDIVIDED


class TaggedText:
    def __init__(self) -> None:
        self._builder = StructureBuilder()
        self._line_start: int | None = None
        self._line_kind = BlockKind.PARAGRAPH
        self._open: list[str] = []
        """The open elements that decide a block's kind."""
        self._undivided = self._items = 0
        """How many of them are headings or code, and how many are list items."""
        self._after_block_tag = False
        self._gap: int | None = 0
        """Where the plain text's last line break or tab is, if no text has come since."""

    @property
    def length(self) -> int:
        return len(self._builder.roles)

    def add_text(self, escaped: str) -> None:
        roles = bytearray(len(escaped))
        for entity in _ENTITY.finditer(escaped) if "&" in escaped else ():
            roles[entity.start() : entity.end()] = bytes([Role.ENTITY] + [Role.ESCAPE] * (len(entity[0]) - 1))
        self._append(escaped, roles)
        self._gap, self._after_block_tag = None, False

    def add_tag(self, name: str, written: str, roles: bytes, *, closes: bool) -> None:
        start = self.length
        self._append(written, roles)
        self._after_block_tag = name not in INLINE_TAGS
        if self._after_block_tag and self._gap is None:
            self._gap = start
            self._builder.roles[start] = Role.TAB if name in ("td", "th") else Role.NEWLINE
        elif name == "tr" and self._gap and self._builder.roles[self._gap] == Role.TAB:
            self._builder.roles[self._gap] = Role.NEWLINE
        if name in _KINDS:
            self._note_element(name, closes)

    def add_line_break(self) -> None:
        if not self._undivided:
            self._end_block()
        if not self._after_block_tag:
            self._gap = self.length
        self._builder.append("\n", bytes([Role.MARKUP if self._after_block_tag else Role.TEXT]))

    def finish(self, content: str | None = None) -> Structure:
        self._end_block()
        return self._builder.finish(content)

    def _append(self, text: str, roles: bytes | bytearray) -> None:
        if self._line_start is None:
            self._line_start = self.length
            self._line_kind = _KINDS[self._open[-1]] if self._open else BlockKind.PARAGRAPH
        self._builder.append(text, roles)

    def _note_element(self, name: str, closes: bool) -> None:
        if not closes:
            self._open.append(name)
            self._line_kind = self._line_kind if self._undivided else _KINDS[name]
        elif self._open:
            name = self._open.pop()
        else:
            return
        step = -1 if closes else 1
        self._undivided += step * (name in _UNDIVIDED)
        self._items += step * (name == "li")

    def _end_block(self) -> None:
        if self._line_start is not None:
            self._builder.end_block(self._line_kind, self._line_start, nested=self._items > 0)
            self._line_start = None
