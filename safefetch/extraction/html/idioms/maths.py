"""Turns each formula into one `math` row that holds its TeX.

A rendered formula's source is text that no reader sees, in an annotation or an attribute. It is looked up
in the table of the whole page, and used only if a reader sees the formula and the source says no more than
the formula shows. Other formulas have their TeX in the page's text, or in an image's alt text.
"""

import re
from collections.abc import Iterable

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.idioms.mathml import tex_of
from safefetch.extraction.html.idioms.tex import MAX_TEX, is_sparing, words_of
from safefetch.extraction.html.table import Marks, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.neutralise import neutralise

_TEX_PER_GLYPH = 20

_RENDERED = ".katex, mjx-container, .mwe-math-element, math"
_GLYPHS = "img, mjx-c, use, path"
_IMAGES = "img.math, img.latex, img.tex, img.formulaInl, img.formulaDsp, .math > img, .math > p > img"
_SOURCES = ".math, .arithmatex, .math-container, .math-tex, .formulaDsp, math-renderer"
_DELIMITED = re.compile(
    r"\\\((?P<inline>(?:(?!\\[()]).)++)\\\)"
    r"|(?<!\\)\\\[(?P<display>(?:(?!\\[\[\]])(?:\\\\|.))++)\\\]"
    r"|\$\$(?P<dollars>[^$]++)\$\$"
    r"|\$(?=[^$]*?[\\^_])(?P<dollar>[^\s$][^$]*+)(?<!\s)\$(?![0-9])",
    re.DOTALL,
)
_COMMENT = re.compile(r"(?<!\\)%.*")
_STYLE_WRAPPER = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)


def restore_formulas(seen: PageTable, page: PageTable) -> PageTable:
    """`seen`, with each rendered formula as its TeX. `page` is the whole page that `seen` was cut from."""
    edits = Edits(seen)
    for row in checked(seen.outermost(_RENDERED)):
        in_page = int(seen.origins[row])
        source = _source_of(page, in_page)
        if _agrees(source, seen, row):
            _become_formula(edits, row, source, _is_display(page, in_page))
        elif math := _math_in(seen, row):
            _become_formula(edits, row, tex_of(seen, math), _is_display(page, in_page))
    return edits.apply()


def read_images(table: PageTable) -> Edits:
    edits = Edits(table)
    for image in checked(table.in_roots(_IMAGES)):
        alt = table.attr(image, "alt") or ""
        if is_sparing(alt):
            wrapper = table.closest(image, "div.math, .formulaDsp")
            _become_formula(edits, image, _undelimited(alt)[0], display=wrapper is not None)
    return edits


def read_marked_sources(table: PageTable) -> Edits:
    """Find the formulas in the elements whose class says that they hold TeX."""
    edits = Edits(table)
    for row in checked(table.outermost(_SOURCES)):
        if table.tag[row] not in ("pre", "math") and not table.first("math, pre", row):
            text = table.text_of(row).strip()
            if text.startswith("\\begin{") and text.endswith("}"):
                _become_formula(edits, row, text, display=True)
            else:
                _split_texts(edits, range(row, table.end[row]))
    return edits


def read_all_text(table: PageTable) -> Edits:
    """Find the formulas in any text, as a typesetting script would."""
    edits = Edits(table)
    _split_texts(edits, checked(row for root in table.roots for row in range(root, table.end[root])))
    return edits


def fold_to_one_line(table: PageTable) -> Edits:
    edits = Edits(table)
    for math in checked(table.outermost("math")):
        edits.fill(math, text_row(" ".join(neutralise(table.text_of(math)).split())))
    return edits


def _math_in(table: PageTable, row: int) -> int | None:
    return row if table.tag[row] == "math" else table.first("math", row)


def _source_of(page: PageTable, row: int) -> str:
    if annotation := page.first("annotation[encoding*='tex' i]:not([encoding^='text' i])", row):
        return page.text_of(annotation)
    if math := _math_in(page, row):
        return page.attr(math, "alttext") or (tex_of(page, math) if math != row else "")
    image = page.first("img[alt]", row)
    return (page.attr(image, "alt") or "") if image else ""


def _is_display(page: PageTable, row: int) -> bool:
    return page.matches(row, "[display=block i], [display=true], .katex-display > *") or bool(
        page.first("math[display=block i], .mwe-math-fallback-image-display", row)
    )


def _agrees(source: str, seen: PageTable, row: int) -> bool:
    """Whether the source could be that of what the reader is shown."""
    if not source.strip() or len(source) > MAX_TEX:
        return False
    if shown := "".join(seen.text_of(row).split()):
        is_short = len(source) <= _TEX_PER_GLYPH * (len(shown) + 3)
        return is_short and all(word in shown for word in words_of(source))
    return seen.first(_GLYPHS, row) is not None and is_sparing(source)


def _undelimited(text: str) -> tuple[str, bool]:
    if found := _DELIMITED.fullmatch(text.strip()):
        return found[found.lastgroup or 0], found.lastgroup in ("display", "dollars")
    return text.strip("$ "), False


def _split_texts(edits: Edits, rows: Iterable[int]) -> None:
    table = edits.table
    for row in rows:
        text = table.text[row]
        if ("\\" not in text and "$" not in text) or table.closest(row, "pre, code, math"):
            continue
        parts: list[NewRow] = []
        end = 0
        for found in checked(_DELIMITED.finditer(text)):
            tex, display = _undelimited(found[0])
            math = NewRow("math", holds=1, marks=Marks(display=display))
            parts += (text_row(text[end : found.start()]), math, text_row(_bare(tex)))
            end = found.end()
        if parts:
            edits.substitute(row, *parts, text_row(text[end:]))


def _become_formula(edits: Edits, row: int, tex: str, display: bool) -> None:
    edits.rename(row, "math")
    edits.mark(row, display=display)
    edits.fill(row, text_row(_bare(tex)))


def _bare(tex: str) -> str:
    if wrapped := _STYLE_WRAPPER.fullmatch(tex.strip()):
        tex = wrapped[1]
    # Once the lines are joined, a comment would swallow all the lines after it.
    return _COMMENT.sub("", tex) if "\n" in tex else tex
