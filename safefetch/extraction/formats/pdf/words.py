"""A page's characters as words, each with its place, its size and its style.

Places are as the page is shown: after its rotation, in points from the top left corner.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from ctypes import addressof
from dataclasses import dataclass
from itertools import groupby
from math import atan2, cos, degrees, hypot, radians
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.extraction.formats.pdf.characters import Characters, font_name
from safefetch.extraction.formats.pdf.drawing import Box
from safefetch.extraction.formats.pdf.word_breaks import word_spans
from safefetch.extraction.loops import checked

_NEEDS_MENDING = re.compile(r"[\ud800-\udfff\ufb00-\ufdff\ufe70-\ufefc]")
_PRESENTATION_FORMS = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]+")
_TYPEWRITER = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|code(?:pro|\b)|^(?:cm(?:sl|i)?|sf[is]?|ec|tx)tt|nimbusmon",
    re.IGNORECASE,
)
_NARROW_OR_WIDE = frozenset("fijlrtmw")
_TALLEST = 1.8  # times the size of the type
_LETTERS_TO_TELL_PITCH = 5


class Run(NamedTuple):
    text: str
    url: str | None = None
    is_monospace: bool = False


@dataclass(slots=True, eq=False)
class Word:
    number: int
    """Its place in the order in which the file draws."""
    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    is_upright: bool
    runs: tuple[Run, ...] = ()

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def is_monospace(self) -> bool:
        return all(run.is_monospace for run in self.runs)


class _Setting(NamedTuple):
    """What the characters of one text object share."""

    font: int
    size: float
    is_upright: bool


def read_words(characters: Characters) -> list[Word]:
    settings, shown = _Settings(characters), _as_shown(characters.page)
    words: list[Word] = []
    spans = list(word_spans(characters))
    for span, first, last in spans:
        start = span[0]
        setting = settings.at(start)
        settings.note_width(setting, characters.pieces[start], first[2] - first[0])
        box = min(first[0], last[0]), min(first[1], last[1]), max(first[2], last[2]), max(first[3], last[3])
        left, top, right, bottom = shown(box)
        # A font for mathematics can be several lines high, which would make those lines one.
        if setting.is_upright and 2 <= setting.size < (bottom - top) / _TALLEST:
            baseline = shown(characters.origin(start) * 2)[1]
            top, bottom = baseline - setting.size, baseline + setting.size / 4
        # A Type 3 font has units of its own, so its size says nothing.
        size = setting.size if setting.size >= 2 else bottom - top
        text = _mended("".join([characters.pieces[index] for index in span]))
        words.append(Word(len(words), text, left, top, right, bottom, size, setting.is_upright))

    urls: list[str | None] = [None] * len(characters.pieces)
    for url, first_index, last_index in characters.links():
        urls[first_index : last_index + 1] = [url] * (last_index + 1 - first_index)
    has_monospace = settings.may_have_monospace()

    def style_at(index: int) -> tuple[str | None, bool]:
        return urls[index], has_monospace and settings.is_monospace(index)

    for word, (span, _, _) in zip(checked(words), spans, strict=True):
        style = style_at(span[0])
        # Asking for every character's font would double the time that a page takes.
        if style == style_at(span[-1]) and (word.text.isalpha() or style == style_at(span[len(span) // 2])):
            word.runs = (Run(word.text, *style),)
        else:
            word.runs = tuple(
                Run(_mended("".join([characters.pieces[index] for index in run])), *style)
                for style, run in groupby(span, style_at)
            )
    return words


def _mended(text: str) -> str:
    if text.isascii() or not _NEEDS_MENDING.search(text):
        return text
    # PDFium can return a surrogate pair as two characters. The round trip joins them again.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _as_shown(page: pdfium.PdfPage) -> Callable[[Box], Box]:
    """From a box in the file's coordinates to its left, top, right and bottom on the screen."""
    left, bottom, right, top = page.get_bbox()
    turns: dict[int, Callable[[Box], Box]] = {
        0: lambda box: (box[0] - left, top - box[3], box[2] - left, top - box[1]),
        90: lambda box: (box[1] - bottom, box[0] - left, box[3] - bottom, box[2] - left),
        180: lambda box: (right - box[2], box[1] - bottom, right - box[0], box[3] - bottom),
        270: lambda box: (top - box[3], right - box[2], top - box[1], right - box[0]),
    }
    return turns[page.get_rotation()]


class _Settings:
    """The font, size and direction of each character, asked of PDFium once for each text object."""

    def __init__(self, characters: Characters) -> None:
        self._characters = characters
        self._rotation = characters.page.get_rotation()
        self._known = {0: _Setting(0, 0.0, True)}
        self._monospace: dict[int, bool] = {0: False}
        self._widths: dict[int, dict[str, float]] = defaultdict(dict)

    def at(self, index: int) -> _Setting:
        text = self._characters.text_object(index)
        key = addressof(text.contents) if text else 0
        if key not in self._known:
            matrix, font = raw.FS_MATRIX(), raw.FPDFTextObj_GetFont(text)
            raw.FPDFText_GetMatrix(self._characters.handle, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(self._characters.handle, index)) * hypot(matrix.c, matrix.d)
            direction = degrees(atan2(matrix.b, matrix.a)) - self._rotation
            font_key = addressof(font.contents)
            if font_key not in self._monospace:
                self._monospace[font_key] = bool(_TYPEWRITER.search(font_name(font)))
            self._known[key] = _Setting(font_key, size, cos(radians(direction)) > 0.98)
        return self._known[key]

    def note_width(self, setting: _Setting, letter: str, width: float) -> None:
        if setting.size and letter.isascii() and letter.isalpha():
            self._widths[setting.font][letter] = width / setting.size

    def may_have_monospace(self) -> bool:
        """Call this once the widths are noted. They show a monospace font whose name does not."""
        for font, widths in self._widths.items():
            if len(widths) >= _LETTERS_TO_TELL_PITCH and not _NARROW_OR_WIDE.isdisjoint(widths):
                self._monospace[font] |= max(widths.values()) < min(widths.values()) * 1.02
        return any(self._monospace.values())

    def is_monospace(self, index: int) -> bool:
        return self._monospace[self.at(index).font]
