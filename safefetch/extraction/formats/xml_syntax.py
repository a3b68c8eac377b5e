"""Parsing XML without expanding any entity.

The DOCTYPE is cut out, every `&name;` is rewritten before the parser sees it, and the parser stops at a
DOCTYPE should one remain.
"""

import re
from html import escape
from html.entities import html5
from typing import NoReturn, Protocol
from xml.parsers import expat

# Each of these patterns also matches at the end of the input. An unclosed construct is then scanned only
# once, so a hostile file cannot make the search quadratic.
_CDATA = r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
_COMMENT = r"<!--.*?(?:-->|\Z)"
_INSTRUCTION = r"<\?.*?(?:\?>|\Z)"
_QUOTED = r""""[^"]*+"?|'[^']*+'?"""
_DOCTYPE = rf"""<!DOCTYPE(?:[^\[>"']++|{_QUOTED}|\[(?:{_COMMENT}|{_INSTRUCTION}|{_QUOTED}|[^\]])*+\]?)*+>?"""
_ASIDE = re.compile(rf"({_CDATA}|\A<\?xml\s[^>]*+>)|{_COMMENT}|{_INSTRUCTION}|(?i:{_DOCTYPE})", re.DOTALL)
_REFERENCE = re.compile(
    rf"({_CDATA})|&(?!#[0-9]+;|#x[0-9a-fA-F]+;|(?:lt|gt|amp|quot|apos);)(\w+;)?", re.DOTALL
)
_XML_DECLARATION = re.compile(r"\A<\?xml\s[^>]*>")


class Builder(Protocol):
    def start(self, name: str, attributes: dict[str, str], /) -> object: ...

    def data(self, text: str, /) -> object: ...

    def end(self, name: str, /) -> object: ...


def without_asides(source: str) -> tuple[str, int]:
    """The source without its comments, instructions and DOCTYPE, and how many those were."""
    count = 0

    def remove(match: re.Match[str]) -> str:
        nonlocal count
        count += not match[1]
        return match[1] or ""

    return _ASIDE.sub(remove, source), count


def parse_into(builder: Builder, source: str, *, namespaces: bool = False) -> bool:
    """Feed `builder` as far as the source is well formed, and say whether that is all of it.

    With `namespaces`, a name is its namespace, a space and its local part. Otherwise it keeps its prefix.
    """
    parser = expat.ParserCreate(namespace_separator=" " if namespaces else None)
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        parser.Parse(_REFERENCE.sub(_literal, _XML_DECLARATION.sub("", source)), True)
    except expat.ExpatError:
        return False
    return True


def _literal(match: re.Match[str]) -> str:
    """Real feeds have bare ampersands and HTML's entities. Any other reference becomes plain text."""
    return match[1] or escape(html5.get(match[2] or "", match[0]))


def _refuse_doctype(*_: object) -> NoReturn:
    raise expat.ExpatError("DOCTYPE")
