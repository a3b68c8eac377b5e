"""Recovers the code, and its language, from a block as a highlighter marks it up.

Highlighters wrap each line in an element, add a gutter of line numbers, and put a copy button and a label
beside the block. The lines are joined again, and the rest is left out.
"""

import re
from itertools import islice

import numpy as np

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.elements import BLOCKS
from safefetch.extraction.html.idioms.code_labels import has_text_beside, header_of, is_label_beside
from safefetch.extraction.html.idioms.code_lines import code_in
from safefetch.extraction.html.idioms.gutters import is_gutter_of
from safefetch.extraction.html.idioms.languages import Languages, names_a_language
from safefetch.extraction.html.idioms.roles import with_role
from safefetch.extraction.html.table import PageTable
from safefetch.extraction.loops import checked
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
_LAID_OUT_AS_BLOCK = re.compile(r"\bwhitespace-pre|(?<!inline-)\bblock\b")
_HIGHLIGHTED = re.compile(r"\b(?:language-|hljs\b)")
_NAMED_AS_CODE = re.compile(
    r"(?<!\S)(?:(?:source-?)?code(?:[-_]*(?:block|box|snippet|sample|example|listing))?|codehilite|hljs"
    r"|(?:program-?)listing)(?!\S)",
    re.IGNORECASE,
)
# Line breaks beside a <br>, or around a label and a button, only lay out the page's source.
_NOT_IN_A_BOX = BLOCKS | {"img", "br", "button", "code", "input"}
_BREAKS = frozenset(("br", "div"))
_NEAR = 8
_TOOLTIPS = (
    ".fragment > .ttc",  # Doxygen
    ".twoslash-popup-container",
    *(f"{code} .tooltip{part}" for code in ("pre", "code") for part in ("text", "-text", "-content")),
)


def drop_tooltips(table: PageTable) -> Edits:
    """What appears when the pointer rests on a name is not part of the code."""
    edits = Edits(table)
    edits.dropped.update(table.in_roots(", ".join(_TOOLTIPS)))
    if table.select("pre, code"):
        edits.dropped.update(tip for tip in with_role(table, "tooltip") if table.closest(tip, "pre, code"))
    return edits


def promote_long_code(table: PageTable) -> Edits:
    """Make a block of each `<code>` of several lines that no `<pre>` encloses, and of a box of code."""
    edits, promoted_until = Edits(table), 0
    for code in checked(table.in_roots("code")):
        if code >= promoted_until and _stands_as_block(table, code):
            edits.rename(code, "pre")
            promoted_until = table.end[code]
    for box in checked(_boxes_of_lines(table)):
        if _is_box_of_code(table, box):
            edits.rename(box, "pre")
    return edits


def drop_gaps(table: PageTable) -> Edits:
    """An invisible element has left a space, which in code is wanted only between two words."""
    edits = Edits(table)
    added = np.flatnonzero(table.origins < 0).tolist() if table.select("pre") else []
    for row in checked(added):
        if table.text[row] == " " and (block := table.closest(row, "pre")):
            before = "".join(table.text[max(block, row - _NEAR) : row])
            after = "".join(table.text[row + 1 : min(table.end[block], row + _NEAR)])
            if not (before[-1:].strip() and after[:1].strip()):
                edits.dropped.add(row)
    return edits


def flatten_blocks(table: PageTable) -> Edits:
    edits, languages = Edits(table), Languages(table)
    for block in checked(table.outermost(_CODE_BLOCKS)):
        header = header_of(table, block, languages.of(block))
        code = neutralise(code_in(table, block, header.rows)).replace("\xa0", " ")
        edits.rename(block, "pre")
        edits.fill(block, text_row(_without_blank_ends(code)))
        edits.mark(block, language=header.language)
        if header.title:
            edits.wrap(block, block, NewRow("div"), NewRow("p", holds=1), text_row(header.title))
    return edits


def drop_accessories(table: PageTable) -> Edits:
    """Leave out the gutter, copy button and language label that stand beside a block or its wrappers."""
    edits, done = Edits(table), set(table.roots)
    for block in checked(table.outermost("pre")):
        language, lines = table.marks_of(block).language, table.text_of(block).count("\n") + 1
        for wrapper in (block, *islice(table.ancestors(block), 3)):
            if (
                wrapper in done
                or wrapper in edits.dropped
                or table.tag[wrapper] in ("section", "article", "li")
            ):
                break
            done.add(wrapper)
            for side in (table.previous_siblings(wrapper), table.next_siblings(wrapper)):
                for row in list(islice((row for row in side if row not in edits.dropped), 4)):
                    if table.tag[row] in ("div", "span", "button", "td", "ul", "a", "clipboard-copy") and (
                        is_gutter_of(table, row, lines, precedes=row < block)
                        or is_label_beside(table, row, language)
                    ):
                        edits.dropped.add(row)
    return edits


def _without_blank_ends(code: str) -> str:
    first, last = len(code) - len(code.lstrip()), len(code.rstrip())
    end = code.find("\n", last)
    return code[code.rfind("\n", 0, first) + 1 : end if end >= 0 else None] if last else ""


def _stands_as_block(table: PageTable, code: int) -> bool:
    is_small = table.end[code] - code < _NEAR
    if is_small and "\n" not in table.text_of(code) and _BREAKS.isdisjoint(table.tag[code : table.end[code]]):
        return False
    style, classes = table.attr(code, "style") or "", table.attr(code, "class") or ""
    named = _HIGHLIGHTED.search(classes) or _NAMED_AS_CODE.search(
        table.attr(table.parent[code], "class") or ""
    )
    # Generators give inline code a language too, and its source may be wrapped like the sentence around it.
    styled = (
        _KEEPS_WHITE_SPACE.search(style)
        or _LAID_OUT_AS_BLOCK.search(f"{classes} {style}")
        or (named and not has_text_beside(table, code))
    )
    if not (styled and "\n" in table.text_of(code).strip()) and not table.first("br, div", code):
        return False
    # A <code> that holds headings was left open by mistake, and has swallowed the prose after it.
    return not table.closest(code, "pre, td, th, dt, h1, h2, h3, h4, h5, h6") and not table.first(
        "pre, h2, h3", code
    )


def _boxes_of_lines(table: PageTable) -> list[int]:
    """The `<div>`s that hold nothing but text of several lines."""
    others = np.append(np.flatnonzero(table.has_tag(_NOT_IN_A_BOX)), len(table))
    rows, ends = others[:-1], table.ends[others[:-1]]
    boxes = rows[(ends <= others[1:]) & (ends > rows + 1) & table.has_tag(frozenset({"div"}))[rows]].tolist()
    text, end = table.text, table.end
    return [box for box in boxes if "\n" in "".join(text[box : end[box]]).strip()]


def _is_box_of_code(table: PageTable, box: int) -> bool:
    style, classes = table.attr(box, "style") or "", table.attr(box, "class") or ""
    is_code = "mono" in style + classes and (_KEEPS_WHITE_SPACE.search(style) or "whitespace-pre" in classes)
    is_code = is_code or _NAMED_AS_CODE.search(classes) or names_a_language(table.element[box])
    return bool(is_code) and not table.closest(box, "pre, code")
