"""Tells the labels and buttons of a code block from its first line, and from the prose beside it."""

import re
from dataclasses import dataclass, field
from itertools import islice

from safefetch.extraction.html.elements import BLOCKS
from safefetch.extraction.html.idioms.gutters import LINE, column_of_numbers
from safefetch.extraction.html.idioms.languages import WELL_KNOWN, same_language
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.text.cancellation import checkpoint

_SHORT = 40
_LONGEST_TITLE = 120
CONTROL = re.compile(r"(?<![a-z])(?:copy|clipboard|toolbar)", re.IGNORECASE)
_CONTROL_WORDS = re.compile(r"\b(?:copy(?: ?code)?|copied|code|to clipboard)\b|[^\w+#]", re.IGNORECASE)
_RUN = re.compile(r"\W*(?:run|try|edit|play|open in)\b", re.IGNORECASE)
_HEADER = re.compile(r"title|head|label|file-?name|caption|(?<![a-z])lang(?:uage)?(?![a-z-])", re.IGNORECASE)


@dataclass
class Header:
    """What stands inside a block, above its code."""

    rows: set[int] = field(default_factory=set)
    language: str = ""
    title: str = ""


def header_of(table: PageTable, block: int, language: str) -> Header:
    header = Header(language=language)
    code = table.first("code", block) or block
    row = block + 1
    while row < code and len(header.title) < _LONGEST_TITLE:
        checkpoint()
        if table.end[row] > code:
            row += 1
            continue
        if table.end[row] > row + 1 and _joins_header(table, row, code, header):
            header.rows.add(row)
        elif table.text_of(row).strip():
            break  # The code has begun.
        row = table.end[row]
    return header


def _joins_header(table: PageTable, row: int, code: int, header: Header) -> bool:
    tag, classes = table.tag[row], table.attr(row, "class") or ""
    if tag == "a":
        return table.end[row] == code and _RUN.match(table.text_of(row)) is not None
    is_named = bool(_HEADER.search(classes)) or tag in ("header", "figcaption")
    if not (is_named or tag in BLOCKS) or LINE.search(classes):
        return False
    if table.end[row] == code and (numbers := column_of_numbers(table, row))[:1] == ["1"]:
        return len(numbers) == table.text_of(code).strip("\n").count("\n") + 1  # It is a gutter.
    if len(table.text_of(row).strip()) > _LONGEST_TITLE:
        return False
    text = _without_controls(table, row)
    name = _CONTROL_WORDS.sub("", text).lower()
    is_dressed = is_named or table.first("button, svg", row) is not None
    if not name:
        return is_dressed or any(map(str.isalpha, text))
    if same_language(name, header.language) or (name in WELL_KNOWN and (is_dressed or not header.language)):
        header.language = header.language or name
        return True
    if is_dressed:
        header.title = f"{header.title} {text}".strip()
    return is_dressed


def _without_controls(table: PageTable, row: int) -> str:
    words, stop = [], table.end[row]
    while row < stop:
        words.append(table.text[row])
        row = table.end[row] if table.tag[row] != TEXT and is_control(table, row) else row + 1
    return " ".join(" ".join(words).split())


def is_control(table: PageTable, row: int) -> bool:
    if table.tag[row] in ("button", "svg"):
        return True
    if CONTROL.search(table.attr(row, "class") or "") and len(text := table.text_of(row)) < _SHORT:
        return not _CONTROL_WORDS.sub("", text)
    return False


def is_label_beside(table: PageTable, row: int, language: str) -> bool:
    """Whether an element beside a block says no more than its language and "Copy"."""
    if table.tag[row] == "td" or table.first("pre, img, h1, h2, h3, h4", row):
        return False
    text = " ".join(" ".join(table.text[row : table.end[row]]).split(None, _SHORT))
    if not 0 < len(text) < _SHORT or _is_in_prose(table, row):
        return False
    name = _CONTROL_WORDS.sub("", text).lower()
    return any(map(str.isalpha, text)) and (not name or same_language(name, language))


def _is_in_prose(table: PageTable, row: int) -> bool:
    if table.tag[row] == "a" and (table.attr(row, "href") or "#")[0] != "#":
        return not (table.attr(row, "href") or "").startswith("javascript:")
    return table.tag[row] in ("a", "span") and has_text_beside(table, row)


def has_text_beside(table: PageTable, row: int) -> bool:
    sides = (table.previous_siblings(row), table.next_siblings(row))
    return any(table.text[other].strip() for side in sides for other in islice(side, 1))
