"""XHTML that is served as XML. It is parsed as XML, written out as HTML, and then read like any page.

An HTML parser ignores the slash in `<script/>` or `<h1/>`, and would put the rest of the page inside.
"""

import re
from html import escape

from safefetch.extraction.charsets import decode_xml
from safefetch.extraction.formats.xml_syntax import parse_into, without_asides
from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options
from safefetch.text.document import Document

_NAMESPACES = (
    "",
    "http://www.w3.org/1999/xhtml",
    "http://www.w3.org/2000/svg",
    "http://www.w3.org/1998/Math/MathML",
)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CODE = {"script", "style"}
_TEXT_ONLY = _CODE | {"title", "textarea", "iframe", "noembed", "noframes", "xmp"}
_IN_HEAD = {"base", "link", "meta", "noscript", "script", "style", "title"}
_PREFIXED = ("http://www.w3.org/XML/1998/namespace lang", "http://www.w3.org/1999/xlink href")
_MARKUP_START = re.compile(r"<(?=[A-Za-z/!?])")
_EMPTY_ELEMENT = re.compile(r"<(script|style|title|textarea|iframe|h[1-6])(\s[^<>]*)?/>")


def read_xhtml(body: bytes | str, options: Options, *, is_page: bool = True) -> Document:
    source = body if isinstance(body, str) else decode_xml(body, options.content_type)
    if options.mode == "raw":
        return read_html(source, options)
    writer = _HtmlWriter()
    if parse_into(writer, without_asides(source.lstrip())[0], namespaces=True):
        return read_html("".join(writer.pieces), options, is_page=is_page)
    # It is not well formed. A browser would stop at the error, but an HTML parser can read on.
    return read_html(_EMPTY_ELEMENT.sub(r"<\1\2></\1>", source), options, is_page=is_page)


class _HtmlWriter:
    """Leaves out what a browser does not draw, but an HTML parser would move to where it shows."""

    def __init__(self) -> None:
        self.pieces = ["<!doctype html>"]
        self._open = [""]
        self._skipped_depth = 0
        self._code: list[str] = []

    def start(self, name: str, attributes: dict[str, str], /) -> None:
        namespace, _, tag = name.rpartition(" ")
        tag, parent = tag.lower() if namespace in _NAMESPACES else "span", self._open[-1]
        is_misplaced = tag not in _IN_HEAD if parent == "head" else parent in _VOID or parent in _TEXT_ONLY
        if self._skipped_depth or is_misplaced:
            self._skipped_depth += 1
            return
        tag = "pre" if tag == "plaintext" else tag  # HTML has no way to end a <plaintext>.
        self._open.append(tag)
        written = (f' {_attribute_name(key)}="{escape(value)}"' for key, value in attributes.items())
        self.pieces.append(f"<{tag}{''.join(written)}>")

    def data(self, text: str, /) -> None:
        parent = self._open[-1]
        if not (self._skipped_depth or parent in _VOID or parent == "head"):
            (self._code if parent in _CODE else self.pieces).append(text if parent in _CODE else escape(text))

    def end(self, name: str, /) -> None:
        if self._skipped_depth:
            self._skipped_depth -= 1
        elif (tag := self._open.pop()) not in _VOID:
            # HTML has no way to escape code, so a space keeps its `<` from beginning a tag.
            self.pieces.append(f"{_MARKUP_START.sub('< ', ''.join(self._code))}</{tag}>")
            self._code.clear()


def _attribute_name(name: str) -> str:
    """XML gives no meaning to `STYLE` or `x:style`, and HTML's parser must not take them for `style`."""
    namespace, _, local_name = name.rpartition(" ")
    is_known = not namespace and (name.islower() or name == "viewBox")
    return local_name if is_known or name in _PREFIXED else f"data-xml-{local_name}"
