"""Reads a formula back from the boxes that KaTeX draws, for a page that keeps neither its TeX nor MathML.

KaTeX lists the parts of a stack from the bottom up, so the text of a half, read in order, is "21".
"""

import re

from safefetch.extraction.html.idioms.mathml import ACCENTS, MAX_DEPTH, UnreadableFormula, escaped
from safefetch.extraction.html.table import TEXT, PageTable
from safefetch.text.cancellation import checkpoint

_NEGATION = "\ue020"  # KaTeX's fonts draw a slash for it.
_STACKS = frozenset(("mfrac", "msupsub", "sqrt", "op-limits", "accent", "overline", "underline", "mtable"))
_FONTS = ("mathbb", "mathbf", "mathcal", "mathfrak", "mathscr")
_PREFIX = re.compile(r"(?<!\S)katex-")  # Later versions put it before some classes.


def katex_tex(table: PageTable, row: int, depth: int = 0) -> str:
    if table.tag[row] == TEXT:
        return escaped(table.text[row].replace("\u200b", "")).replace(_NEGATION, r"\not ")
    checkpoint()
    classes = _classes(table, row)
    if depth > 4 * MAX_DEPTH or table.tag[row] == "svg" or "vlist" in classes:
        raise UnreadableFormula
    if kinds := _STACKS.intersection(classes):
        return _stacked(table, row, min(kinds), depth + 1)
    tex = "".join([katex_tex(table, child, depth + 1) for child in table.children(row)])
    if "text" in classes and not table.first(".vlist", row):
        return f"\\text{{{escaped(table.text_of(row))}}}"
    if "mop" in classes and len(tex) > 1 and tex.isalpha():
        return f"\\operatorname{{{tex}}}"
    return next((f"\\{font}{{{tex}}}" for font in _FONTS if font in classes), tex)


def _stacked(table: PageTable, row: int, kind: str, depth: int) -> str:
    def read(layer: int) -> str:
        return katex_tex(table, layer, depth)

    if kind == "mtable":
        columns = [
            _layers(table, column) for column in table.child_elements(row) if table.first(".vlist", column)
        ]
        if len(set(map(len, columns))) != 1:
            raise UnreadableFormula
        lines = (" & ".join(map(read, cells)) for cells in zip(*columns, strict=True))
        return "\\begin{matrix}" + r" \\ ".join(lines) + "\\end{matrix}"
    if kind == "sqrt" and len(parts := table.child_elements(row)) in (1, 2):
        index = f"[{read(_layers(table, parts[0])[0])}]" if len(parts) == 2 else ""
        return f"\\sqrt{index}{{{read(_layers(table, parts[-1])[0])}}}"
    layers = _layers(table, row)
    # A stack that reaches below the line has a second row, which holds that room open.
    reaches_below = "vlist-t2" in _classes(table, table.parent[table.parent[table.parent[layers[0]]]])
    if kind == "accent" and table.first(".overlay, .katex-overlay", layers[-1]):
        return (
            f"\\vec{{{read(layers[0])}}}"  # It is the only accent that is drawn over a letter as a picture.
        )
    match kind, list(map(read, layers)):
        case "mfrac", [below, "", above]:
            return f"\\frac{{{above}}}{{{below}}}"
        case "mfrac", [below, above]:
            return f"{{{above} \\atop {below}}}"
        case "msupsub", [below, above]:
            return f"_{{{below}}}^{{{above}}}"
        case "msupsub", [index]:
            return f"{'_' if reaches_below else '^'}{{{index}}}"
        case "op-limits", [below, base, above]:
            return f"{base}_{{{below}}}^{{{above}}}"
        case "op-limits", [below, above]:
            is_lower_limit = any("sizing" in _classes(table, part) for part in table.children(layers[0]))
            return f"{above}_{{{below}}}" if is_lower_limit else f"\\overset{{{above}}}{{{below}}}"
        case "accent", [base, accent] if accent in ACCENTS:
            return f"\\{ACCENTS[accent]}{{{base}}}"
        case ("overline", [base, ""]) | ("underline", ["", base]):
            return f"\\{kind}{{{base}}}"
    raise UnreadableFormula


def _layers(table: PageTable, row: int) -> list[int]:
    stack = table.first(".vlist", row)
    if not stack or not (layers := table.child_elements(stack)):
        raise UnreadableFormula
    return layers


def _classes(table: PageTable, row: int) -> list[str]:
    return _PREFIX.sub("", table.attr(row, "class") or "").split()
