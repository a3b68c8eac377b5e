"""The tags, text and lines of `html` mode, escaped and with their white space folded."""

import re
from html import escape

from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import OutputLimit
from safefetch.text.neutralise import neutralise
from safefetch.text.structure import Role, Structure
from safefetch.text.tagged import TaggedText

_WHITE_SPACE = re.compile(r"[ \t\n]{2,}|[\t\n]")
_MARKUP, _TARGET = bytes([Role.MARKUP]), bytes([Role.TARGET])


class HtmlOutput:
    def __init__(self, anchors: Anchors, limit: OutputLimit) -> None:
        self._anchors, self._limit = anchors, limit
        self._tagged = TaggedText()
        self._text: list[str] = []  # Held until a tag is written: dropping a tag can join a control token.
        self._at_line_start = True

    def add_text(self, text: str) -> None:
        self._text.append(text)

    def add_verbatim(self, text: str) -> None:
        """Neutralised text whose white space is kept."""
        self._write_text()
        if text:
            self._begin_piece()
            self._tagged.add_text(escape(text, quote=False))

    def add_tag(self, tag: str, attributes: dict[str, str] | None = None) -> None:
        written, roles = f"<{tag}", _MARKUP * (1 + len(tag))
        for name, value in (attributes or {}).items():
            value = escape(value)
            written += f' {name}="{value}"'
            roles += (
                _MARKUP * (len(name) + 3) + (_TARGET if name == "href" else _MARKUP) * len(value) + _MARKUP
            )
        self._write_text()
        self._begin_piece()
        self._tagged.add_tag(tag, written + ">", roles + _MARKUP, closes=False)

    def add_end_tag(self, tag: str) -> None:
        self._write_text()
        self._begin_piece()
        self._tagged.add_tag(tag, f"</{tag}>", _MARKUP * (len(tag) + 3), closes=True)

    def end_line(self) -> None:
        if self._text:
            self._text = ["".join(self._text).rstrip(" \t\n")]
            self._write_text()
        self._at_line_start = True

    def finish(self) -> Structure:
        self._limit.check(self._tagged.length)
        return self._tagged.finish()

    def _write_text(self) -> None:
        if not self._text:
            return
        text = _WHITE_SPACE.sub(" ", neutralise("".join(self._text)))
        self._text.clear()
        self.add_verbatim(text.lstrip(" ") if self._at_line_start else text)

    def _begin_piece(self) -> None:
        length = self._tagged.length
        self._limit.check(length)
        if self._at_line_start and length:
            self._tagged.add_line_break()
        self._at_line_start = False
        if self._anchors.waiting:
            self._anchors.place(self._tagged.length)
