"""The structure of content that is HTML.

Each line is a block, except that a heading and a code block are one block whatever they hold. In plain
text a tag that is not inline reads as a line break, and a cell's tag as a tab.
"""

from safefetch.text.marking import AS_ENTITY, AS_ESCAPE, AS_MARKUP, AS_NEWLINE, AS_SIGN, AS_TAB, AS_TEXT
from safefetch.text.structure import BlockKind, Structure
from safefetch.text.unmarking import EDGE, MarkedText

INLINE_TAGS = frozenset(
    (
        *("a", "abbr", "b", "cite", "code", "del", "dfn", "em", "i", "img", "ins", "kbd", "mark", "q", "rt"),
        *("ruby", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "u", "var"),
    )
)

_UNDIVIDED = {"pre": BlockKind.CODE} | {f"h{level}": BlockKind(level) for level in range(1, 7)}
_KINDS = {"th": BlockKind.TABLE_HEADER, "td": BlockKind.TABLE_ROW, "li": BlockKind.LIST_ITEM} | _UNDIVIDED
_AS_TAB, _AS_NEWLINE = f"{AS_TAB}<{AS_MARKUP}", f"{AS_NEWLINE}<{AS_MARKUP}"
_AS_NOTHING, _AS_SIGN = f"{AS_MARKUP}<", f"{AS_SIGN}<{AS_MARKUP}"
_SIGNED = frozenset(("del", "s", "sub", "sup"))
_PARAGRAPH = BlockKind.PARAGRAPH


def entity(written: str) -> str:
    return f"{AS_ENTITY}&{AS_ESCAPE}{written[1:]}{AS_TEXT}"


class TaggedText:
    def __init__(self) -> None:
        self.marked = MarkedText()
        self._parts = self.marked.parts
        self._block_kind: BlockKind | None = None
        """None between blocks."""
        self._open: list[str] = []
        """The open elements that decide a block's kind."""
        self._undivided = self._quotes = 0
        """How many of them are headings or code, and how many quotes are open."""
        self._after_block_tag = False
        self._gap: int | None = 0
        """The part that is the plain text's last line break or tab, if no text has come since."""

    def add_text(self, escaped: str) -> None:
        """Any entity in it has been through `entity`."""
        if self._block_kind is None:
            self._begin_block()
        self._parts += AS_TEXT, escaped
        self._gap, self._after_block_tag = None, False

    def add_tag(self, name: str, written: str) -> None:
        """`written` is what follows the `<`. It may mark a link's target."""
        if self._block_kind is None:
            self._begin_block()
        parts, opening = self._parts, _AS_SIGN if name in _SIGNED else _AS_NOTHING
        self._after_block_tag = name not in INLINE_TAGS
        if self._after_block_tag:
            if self._gap is None:
                self._gap, opening = len(parts), _AS_TAB if name in ("td", "th") else _AS_NEWLINE
            elif name == "tr" and parts[self._gap] == _AS_TAB:
                parts[self._gap] = _AS_NEWLINE
            if name == "blockquote":
                self._quotes += -1 if written[0] == "/" else 1
            elif name in _KINDS:
                self._note_element(name, closes=written[0] == "/")
        parts += opening, written

    def add_line_break(self) -> None:
        if not self._undivided:
            self._end_block()
        if not self._after_block_tag:
            self._gap = len(self._parts)
        self._parts += AS_MARKUP if self._after_block_tag else AS_TEXT, "\n"

    def finish(self) -> Structure:
        self._end_block()
        return self.marked.finish()

    def _note_element(self, name: str, closes: bool) -> None:
        if not closes:
            self._open.append(name)
            self._block_kind = self._block_kind if self._undivided else _KINDS[name]
        elif self._open:
            name = self._open.pop()
        else:
            return
        step = -1 if closes else 1
        self._undivided += step * (name in _UNDIVIDED)

    def _begin_block(self) -> None:
        self._block_kind = _KINDS[self._open[-1]] if self._open else _PARAGRAPH
        self._parts.append(EDGE)

    def _end_block(self) -> None:
        if self._block_kind is not None:
            self.marked.note_block(self._block_kind, self._quotes > 0)
            self._parts.append(EDGE)
            self._block_kind = None
