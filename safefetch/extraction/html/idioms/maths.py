"""Turns each formula into one `math` row that holds its TeX.

A rendered formula's source is text that no reader sees, in an annotation or an attribute. It is looked up
in the table of the whole page, and used only if a reader sees the formula and the source says no more than
the formula shows. Other formulas have their TeX in the page's text, or in an image's alt text.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from safefetch.extraction.html.edits import Edits, NewRow, text_row
from safefetch.extraction.html.idioms.formula_images import looks_like_tex, tex_in_address
from safefetch.extraction.html.idioms.katex import katex_tex
from safefetch.extraction.html.idioms.mathjax import mathjax_tex
from safefetch.extraction.html.idioms.mathml import UnreadableFormula, tex_of
from safefetch.extraction.html.idioms.tex import MAX_TEX, has_loose_words, is_sparing, words_of
from safefetch.extraction.html.table import Marks, PageTable
from safefetch.extraction.loops import checked
from safefetch.text.neutralise import neutralise

_TEX_PER_GLYPH = 20
_WRAPPING_ROWS = 8
_UNREADABLE = "[formula]"

_MATHJAX_2 = ".MathJax[id^=MathJax-Element], .mjx-chtml[id^=MathJax-Element], .MathJax_SVG"
_RENDERED = f".katex, mjx-container, .mwe-math-element, math, {_MATHJAX_2}"
_SOURCE_ATTRIBUTES = ("data-math", "data-tex", "data-latex", "data-formula", "data-expr", "data-equation")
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
        elif tex := _read_back(seen, row):
            _become_formula(edits, row, tex, _is_display(page, in_page))
        elif seen.text_of(row).strip() or seen.first(_GLYPHS, row):
            edits.fill(row, text_row(_UNREADABLE))
    return edits.apply()


def read_images(table: PageTable) -> Edits:
    edits = Edits(table)
    marked = set(table.select(_IMAGES))
    for image in checked(table.in_roots("img")):
        element = table.element[image]
        alt, is_marked = element.attr("alt") or "", image in marked
        tex = (alt if is_marked or looks_like_tex(alt) else "") or tex_in_address(element)
        if is_sparing(tex) and ((is_marked and alt) or not has_loose_words(tex)):
            tex, display = _undelimited(tex)
            display = (
                display or tex.startswith("\\begin") or bool(table.closest(image, "div.math, .formulaDsp"))
            )
            _become_formula(edits, image, tex, display)
        elif (is_marked or tex) and not alt:
            edits.substitute(image, text_row(_UNREADABLE))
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
    if image:
        return page.attr(image, "alt") or ""
    # A wrapper's source is that of this formula only if the wrapper holds nothing else.
    size = len(page.text_of(row).strip())
    for holder in (page.first("mjx-math", row) or row, row, *islice(page.ancestors(row), 2)):
        source = next(filter(None, map(page.element[holder].attr, _SOURCE_ATTRIBUTES)), "")
        if source and page.end[holder] - holder < page.end[row] - row + _WRAPPING_ROWS:
            return _undelimited(source)[0] if len(page.text_of(holder).strip()) == size else ""
    return ""


def _read_back(seen: PageTable, row: int) -> str:
    """The TeX of a formula, from its drawing alone. Empty if that cannot be read."""
    with suppress(UnreadableFormula):
        if seen.tag[row] == "mjx-container":
            tex = mathjax_tex(seen, row)
            # Characters that are given as code points need not be the ones drawn.
            return tex if _agrees(tex, seen, row) else ""
        if seen.matches(row, ".katex"):
            return katex_tex(seen, row)
    return ""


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
        shown += unicodedata.normalize("NFKC", shown[:MAX_TEX])  # A drawing has italic letters of its own.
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
