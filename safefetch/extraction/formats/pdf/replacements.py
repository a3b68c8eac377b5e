"""Undo `/ActualText` that says something other than what is drawn (ISO 32000, 14.9.4).

A file can give any stretch of glyphs a replacement text, which a reader never sees and PDFium extracts in
their place. Honest files use it to spell out a ligature, a soft hyphen or a cluster of an Indic script.
"""

import re
import unicodedata
from collections import defaultdict
from ctypes import addressof, c_ubyte, c_ulong
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from safefetch.extraction.formats.pdf.drawing import Drawn
from safefetch.extraction.formats.pdf.hyphenation import BREAK
from safefetch.extraction.formats.pdf.layout import letters_of
from safefetch.extraction.loops import checked

_KEY = b"ActualText"
_LIGATURE = re.compile(r"f[bfhijklt]|ff[bhijklt]|[cs]t|t[fitz]|tti|Th|Qu")
_HYPHENS = ("-", "\u2010", "\u00ad")
_CLUSTER = re.compile(r"[\u0900-\u109f\u1780-\u17ff\u200c\u200d]+")
"""The scripts of India, Tibet and South-East Asia."""
_MOST_CHARACTERS_A_GLYPH = 4
_LONGEST_CLUSTER = 12


def undo_replacements(page: pdfium.PdfPage, objects: list[Drawn]) -> int:
    """Return how many characters of replacement text were dropped."""
    marks: dict[int, tuple[Any, Any, bytes]] = {}
    marks_of: dict[int, list[int]] = defaultdict(list)
    for text in checked([drawn.handle for drawn in objects if drawn.kind == raw.FPDF_PAGEOBJ_TEXT]):
        for number in range(raw.FPDFPageObj_CountMarks(text)):
            mark = raw.FPDFPageObj_GetMark(text, number)
            if (value := _value(mark)) is not None:
                marks.setdefault(addressof(mark.contents), (text, mark, value))
                marks_of[addressof(text.contents)].append(addressof(mark.contents))
    if not marks:
        return 0
    for text, mark, _ in marks.values():
        raw.FPDFPageObjMark_RemoveParam(text, mark, _KEY)
    drawn = _drawn_under(page, marks_of)
    # Marks may share one dictionary, so a value comes back only if it is honest wherever it is used.
    false = {value for key, (*_, value) in marks.items() if not _spells(_decoded(value), drawn[key])}
    for text, mark, value in marks.values():
        if value not in false:
            blob = (c_ubyte * len(value)).from_buffer_copy(value)
            raw.FPDFPageObjMark_SetBlobParam(page.pdf.raw, text, mark, _KEY, blob, len(value))
    return sum(
        len("".join(_decoded(value).split()))
        for key, (*_, value) in marks.items()
        if value in false and _letters(_decoded(value)) != _letters(drawn[key])
    )


def _value(mark: Any) -> bytes | None:
    if raw.FPDFPageObjMark_GetParamValueType(mark, _KEY) == raw.FPDF_OBJECT_UNKNOWN:
        return None
    size = c_ulong()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, _KEY, None, 0, size)
    blob = (c_ubyte * size.value)()
    raw.FPDFPageObjMark_GetParamBlobValue(mark, _KEY, blob, size.value, size)
    return bytes(blob)


def _decoded(value: bytes) -> str:
    if value.startswith((b"\xfe\xff", b"\xff\xfe")):
        return value.decode("utf-16", "replace")
    return value.decode("utf-8-sig" if value.startswith(b"\xef\xbb\xbf") else "latin-1", "replace")


def _drawn_under(page: pdfium.PdfPage, marks_of: dict[int, list[int]]) -> dict[int, str]:
    """The characters that each mark encloses. A glyph whose font does not name it is U+FFFD."""
    drawn: dict[int, list[str]] = defaultdict(list)
    text_page = page.get_textpage()
    for index in checked(range(text_page.count_chars())):
        text = raw.FPDFText_GetTextObject(text_page.raw, index)
        for key in marks_of.get(addressof(text.contents), ()) if text else ():
            code = raw.FPDFText_GetUnicode(text_page.raw, index)
            is_named = 0 < code <= 0x10FFFF and not raw.FPDFText_HasUnicodeMapError(text_page.raw, index)
            is_named = is_named and unicodedata.category(chr(code)) != "Co"
            drawn[key].append(chr(code).replace(BREAK, "-") if is_named else "\ufffd")
    text_page.close()
    return defaultdict(str, {key: "".join(characters) for key, characters in drawn.items()})


def _spells(replacement: str, drawn: str) -> bool:
    """Whether the replacement can be a spelling of these glyphs."""
    replacement, drawn = ("".join(unicodedata.normalize("NFKC", x).split()) for x in (replacement, drawn))
    # Small capitals stand for small letters, and an emoji's selector is not drawn.
    if replacement.casefold().replace("\ufe0f", "") == drawn.casefold():
        return True
    if not drawn or len(replacement) > min(_MOST_CHARACTERS_A_GLYPH * len(drawn), _LONGEST_CLUSTER):
        return False
    if drawn in _HYPHENS:
        return replacement in ("", *_HYPHENS)
    if len(drawn) == 1 and _LIGATURE.fullmatch(replacement):
        return True
    named = set(drawn) - {"\ufffd"}
    # These scripts draw a cluster's letters in another order than they are written, and some of them as one.
    if _CLUSTER.fullmatch(replacement):
        return all(map(_CLUSTER.fullmatch, named)) and (
            "\ufffd" in drawn or not named.isdisjoint(replacement)
        )
    return "\ufffd" in drawn and named <= set(replacement)


def _letters(text: str) -> str:
    return letters_of(unicodedata.normalize("NFKC", text))
