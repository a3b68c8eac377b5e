"""Recovers the code, and its language, from a block as a highlighter marks it up.

Highlighters wrap each line in an element, add a gutter of line numbers, and put a copy button and a label
beside the block. The lines are joined again, and the rest is left out.
"""

import re
from itertools import islice, pairwise

from safefetch.extraction.html.edits import Edits, text_row
from safefetch.extraction.html.elements import BLOCKS, UNWRITTEN
from safefetch.extraction.html.idioms.languages import Languages
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.cancellation import checkpoint
from safefetch.text.neutralise import neutralise

_PREFORMATTED = "pre, listing, xmp, plaintext, textarea"
_BUILT_FROM_LINES = (
    "div.fragment:has(> div.line)",  # Doxygen
    "div.syntaxhighlighter",
    "table:has(> tbody > tr > td.blob-code)",  # GitHub, gists
    "div.crayon-pre, div.urvanov-syntax-highlighter-pre",
    "div.CodeMirror-code, div.cm-content",
)
_CODE_BLOCKS = ", ".join((_PREFORMATTED, *_BUILT_FROM_LINES))
_KEEPS_WHITE_SPACE = re.compile(r"white-space\s*:\s*(?:pre(?!-line)|break-spaces)", re.IGNORECASE)
_CODE_CLASS = re.compile(r"\b(?:language-|hljs\b|whitespace-pre|block\b)")

_SHORT = 40
_GUTTER = re.compile(
    r"line[-_]?(?:n[or]|num)|gutter|(?:blob|crayon|highlighter)-num|ln-num|select-none|user-select\s*:\s*none"
    r"|(?<![\w-])(?:lnt?|gl)(?![\w-])",
    re.IGNORECASE,
)
_LINE_NUMBERS = re.compile(r"\s*+[0-9][\s0-9]*+[.:|]?\s*+")
_CONTROL = re.compile(r"(?<![a-z])(?:copy|clipboard|toolbar)", re.IGNORECASE)
_LINE = re.compile(r"(?<![\w-])(?:line|(?:code|token|ec|cm)[-_]+line|cl)(?![\w-])")
_CAPTION_WORDS = re.compile(r"copy|copied|code|to clipboard|\W", re.IGNORECASE)
_MAY_NEED_A_WALK = (
    "br, div, p, li, tr, button, svg, [class*=line i], [class*=copy i], [class*=ln], [class*=select],"
    " [style*=select], [aria-hidden], .gl, .gutter, pre > a"
)


def promote_long_code(table: PageTable) -> Edits:
    """Make a block of each `<code>` of several lines that no `<pre>` encloses."""
    edits, promoted_until = Edits(table), 0
    for code in checked(table.in_roots("code")):
        if code >= promoted_until and _stands_as_block(table, code):
            edits.rename(code, "pre")
            promoted_until = table.end[code]
    return edits


def flatten_blocks(table: PageTable) -> Edits:
    edits, languages = Edits(table), Languages(table)
    for block in checked(table.outermost(_CODE_BLOCKS)):
        edits.rename(block, "pre")
        edits.fill(
            block, text_row(_without_blank_ends(neutralise(_code_in(table, block)).replace("\xa0", " ")))
        )
        edits.mark(block, language=languages.of(block))
    return edits


def drop_accessories(table: PageTable) -> Edits:
    """Leave out the gutter, copy button and language label that stand beside a block or its wrappers."""
    edits, done = Edits(table), set(table.roots)
    for block in checked(table.outermost("pre")):
        language = table.marks_of(block).language
        for wrapper in (block, *islice(table.ancestors(block), 3)):
            if (
                wrapper in done
                or wrapper in edits.dropped
                or table.tag[wrapper] in ("section", "article", "li")
            ):
                break
            done.add(wrapper)
            for side in (table.previous_siblings(wrapper), table.next_siblings(wrapper)):
                beside = list(islice((row for row in side if row not in edits.dropped), 4))
                edits.dropped.update(row for row in beside if _is_accessory(table, row, language))
    return edits


def _without_blank_ends(code: str) -> str:
    first, last = len(code) - len(code.lstrip()), len(code.rstrip())
    end = code.find("\n", last)
    return code[code.rfind("\n", 0, first) + 1 : end if end >= 0 else None] if last else ""


