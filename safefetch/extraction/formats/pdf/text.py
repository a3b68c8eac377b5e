"""A PDF page's characters as HTML paragraphs, with their links."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from ctypes import byref, c_int, create_string_buffer
from html import escape
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.extraction.formats.pdf.drawing import Box, touches

_LINE = re.compile(r"[^\s](?:[^\r\n]*[^\s])?")
_RIGHT_TO_LEFT_WORD = re.compile(r"[\u05d0-\u05f2\u0620-\u065f\u066e-\u06d3\ufb1d-\ufdff\ufe70-\ufefc]{2,}")
_PRESENTATION_FORMS = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]+")
# PDFium joins a line that ends in a hyphen to the next one, and puts U+0002 for the hyphen.
_BREAK = "\x02"
_WORD = re.compile(rf"\w+(?:[-{_BREAK}]\w+)*")
_MAX_LINKS_A_PAGE = 500
_PARAGRAPH_GAP = 1.3  # times the page's usual distance between lines
_RUN_ON_GAP = 3  # times a character's height


class PageText:
    """The text of one page.

    `_pieces[i]` is the output for PDFium's character `i`. A character is removed by emptying its piece, so
    the indices always agree with PDFium's.
    """

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._text_page = page.get_textpage()
        handle, count = self._text_page.raw, self._text_page.count_chars()
        codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(count))
        self._pieces = [chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes]
        self._text = "".join(self._pieces)
        self._lines = [line.span() for line in _LINE.finditer(self._text)]

    def remove_off_page(self, *, strict: bool) -> int:
        """Drop the characters beyond the page's edge, and return how many there were.

        A line that starts on the page and runs on past the edge is kept whole, unless `strict` is set.
        """
        page_box = self._page.get_bbox()
        removed = 0
        for start, end in self._lines:
            kept: Box | None = None
            for index in range(start, end):
                if self._pieces[index].isspace():
                    continue
                box = self._box(index)
                if touches(box, page_box) or (kept and not strict and touches(box, _around(kept))):
                    kept = box
                else:
                    self._pieces[index] = ""
                    removed += 1
        return removed

    def html(self) -> str:
        if not any(piece.strip() for piece in self._pieces):
            return ""
        self._turn_reversed_words()
        pieces = [escape(piece) if piece in "<>&" else piece for piece in self._pieces]
        for url, first, last in self._links():
            pieces[first] = f'<a href="{escape(url)}">{pieces[first]}'
            pieces[last] += "</a>"
        lines = ("".join(pieces[start:end]) for start, end in self._lines)
        html = "".join(border + line for border, line in zip(self._borders(), lines, strict=True))
        # PDFium can return a surrogate pair as two characters. The round trip joins them again.
        html = html.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        return _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), html)

    def _box(self, index: int) -> Box:
        box: Box = self._text_page.get_charbox(index, loose=True)
        return box

    def _borders(self) -> Iterator[str]:
        """The tag before each line: `<br>` at the usual line spacing, or else `<p>` for a new paragraph."""
        ends = [(self._box(start), self._box(end - 1)) for start, end in self._lines]
        steps = [(above[1] - below[1], below[3] - below[1]) for (_, above), (below, _) in pairwise(ends)]
        usual = Counter(round(step) for step, height in steps if step > height / 2).most_common(1)
        yield "<p>"
        for step, height in steps:
            widest = min(usual[0][0] * _PARAGRAPH_GAP, height * 2.5) if usual else height
            yield "<br>" if -height < step <= widest else "<p>"

    def _turn_reversed_words(self) -> None:
        """PDFium returns some Arabic words backwards. A word's first letter is the one on the right."""
        for word in _RIGHT_TO_LEFT_WORD.finditer(self._text):
            start, end = word.span()
            first, last = self._box(start), self._box(end - 1)
            if last[0] - first[0] > abs(last[1] - first[1]):
                self._pieces[start:end] = self._pieces[start:end][::-1]

    def _links(self) -> Iterator[tuple[str, int, int]]:
        """Each link's target, and the first and last character under it."""
        position, link = c_int(0), raw.FPDF_LINK()
        for _ in range(_MAX_LINKS_A_PAGE):
            if not raw.FPDFLink_Enumerate(self._page.raw, byref(position), byref(link)):
                return
            action, area = raw.FPDFLink_GetAction(link), raw.FS_RECTF()
            size = raw.FPDFAction_GetURIPath(self._page.pdf.raw, action, None, 0)
            if size <= 1 or not raw.FPDFLink_GetAnnotRect(link, area):
                continue
            target = create_string_buffer(size)
            raw.FPDFAction_GetURIPath(self._page.pdf.raw, action, target, size)
            middle, reach = (area.top + area.bottom) / 2, abs(area.top - area.bottom)
            first, last = (
                raw.FPDFText_GetCharIndexAtPos(self._text_page.raw, x, middle, reach, reach)
                for x in (area.left + reach / 5, area.right - reach / 5)
            )
            if first >= 0 and last >= 0:
                yield target.value.decode(errors="replace"), min(first, last), max(first, last)


def _around(box: Box) -> Box:
    gap = (box[3] - box[1]) * _RUN_ON_GAP
    return box[0] - gap, box[1], box[2] + gap, box[3]


def mend_hyphenation(html: str) -> str:
    """Join the words that line ends split. The hyphen stays where the word seems to have one of its own."""
    if _BREAK not in html:
        return html
    spellings = Counter(_WORD.findall(html.lower()))

    def mend(match: re.Match[str]) -> str:
        word = match[0]
        if _BREAK not in word:
            return word
        joined, hyphenated = word.replace(_BREAK, ""), word.replace(_BREAK, "-")
        if spellings[joined.lower()] != spellings[hyphenated.lower()]:
            return max(joined, hyphenated, key=lambda spelling: spellings[spelling.lower()])
        tail = word.partition(_BREAK)[2]
        own = "-" in word or tail[0].isdigit() or (tail[0].isupper() and not word.isupper())
        return hyphenated if own else joined

    return _WORD.sub(mend, html).replace(_BREAK, "-")
