"""Joins the lines of a code block again, which a highlighter has wrapped in elements.

A change that only colour shows is written as in a diff, and an index or struck text as it is in prose.
"""

import re
from functools import cache

from safefetch.extraction.html.elements import BLOCKS, STRIKES, UNWRITTEN
from safefetch.extraction.html.idioms.code_labels import CONTROL, is_control
from safefetch.extraction.html.idioms.gutters import GUTTER, LINE, is_named_gutter, numbers_before_lines
from safefetch.extraction.html.idioms.indices import index_signs, lowered_digits
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.text.cancellation import checkpoint

_MORE_THAN_COLOUR = (
    "br, div, p, li, tr, button, svg, del, ins, s, strike, sub, sup, [class*=line i], [class*=copy i],"
    " [class*=ln], [class*=select], [style*=select], [aria-hidden], .gl, .gutter"
)
_LOOKS = ("class", "style", "aria-hidden")
_ADDED = re.compile(r"(?<![a-z])(?:add(?:ed|ition)?|ins(?:erted)?)(?![a-z])")
_REMOVED = re.compile(r"(?<![a-z])(?:removed?|del(?:eted|etion)?)(?![a-z])")


def code_in(table: PageTable, block: int, left_out: set[int]) -> str:
    if not left_out and not table.first(_MORE_THAN_COLOUR, block):
        return table.text_of(block)
    return _Lines(table, block).read(left_out.union(numbers_before_lines(table, block)))


class _Lines:
    def __init__(self, table: PageTable, block: int) -> None:
        self._table, self._block = table, block
        self._parts: list[str] = []
        self._break_due = False
        """A line element has ended, and no line break has been written for it yet."""
        self._changes: dict[int, str] = {}
        """The `+` or `-` of each changed line, by the part that the line starts with."""

    def read(self, left_out: set[int]) -> str:
        table, block, parts = self._table, self._block, self._parts
        tags, texts, end, elements = table.tag, table.text, table.end, table.element
        opened: list[tuple[int, int, str]] = [(end[block], 0, "")] if self._is_line(block) else []
        """For each open line or sign: where it ends, how many parts came before it, and its closing sign."""
        row, only_colours = block + 1, cache(_only_colours)
        while True:
            while opened and row >= opened[-1][0]:
                _, start, closing = opened.pop()
                if closing:
                    self._write(closing)
                elif parts:
                    self._break_due = self._break_due or len(parts) == start or parts[-1][-1] != "\n"
            if row >= end[block]:
                return self._joined()
            if tags[row] == TEXT:
                if texts[row] and not (texts[row].isspace() and self._is_source_layout(row)):
                    self._write(texts[row])
            elif (
                tags[row] == "span" and row not in left_out and only_colours(*map(elements[row].attr, _LOOKS))
            ):
                pass
            elif row in left_out or self._is_furniture(row):
                row = end[row]
                continue
            elif tags[row] == "br":
                self._break_line()
            elif self._is_line(row):
                checkpoint()
                if self._break_due or (parts and parts[-1][-1] != "\n"):
                    self._break_line()
                self._note_change(row)
                opened.append((end[row], len(parts), ""))
            elif tags[row] == "td":
                self._note_change(row)
            elif digits := tags[row] == "sub" and lowered_digits(table, row):
                self._write(digits)
                row += 1
            elif tags[row] != "span" and (closing := self._open_signs(row)):
                opened.append((end[row], 0, closing))
            row += 1

    def _write(self, text: str) -> None:
        if self._break_due and text[0] != "\n":
            self._parts.append("\n")
        self._parts.append(text)
        self._break_due = False

    def _break_line(self) -> None:
        self._parts.append("\n")
        self._break_due = False

    def _at_line_start(self) -> bool:
        return self._break_due or not self._parts or self._parts[-1][-1] == "\n"

    def _open_signs(self, row: int) -> str:
        """Write what an inline element starts with, and return what it ends with."""
        table, opening, closing = self._table, "", ""
        tag = table.tag[row]
        checkpoint()
        if tag in ("sub", "sup"):
            opening, closing = index_signs(self._parts[-1] if self._parts else "", table, row)
        elif tag in STRIKES or tag == "ins":
            text = table.text_of(row)
            following = table.text[table.end[row]] if table.end[row] < table.end[self._block] else "\n"
            if self._at_line_start() and (text + following[:1]).find("\n") >= max(len(text) - 1, 0):
                self._changes[len(self._parts) + self._break_due] = "+" if tag == "ins" else "-"
            elif tag != "ins" and text.strip():
                opening = closing = "~~"
        if opening:
            self._write(opening)
        return closing

    def _note_change(self, row: int) -> None:
        classes = self._table.attr(row, "class") or ""
        if sign := "+" if _ADDED.search(classes) else "-" if _REMOVED.search(classes) else "":
            self._changes[len(self._parts)] = sign

    def _joined(self) -> str:
        code = "".join(self._parts)
        if not self._changes:
            return code
        lines, signs, line = code.split("\n"), {}, 0
        for number, part in enumerate(self._parts):
            if number in self._changes:
                signs[line] = self._changes[number]
            line += part.count("\n")
        # A removed item of a YAML list starts with a minus too, so that alone does not show a diff.
        is_diff = "+" in signs.values() or all(text[:1] in " +-@" for text in lines)
        if is_diff and all(lines[line].startswith(sign) for line, sign in signs.items()):
            return code
        return "\n".join([signs.get(line, " " if text else "") + text for line, text in enumerate(lines)])

    def _is_source_layout(self, row: int) -> bool:
        """Whether white space lies between the rows or lines of a block, where a browser doesn't draw it."""
        table = self._table
        parent = table.tag[table.parent[row]]
        return parent in ("table", "tbody", "tr", "ol") or (
            table.tag[self._block] == "div" and parent in ("div", "td") and "\n" in table.text[row]
        )

    def _is_line(self, row: int) -> bool:
        tag = self._table.tag[row]
        if tag == "span":
            return LINE.search(self._table.attr(row, "class") or "") is not None
        return tag in BLOCKS and tag not in ("td", "th")

    def _is_furniture(self, row: int) -> bool:
        table = self._table
        if table.tag[row] in UNWRITTEN or is_control(table, row):
            return True
        if table.tag[row] == "code" or not is_named_gutter(table, row):
            return False
        # One number in the middle of a line is code, whatever its class. A diff has two numbers for a line.
        return self._at_line_start() or not self._parts[-1].strip() or table.end[row] > row + 2


def _only_colours(classes: str | None, style: str | None, aria_hidden: str | None) -> bool:
    """Most elements of a block are the highlighter's tokens, and this spares them every other question."""
    return not (
        aria_hidden or any(pattern.search(f"{classes} {style}") for pattern in (LINE, GUTTER, CONTROL))
    )
