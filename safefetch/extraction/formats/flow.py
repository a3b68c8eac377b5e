"""Builds the HTML that stands for a document's headings, paragraphs, lists and tables.

PDF and office files have no nested lists. They have paragraphs with a depth and a label, which are nested
here. Every argument named `html` is already escaped.
"""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

BULLET = ""
"""The label of an item that has no number."""
_PLAIN_NUMBER = re.compile(r"([0-9]{1,9})[.)]")
_DEEPEST = 8


class TableCell(NamedTuple):
    html: str
    columns: int = 1
    rows: int = 1


class Flow:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._lists: list[tuple[int, str]] = []
        """The depth and the tag of each open list."""
        self._code: list[str] = []

    def html(self) -> str:
        self.end_lists()
        return "".join(self._parts)

    def add(self, html: str) -> None:
        """Add finished blocks."""
        if html:
            self.end_lists()
            self._parts.append(html)

    def paragraph(self, html: str) -> None:
        if html.strip():
            self.add(f"<p>{html}</p>")

    def heading(self, level: int, html: str) -> None:
        if html.strip():
            self.add(heading(level, html))

    def item(self, depth: int, label: str, html: str) -> None:
        """Markdown numbers only with digits, so a label such as `(a)` or `2.1` stays in the item's text."""
        if not html.strip():
            return
        number = _PLAIN_NUMBER.fullmatch(label)
        depth, tag = max(0, min(depth, _DEEPEST)), "ol" if number else "ul"
        self._close_lists(depth)
        if self._lists and self._lists[-1][0] == depth and self._lists[-1][1] != tag:
            self._close_lists(depth - 1)
        if not self._lists or self._lists[-1][0] < depth:
            self._lists.append((depth, tag))
            self._parts.append(f"<{tag}>")
        self._parts.append(f'<li value="{number[1]}">{html}' if number else f"<li>{escape(label)} {html}")

    def code_line(self, text: str) -> None:
        """Lines that follow each other make one block."""
        if not self._code:
            self.end_lists()
        self._code.append(text)

    def end_lists(self) -> None:
        self._close_lists(-1)

    def _close_lists(self, depth: int) -> None:
        """Code that is waiting ends here too."""
        if self._code:
            self._parts.append(code_block("\n".join(self._code)))
            self._code.clear()
        while self._lists and self._lists[-1][0] > depth:
            self._parts.append(f"</{self._lists.pop()[1]}>")


def heading(level: int, html: str, anchor: str = "") -> str:
    level = max(1, min(level, 6))
    return f'<h{level} id="{escape(anchor)}">{html}</h{level}>' if anchor else f"<h{level}>{html}</h{level}>"


def table(rows: Iterable[Sequence[TableCell]]) -> str:
    """One row alone is no header: it usually only sets blocks side by side."""
    rows = list(rows)
    parts = ["<table>"]
    for number, row in enumerate(rows):
        tag = "th" if not number and len(rows) > 1 else "td"
        parts.append("<tr>")
        for cell in row:
            spans = f' colspan="{cell.columns}" rowspan="{cell.rows}"' if cell[1:] != (1, 1) else ""
            parts.append(f"<{tag}{spans}>{cell.html}</{tag}>")
    return "".join([*parts, "</table>"])


def note(number: int, html: str) -> str:
    """A footnote's blocks, under the mark that the text has for it."""
    mark = f"[^{number}] "
    return f"<p>{mark}{html[3:]}" if html.startswith("<p>") else html and f"<p>{mark}</p>{html}"


def link(url: str | None, html: str) -> str:
    """The writer checks the target later, as it does a page's."""
    return f'<a href="{escape(url)}">{html}</a>' if url and html else html


def code_block(code: str, language: str = "") -> str:
    return f'<pre><code class="language-{escape(language or "none")}">{escape(code)}</code></pre>'
