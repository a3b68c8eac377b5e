"""XHTML that is served as XML. Its XML syntax is rewritten as HTML's, and it is then read like any page.

An HTML parser ignores the slash in `<script/>` or `<h1/>`, and would put the rest of the page inside.
"""

import re
from html import escape, unescape

from safefetch.extraction.charsets import decode_xml
from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options
from safefetch.text.document import Document

_VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"]
)
# XML allows no `<` in a tag, and the other constructs also match at the end of the input. Each character is
# therefore scanned a bounded number of times.
_ATTRIBUTES = r"""(?:[^<>"'/]++|/(?!>)|"[^"<]*+"|'[^'<]*+')*+"""
_CDATA = r"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
_SYNTAX = re.compile(
    rf"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|</br\s*+>|{_CDATA}"
    rf"|(?P<empty><(?P<name>[\w:.-]++){_ATTRIBUTES})/>"
    rf"|(?P<start><(?P<raw>style|script)(?![\w:.-]){_ATTRIBUTES}>)"
    r"(?P<code>(?:[^<]++|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?!/(?P=raw)[\s>]))*+)",
    re.DOTALL,
)
_IN_CODE = re.compile(rf"{_CDATA}|&[#\w]{{1,10}};", re.DOTALL)


def read_xhtml(body: bytes, options: Options) -> Document:
    source = decode_xml(body, options.content_type)
    return read_html(source if options.mode == "raw" else _SYNTAX.sub(_as_html, source), options)


def _as_html(match: re.Match[str]) -> str:
    if match["empty"]:
        return match[0] if match["name"] in _VOID else f"{match['empty']}></{match['name']}>"
    if match["start"]:
        # HTML takes code literally, where XML reads references and CDATA sections in it.
        code = _IN_CODE.sub(
            lambda part: unescape(part[0]) if part["cdata"] is None else part["cdata"], match["code"]
        )
        return match["start"] + code.replace("</", r"<\/")
    if match["cdata"] is not None:
        return escape(match["cdata"])
    return match[0] if match[0].startswith("<!--") else ""
