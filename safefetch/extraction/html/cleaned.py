"""`html` mode: the table written out as HTML again, with nothing that loads or runs.

Only tags and attributes on the lists here are written, and an attribute only if its value has the expected
shape. Any other element is replaced by what it holds.
"""

import re
from functools import cache
from html import escape

from safefetch.extraction.html.anchors import Anchors, anchor_names
from safefetch.extraction.html.cleaned_output import HtmlOutput
from safefetch.extraction.html.elements import BLOCKS, BOXES, COLLAPSED, UNWRITTEN, alt_text
from safefetch.extraction.html.frames import frame_address
from safefetch.extraction.html.limits import OutputLimit
from safefetch.extraction.html.links import Links
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.text.cancellation import checkpoint
from safefetch.text.marking import AS_MARKUP, AS_TARGET, FRAME_LABEL
from safefetch.text.structure import Structure
from safefetch.text.tagged import INLINE_TAGS

# A form could send data, and an open <dialog> would cover the page that it is put in.
_RENAMED = {"form": "div", "dialog": "div", "center": "div", "dir": "ul", "tt": "code", "strike": "s"}
_ALLOWED = (BLOCKS | INLINE_TAGS) - {"body", "img"}
_WRITTEN_WHOLE = frozenset(("pre", "math", "img", "br", "hr"))
_NUMBER = re.compile(r"-?[0-9]{1,9}")
# Ids and classes are kept so that a caller can write a selector.
# Their shape and length leave little room for a message.
_NAME = re.compile(r"[\w:.-]{1,64}", re.ASCII)
_MOST_CLASSES = 4
_ATTRIBUTES = {
    "td": {"colspan": _NUMBER, "rowspan": _NUMBER},
    "th": {"colspan": _NUMBER, "rowspan": _NUMBER, "scope": re.compile("(?:row|col)(?:group)?")},
    "ol": {"start": _NUMBER, "reversed": re.compile(""), "type": re.compile("[1aAiI]")},
    "li": {"value": _NUMBER},
    "time": {"datetime": re.compile(r"[0-9TZ:.+ -]{4,35}")},
    "details": {"open": re.compile("")},
}


def write_html(
    table: PageTable, links: Links, anchors: Anchors, limit: OutputLimit, *, names: bool
) -> Structure:
    """Write each root of a simplified table on lines of its own. `names` keeps ids and classes."""
    writer = _HtmlWriter(table, links, anchors, limit, names)
    for root in table.roots:
        writer.write(root)
    return writer.output.finish()


class _HtmlWriter:
    def __init__(
        self, table: PageTable, links: Links, anchors: Anchors, limit: OutputLimit, names: bool
    ) -> None:
        self.output = HtmlOutput(anchors, limit)
        self._table = table
        self._names = names
        self._links = links
        self._anchors = anchors
        self._classes = cache(_classes)  # A page repeats its lists of classes.

    def write(self, root: int) -> None:
        table, output = self._table, self.output
        tags, texts, end, pending_text = table.tag, table.text, table.end, output.text
        stack: list[tuple[str, str, int]] = []
        """For each open element: its tag, the tag that it is written with, and where its parent ends."""
        row, stop = root, end[root]
        while row < stop or stack:
            if row >= stop:
                tag, written_as, stop = stack.pop()
                if written_as:
                    output.add_tag(written_as, f"/{written_as}>")
                elif tag in BOXES:
                    pending_text.append(" ")
                if tag in BLOCKS:
                    output.end_line()
            elif (tag := tags[row]) == TEXT:
                pending_text.append(texts[row])
                row += 1
            elif tag in UNWRITTEN:
                if tag == "iframe":
                    self._write_frame(row)
                row = end[row]
            else:
                tag = _RENAMED.get(tag, tag)
                if tag in BLOCKS:
                    checkpoint()
                    output.end_line()
                element = table.element[row]
                if element.attr("id") or (tag == "a" and element.attr("name")):
                    self._anchors.waiting += anchor_names(element)
                stack.append((tag, self._open(row, tag), stop))
                row, stop = end[row] if tag in _WRITTEN_WHOLE else row + 1, end[row]
        output.end_line()

    def _open(self, row: int, tag: str) -> str:
        """Write what comes before an element's content. Returns the tag to close after it, if any."""
        table, output = self._table, self.output
        if tag in _WRITTEN_WHOLE:
            self._write_whole(row, tag)
        elif tag in _ALLOWED or table.marks_of(row).collapsed:
            tag = tag if tag in _ALLOWED else "span"
            output.add_tag(tag, f"{tag}{self._attributes(row)}>")
            return tag
        elif tag in BOXES:
            output.text.append(" ")
        return ""

    def _write_whole(self, row: int, tag: str) -> None:
        table, output, marks = self._table, self.output, self._table.marks_of(row)
        if tag == "pre":
            output.add_tag("pre", f"pre{self._attributes(row)}>")
            language = f' class="language-{escape(marks.language)}"' if marks.language else ""
            output.add_tag("code", f"code{language}>")
            output.add_verbatim(table.text_of(row))
            output.add_tag("code", "/code>")
            output.add_tag("pre", "/pre>")
        elif tag == "math":
            sign = "$$" if marks.display else "$"
            output.add_tag("span", 'span class="math">')
            output.add_verbatim(f"{sign}{table.text_of(row)}{sign}")
            output.add_tag("span", "/span>")
        elif tag != "img":
            output.add_tag(tag, f"{tag}>")
        elif alt := alt_text(table.element[row]):
            output.add_tag("img", f'img alt="{escape(alt)}">')

    def _write_frame(self, row: int) -> None:
        if url := self._links.resolve(frame_address(self._table, row)):
            self.output.add_tag("a", f'a href="{AS_TARGET}{escape(url)}{AS_MARKUP}">')
            self.output.add_verbatim(FRAME_LABEL)
            self.output.add_tag("a", "/a>")
            self._links.record(url, FRAME_LABEL)

    def _attributes(self, row: int) -> str:
        """No shape lets through a character that needs escaping."""
        table, written = self._table, ""
        element, tag, marks = table.element[row], table.tag[row], table.marks_of(row)
        for name, shape in _ATTRIBUTES[tag].items() if tag in _ATTRIBUTES else ():
            if (value := element.attr(name)) is not None and shape.fullmatch(value):
                written += f' {name}="{value}"'
        if self._names:
            if ids := element.attr("id"):
                written += _names("id", ids, 1)
            if classes := element.attr("class"):
                written += self._classes(classes)
        if tag == "a" and not marks.unlinked and (url := self._links.resolve(element.attr("href"))):
            text = table.text_of(row).strip()
            text = text or " ".join(alt_text(table.element[at]) for at in table.select("img", row)).strip()
            if text:
                written += f' href="{AS_TARGET}{escape(url)}{AS_MARKUP}"'
                self._links.record(url, text)
        return f'{written} {COLLAPSED}=""' if marks.collapsed else written


def _classes(value: str) -> str:
    return _names("class", value, _MOST_CLASSES)


def _names(attribute: str, value: str, most: int) -> str:
    names = list(filter(_NAME.fullmatch, value.split()))[:most]
    return f' {attribute}="{" ".join(names)}"' if names else ""
