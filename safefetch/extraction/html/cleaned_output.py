"""The tags, text and lines of `html` mode, escaped and with their white space folded."""

import re

from safefetch.extraction.html.anchors import Anchors
from safefetch.extraction.html.limits import OutputLimit
from safefetch.text.neutralise import neutralise
from safefetch.text.structure import Structure
from safefetch.text.tagged import TaggedText, entity

_AMPERSAND, _LESS, _GREATER = map(entity, ("&amp;", "&lt;", "&gt;"))
_WHITE_SPACE = re.compile(r"[ \t\n]{2,}|[\t\n]")


class HtmlOutput:
    """A node writes only its own text and a bounded tag, so the limit need only be checked at the end."""

    def __init__(self, anchors: Anchors, limit: OutputLimit) -> None:
        self.text: list[str] = []
        """It is held until a tag is written, because dropping a tag can join a control token."""
        self._anchors, self._limit = anchors, limit
        self._tagged = TaggedText()
        self._at_line_start, self._is_empty = True, True

    def add_verbatim(self, text: str) -> None:
        """Neutralised text whose white space is kept. It must follow a tag."""
        if text:
            self._begin_piece()
            self._tagged.add_text(text.replace("&", _AMPERSAND).replace("<", _LESS).replace(">", _GREATER))

    def add_tag(self, name: str, written: str) -> None:
        """`written` is what follows the `<`."""
        if self.text:
            self._write_text("".join(self.text))
        if self._at_line_start or self._anchors.waiting:
            self._begin_piece()
        self._tagged.add_tag(name, written)

    def end_line(self) -> None:
        if self.text:
            self._write_text("".join(self.text).rstrip(" \t\n"))
        self._at_line_start = True

    def finish(self) -> Structure:
        structure = self._tagged.finish()
        self._limit.check(len(structure.content))
        self._anchors.locate(self._tagged.marked.places)
        return structure

    def _write_text(self, text: str) -> None:
        self.text.clear()
        if text:
            text = neutralise(text)
            if "\n" in text or "  " in text or "\t" in text:
                text = _WHITE_SPACE.sub(" ", text)
            self.add_verbatim(text.lstrip(" ") if self._at_line_start else text)

    def _begin_piece(self) -> None:
        if self._at_line_start and not self._is_empty:
            self._tagged.add_line_break()
        self._at_line_start = self._is_empty = False
        if self._anchors.waiting:
            self._tagged.marked.parts.append(self._anchors.place())
