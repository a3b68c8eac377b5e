"""The content of an OpenDocument paragraph (ODF 1.3, part 3, 6 and 7)."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.ink import Fill
from safefetch.extraction.formats.office.markup import child, integer, is_false, text_of
from safefetch.extraction.formats.office.opendocument.looks import font_of, is_switched_off, shows, tags_of
from safefetch.extraction.formats.office.opendocument.styles import Properties, Styles, overlaid
from safefetch.extraction.formats.office.reading import Reading
from safefetch.extraction.formats.office.spans import Span
from safefetch.extraction.formats.office.symbols import as_drawn
from safefetch.extraction.loops import checked

_SPANS = frozenset(f"text-{name}" for name in ("span", "a", "meta", "meta-field", "ruby", "ruby-base")) | {
    "loext-content-control"
}
_FIELD = re.compile(
    r"text-(?:(?:sender|author|page|user|variable|database|creation|modification|print|editing)-.+"
    r"|.+-(?:count|ref|name|input)|date|time|chapter|title|subject|keywords|description|(?:initial-)?creator"
    r"|sequence|bibliography-mark|placeholder|drop-down|expression|conditional-text)"
)
"""These show the text that they hold."""
_CHARACTERS = {"text-tab": "\t", "text-line-break": "\n"}
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_FALSE = re.compile(r"(?:\w+:)?\s*(?:0|false)\s*", re.IGNORECASE)
_MOST_SPACES = 200


@dataclass
class Line:
    """Reads one paragraph. What has blocks of its own is set aside for the caller."""

    reading: Reading
    styles: Styles
    behind: Fill
    notes: list[Element]
    """The document's notes so far, to which this paragraph's are added."""
    spans: list[Span] = field(default_factory=list)
    shapes: list[Element] = field(default_factory=list)
    _unseen: list[str] = field(default_factory=list)

    def read(self, paragraph: Element, text: Properties) -> "Line":
        self._content(paragraph, text, None)
        self.reading.hidden.add("".join(self._unseen))
        return self

    def _content(self, parent: Element, text: Properties, url: str | None) -> None:
        self._add(_WHITE_SPACE.sub(" ", parent.text or ""), text, url)
        for element in checked(parent):
            tag = element.tag
            if tag in _SPANS:
                inner = text
                for name in (*element.get("text-class-names", "").split(), element.get("text-style-name")):
                    inner = overlaid(inner, self.styles.properties("text", name, "text"))
                self._content(element, inner, element.get("xlink-href", url))
            elif tag == "text-s":
                self._add(" " * min(integer(element.get("text-c"), 1), _MOST_SPACES), text, url)
            elif tag in _CHARACTERS:
                self._add(_CHARACTERS[tag], text, url)
            elif _shows_its_text(element):
                self._add(element.text or "", text, url)
            elif tag == "text-note" and shows(text, self.behind):
                self.notes.append(child(element, "text-note-body"))
                self.spans.append(Span(f"[^{len(self.notes)}]"))
            elif tag.startswith("draw-") and not is_switched_off(text):
                self.shapes.append(element)
            else:
                self._unseen.append(text_of(element))
            self._add(_WHITE_SPACE.sub(" ", element.tail or ""), text, url)

    def _add(self, words: str, text: Properties, url: str | None) -> None:
        if not words:
            return
        self.reading.spend(len(words))
        if shows(text, self.behind):
            is_inward = url is None or url.startswith(("#", "../"))
            self.spans.append(Span(as_drawn(words, font_of(text)), tags_of(text), None if is_inward else url))
            return
        self._unseen.append(words)
        if not is_switched_off(text):  # It still takes up room, and parts the words beside it.
            self.spans.append(Span(" "))


def is_condition_met(element: Element) -> bool:
    """A condition for hiding is a formula, which is not worked out. It holds unless it is plainly false."""
    condition = element.get("text-condition")
    return not (_FALSE.fullmatch(condition) if condition else is_false(element.get("text-is-hidden")))


def _shows_its_text(element: Element) -> bool:
    if element.tag == "text-hidden-text":
        return not is_condition_met(element)
    return bool(_FIELD.fullmatch(element.tag)) and element.get("text-display") != "none"
