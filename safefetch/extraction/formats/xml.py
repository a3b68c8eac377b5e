"""XML: feeds and sitemaps are laid out for reading, and anything else is given as its source.

No entity is ever expanded. The DOCTYPE is cut out, every `&name;` is rewritten before the parser sees
it, and the parser stops at a DOCTYPE should one remain.
"""

import re
from html import escape
from html.entities import html5
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from safefetch.extraction.charsets import decode_xml
from safefetch.extraction.formats.feeds import read_feed
from safefetch.extraction.formats.table import FEED_ROOTS, root_tag
from safefetch.extraction.formats.xhtml import read_xhtml
from safefetch.extraction.options import Options
from safefetch.text.document import Document, Notice, revised
from safefetch.text.neutralise import neutralise_by_pieces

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
_MALFORMED = Notice("malformed_xml", "The XML has an error. What comes after it is left out.")


def read_xml(body: bytes, options: Options) -> Document:
    source, asides = _without_asides(neutralise_by_pieces(decode_xml(body, options.content_type)).lstrip())
    tag = root_tag(source)
    if tag == "html":  # This is XHTML whose prologue was too long for `format_of` to see the root element.
        return read_xhtml(body, options)
    if tag in FEED_ROOTS:
        root, complete = _parse(source)
        if root is not None and (feed := read_feed(root, options, complete=complete)):
            return feed if complete else revised(feed, warnings=(*feed.warnings, _MALFORMED))
    removed = Notice("hidden_text_removed", f"Comments, instructions and DOCTYPEs removed: {asides}.")
    return Document(neutralise_by_pieces(source), "text", warnings=(removed,) if asides else ())


def _without_asides(source: str) -> tuple[str, int]:
    count = 0

    def remove(match: re.Match[str]) -> str:
        nonlocal count
        count += not match[1]
        return match[1] or ""

    return _ASIDE.sub(remove, source), count


def _parse(source: str) -> tuple[Element | None, bool]:
    """The tree as far as it is well formed, and whether that is all of it. Prefixes stay in the names."""
    builder = TreeBuilder()
    top = builder.start("", {})
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        parser.Parse(_REFERENCE.sub(_literal, _XML_DECLARATION.sub("", source)), True)
    except expat.ExpatError:
        return top.find("*"), False
    return top.find("*"), True


def _literal(match: re.Match[str]) -> str:
    """Real feeds have bare ampersands and HTML's entities. Any other reference becomes plain text."""
    return match[1] or escape(html5.get(match[2] or "", match[0]))


def _refuse_doctype(*_: object) -> NoReturn:
    raise expat.ExpatError("DOCTYPE")
