"""Tells line numbers from numbers that are code or data."""

import re
from itertools import islice, pairwise

from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked

LINE = re.compile(r"(?<![\w-])(?:line|(?:code|token|ec|cm)[-_]+line|cl)(?![\w-])")
"""The class of an element that holds one line of code."""
GUTTER = re.compile(
    r"line[-_]?(?:n[or]|num)|gutter|(?:blob|crayon|highlighter)-num|ln-num|select-none|user-select\s*:\s*none"
    r"|(?<![\w-])(?:lnt?|gl)(?![\w-])",
    re.IGNORECASE,
)
_LINE_NUMBERS = re.compile(r"\s*+[0-9][\s0-9]*+[.:|]?\s*+")
_BLANK_END_LINES = 2


def is_named_gutter(table: PageTable, row: int) -> bool:
    """A gutter must hold only numbers, because classes such as `line-numbers` also mark the code itself."""
    element = table.element[row]
    looks = f"{element.attr('class')} {element.attr('style')}"
    if not GUTTER.search(looks) and element.attr("aria-hidden") != "true":
        return False
    return not LINE.search(looks) and _LINE_NUMBERS.fullmatch(table.text_of(row)) is not None


def numbers_before_lines(table: PageTable, block: int) -> list[int]:
    """The boxes that each hold a number and stand before a line, if those numbers count the lines."""
    tag, end = table.tag, table.end
    boxes = [
        box
        for line in checked(table.select("div, td", block))
        if end[box := table.parent[line] + 1] == line
        and tag[box] in ("span", "td")
        and end[box] < box + 5
        and table.text_of(box).strip().isdecimal()
    ]
    numbers = [table.text_of(box).strip() for box in boxes]
    return boxes if numbers == ["1"] or (len(numbers) > 1 and _counts_up(numbers)) else []


def is_gutter_of(table: PageTable, row: int, lines: int, *, precedes: bool) -> bool:
    """Whether an element beside a block of so many `lines` holds their numbers."""
    is_cell = table.tag[row] == "td"
    is_named = is_named_gutter(table, row)
    if not (is_named or (is_cell and precedes)) or (is_cell and _is_under_headers(table, row)):
        return False
    numbers = column_of_numbers(table, row)
    if is_named:
        return len(numbers) >= min(lines, 2)
    line = table.parent[row]
    is_only_row = not any(
        table.tag[other] == "tr"
        for side in (table.previous_siblings(line), table.next_siblings(line))
        for other in islice(side, 2)
    )
    return is_only_row and lines > 1 and lines <= len(numbers) <= lines + _BLANK_END_LINES


def column_of_numbers(table: PageTable, row: int) -> list[str]:
    """The numbers in an element, if each has a line or an element to itself and they count up."""
    lines = "\n".join(table.text[row : table.end[row]]).split("\n")
    numbers = list(filter(None, map(str.strip, lines)))
    return numbers if _counts_up(numbers) else []


def _is_under_headers(table: PageTable, cell: int) -> bool:
    """A single header is the name of the file."""
    grid = table.closest(cell, "table")
    header = table.first("th", grid) if grid else None
    return header is not None and any(
        table.tag[other] in ("th", "td") for other in islice(table.next_siblings(header), 2)
    )


def _counts_up(numbers: list[str]) -> bool:
    return all(number.isdecimal() and len(number) < 9 for number in numbers) and all(
        int(before) + 1 == int(after) for before, after in pairwise(numbers)
    )