def _stands_as_block(table: PageTable, code: int) -> bool:
    if table.end[code] == code + 2 and table.tag[code + 1] == TEXT and "\n" not in table.text[code + 1]:
        return False
    style, classes = table.attr(code, "style") or "", table.attr(code, "class") or ""
    styled = _KEEPS_WHITE_SPACE.search(style) or _CODE_CLASS.search(classes)
    if not (styled and "\n" in table.text_of(code).strip()) and not table.first("br, div", code):
        return False
    # A <code> that holds headings was left open by mistake, and has swallowed the prose after it.
    return not table.closest(code, "pre, td, th, dt, h1, h2, h3, h4, h5, h6") and not table.first(
        "pre, h2, h3", code
    )


def _code_in(table: PageTable, block: int) -> str:
    if not table.first(_MAY_NEED_A_WALK, block):
        return table.text_of(block)
    parts: list[str] = []
    border = False  # A line element has ended, and no line break has been written for it yet.
    # Each line element that is open, and how many parts there were before it.
    lines = [(block, 0)] if _is_line(table, block) else []
    row = block + 1
    while True:
        while lines and row >= table.end[lines[-1][0]]:
            start = lines.pop()[1]
            if parts:
                border = border or len(parts) == start or parts[-1][-1] != "\n"
        if row >= table.end[block]:
            return "".join(parts)
        if table.tag[row] == TEXT:
            if (text := table.text[row]) and not _is_source_layout(table, row, block):
                parts.append(f"\n{text}" if border and text[0] != "\n" else text)
                border = False
        elif _is_furniture(table, row):
            row = table.end[row]
            continue
        else:
            checkpoint()
            is_line = _is_line(table, row)
            if table.tag[row] == "br" or (is_line and (border or (parts and parts[-1][-1] != "\n"))):
                parts.append("\n")
                border = False
            if is_line:
                lines.append((row, len(parts)))
        row += 1


def _is_source_layout(table: PageTable, row: int, block: int) -> bool:
    """Whether a text is white space between the rows or lines of a block, which a browser doesn't draw."""
    text, parent = table.text[row], table.tag[table.parent[row]]
    between_lines = parent in ("table", "tbody", "tr", "ol") or (
        table.tag[block] == "div" and parent in ("div", "td") and "\n" in text
    )
    return between_lines and text.isspace()


def _is_line(table: PageTable, row: int) -> bool:
    tag = table.tag[row]
    if tag == "span":
        return _LINE.search(table.attr(row, "class") or "") is not None
    return tag in BLOCKS and tag not in ("td", "th")


def _is_furniture(table: PageTable, row: int) -> bool:
    tag, parent, after = table.tag[row], table.parent[row], table.end[row]
    if tag in UNWRITTEN or tag in ("button", "svg"):
        return True
    if _CONTROL.search(table.attr(row, "class") or "") and len(text := table.text_of(row)) < _SHORT:
        return not _CAPTION_WORDS.sub("", text)
    if row == parent + 1 and after < table.end[parent]:
        if tag in ("a", "div") and table.tag[after] == "code" and table.tag[parent] == "pre":
            return len(table.text_of(row)) < _SHORT  # It is a "Run" link or a label.
        if (
            tag in ("span", "td")
            and table.tag[after] in ("div", "td")
            and table.text_of(row).strip().isdecimal()
        ):
            return True  # It is a number in a box of its own, before its line.
    return tag != "code" and _is_gutter(table, row)


def _is_gutter(table: PageTable, row: int) -> bool:
    """A gutter must hold only numbers, because classes such as `line-numbers` also mark the code itself."""
    element = table.element[row]
    looks = f"{element.attr('class')} {element.attr('style')}"
    if not _GUTTER.search(looks) and element.attr("aria-hidden") != "true":
        return False
    return not _LINE.search(looks) and _LINE_NUMBERS.fullmatch(table.text_of(row)) is not None


def _is_accessory(table: PageTable, row: int, language: str) -> bool:
    if table.tag[row] not in ("div", "span", "button", "td", "ul", "a", "clipboard-copy"):
        return False
    if table.tag[row] == "td" or _is_gutter(table, row):
        numbers = " ".join(table.text[row : table.end[row]]).split()
        return _counts_up(numbers) and (len(numbers) > 1 or _is_gutter(table, row))
    text = table.text_of(row).strip()
    if not 0 < len(text) < _SHORT or table.first("pre, img, h1, h2, h3, h4", row):
        return False
    rest = _CAPTION_WORDS.sub("", text).lower()
    return any(map(str.isalpha, text)) and rest in ("", _CAPTION_WORDS.sub("", language))


def _counts_up(numbers: list[str]) -> bool:
    return all(number.isdecimal() and len(number) < 9 for number in numbers) and all(
        int(before) + 1 == int(after) for before, after in pairwise(numbers)
    )
