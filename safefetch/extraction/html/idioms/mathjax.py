"""Reads a formula back from what MathJax draws, for a page that keeps neither its TeX nor MathML.

The drawing names the MathML element of each part, in a tag or an attribute. It lists some parts in another
order than MathML does, and it may give a character only as a code point.
"""

import re
import unicodedata
from collections.abc import Sequence

from safefetch.extraction.html.idioms.mathml import MAX_DEPTH, UnreadableFormula, composed, token
from safefetch.extraction.html.table import PageTable
from safefetch.text.cancellation import checkpoint

_TOKENS = frozenset(("mi", "mn", "mo", "ms", "mtext"))
_SEQUENCES = frozenset(("math", "mrow", "texatom", "mstyle", "mpadded", "mspace", "mtd", "semantics"))
_PARTS = {
    **dict.fromkeys(("mfrac", "msub", "msup", "munder", "mover"), 2),
    **dict.fromkeys(("msubsup", "munderover", "mroot"), 3),
}
"""How many parts each layout has in the drawing, where a root's sign is one."""
_HTML_ORDER = {"msubsup": (0, 2, 1), "mover": (1, 0), "mroot": (2, 0)}
_AS_SCRIPTS = {"munder": "msub", "mover": "msup", "munderover": "msubsup"}
_HEIGHT = re.compile(r"translate\([-.0-9]+,\s*(-?[0-9]{1,9})")
_CODE_POINT = re.compile(r"(?:\A|(?<!\S)mjx-c)([0-9A-F]{2,5})(?!\S)")
_PIECE = re.compile(r"[\u239b-\u23b7\ud800-\uf8ff]")  # A part of a tall bracket, or no character at all.
_ITALIC = re.compile("[\U0001d434-\U0001d467\U0001d6e2-\U0001d71b\u210e]")


def mathjax_tex(table: PageTable, row: int) -> str:
    return "".join(_parts_in(table, row, 0))


def _parts_in(table: PageTable, row: int, depth: int) -> list[str]:
    """The TeX of each MathML element in a row, looking through the boxes that only position them."""
    parts, inner = [], row + 1
    while inner < table.end[row]:
        checkpoint()
        if kind := _kind(table, inner):
            parts.append(_tex(table, inner, kind, depth + 1))
        elif table.text[inner].strip():
            raise UnreadableFormula
        inner = table.end[inner] if kind else inner + 1
    return parts


def _kind(table: PageTable, row: int) -> str:
    tag = table.tag[row]
    if tag == "g":
        return (table.attr(row, "data-mml-node") or "").lower()
    return tag[4:] if tag.startswith(("mjx-m", "mjx-texatom")) and tag != "mjx-mark" else ""


def _tex(table: PageTable, row: int, kind: str, depth: int) -> str:
    if kind in _TOKENS:
        return token(kind, _characters(table, row))
    if kind == "mphantom":
        return ""
    if depth > MAX_DEPTH:
        raise UnreadableFormula
    parts, is_svg = _parts_in(table, row, depth), table.tag[row] == "g"
    if table.attr(row, "limits") == "false":
        kind = _AS_SCRIPTS.get(kind, kind)
    if kind == "msqrt":
        parts = parts[:-1] if is_svg else parts[1:]
    elif kind == "munderover" and not is_svg and len(parts) == 2:
        return f"{parts[1]}^{{{parts[0]}}}"  # The base and its lower limit are in a box of their own.
    elif kind in _PARTS and len(parts) == _PARTS[kind]:
        order = _svg_order(table, row, kind) if is_svg else _HTML_ORDER.get(kind, range(len(parts)))
        parts = [parts[place] for place in order]
    elif kind not in _SEQUENCES and kind not in ("mtable", "mtr"):
        raise UnreadableFormula
    if kind == "mfrac" and not _has_bar(table, row):
        return f"{{{parts[0]} \\atop {parts[1]}}}"
    return composed(kind, parts)


def _svg_order(table: PageTable, row: int, kind: str) -> Sequence[int]:
    if kind not in ("msubsup", "munderover"):
        return 0, 1
    places = (_HEIGHT.match(table.attr(part, "transform") or "") for part in table.child_elements(row)[-2:])
    heights = [int(place[1]) if place else 0 for place in places]
    return (0, 2, 1) if heights[0] > heights[-1] else (0, 1, 2)


def _has_bar(table: PageTable, fraction: int) -> bool:
    children = table.child_elements(fraction)
    if table.tag[fraction] == "g":
        return any(table.tag[child] == "rect" for child in children)
    return table.attr(children[0], "atop") is None


def _characters(table: PageTable, row: int) -> str:
    text = table.text_of(row)
    if not text.strip():
        inner = row + 1
        while inner < table.end[row]:
            code = _CODE_POINT.search(table.attr(inner, "data-c") or table.attr(inner, "class") or "")
            text += chr(int(code[1], 16)) if code else ""
            inner = table.end[inner] if code else inner + 1
    if _PIECE.search(text):
        raise UnreadableFormula
    return _ITALIC.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
