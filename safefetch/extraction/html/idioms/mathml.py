"""Presentation MathML as TeX, for formulas that come without a source that we can trust."""

import re

from safefetch.extraction.html.table import OTHER, TEXT, PageTable
from safefetch.text.cancellation import checkpoint

MAX_DEPTH = 32
"""Bounds the recursion. Anything deeper is written as its characters."""

_TEMPLATES = {
    "mfrac": r"\frac{0}{1}",
    "mroot": r"\sqrt[{1}]{0}",
    "msub": "{base}_{1}",
    "msup": "{base}^{1}",
    "msubsup": "{base}_{1}^{2}",
    "munder": "{base}_{1}",
    "munderover": "{base}_{1}^{2}",
    "mover": r"\overset{1}{0}",
}
ACCENTS = {
    "^": "hat",
    "ˆ": "hat",
    "¯": "bar",
    "ˉ": "bar",
    "‾": "bar",
    "→": "vec",
    "⃗": "vec",
    "~": "tilde",
    "˙": "dot",
}
_NO_BAR = re.compile(r"0(?:\.0*)?[a-z]*")
_UNSEEN = frozenset(("annotation", "annotation-xml", "mphantom"))
_ESCAPES = str.maketrans({"\\": r"\backslash ", **{sign: "\\" + sign for sign in "{}%#&$_"}})


class UnreadableFormula(Exception):
    """A drawing has a layout that we don't know, so its characters in order would say something else."""


def tex_of(table: PageTable, row: int, depth: int = 0) -> str:
    tag = table.tag[row]
    if tag in _UNSEEN:
        return ""
    checkpoint()
    if tag == "mspace":
        return r"\," if table.attr(row, "width") else ""
    children = table.child_elements(row)
    if not children or depth > MAX_DEPTH:
        return token(tag, table.text_of(row))
    if tag in ("semantics", "maction"):
        return tex_of(table, children[0], depth + 1)
    parts = [
        token("mo", table.text[child]) if table.tag[child] == TEXT else tex_of(table, child, depth + 1)
        for child in table.children(row)
        if table.tag[child] != OTHER and not table.text[child].isspace()
    ]
    if tag == "mfrac" and len(parts) == 2 and _NO_BAR.fullmatch(table.attr(row, "linethickness") or ""):
        return f"{{{parts[0]} \\atop {parts[1]}}}"
    if tag == "mfenced":
        opening, closing = table.attr(row, "open"), table.attr(row, "close")
        between = _sign(table.attr(row, "separators"), ",") + " "
        return _sign(opening, "(") + between.join(parts) + _sign(closing, ")")
    if tag == "menclose" and "strike" in (table.attr(row, "notation") or ""):
        return f"\\cancel{{{''.join(parts)}}}"
    if tag == "mmultiscripts" and len(parts) == len(children):
        tags = [table.tag[child] for child in children]
        split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
        return f"{_scripts(parts[split + 1 :], '{}')}{{{parts[0]}}}{_scripts(parts[1:split], '')}"
    return composed(tag, parts)


def _sign(given: str | None, default: str) -> str:
    return default if given is None else escaped(given.strip()[:1])


def _scripts(parts: list[str], base: str) -> str:
    """`parts` are a lower index and an upper one in turn."""
    scripts = "".join(f"{'_^'[place % 2]}{{{part}}}" for place, part in enumerate(parts) if part)
    return scripts and base + scripts


def composed(tag: str, parts: list[str]) -> str:
    """The TeX of a MathML element, from that of its children."""
    if tag == "mover" and len(parts) == 2 and parts[1] in ACCENTS:
        return f"\\{ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag in _TEMPLATES and len(parts) == (3 if "{2}" in _TEMPLATES[tag] else 2):
        groups = [f"{{{part}}}" for part in parts]
        return _TEMPLATES[tag].format(*groups, base=parts[0] if len(parts[0]) == 1 else groups[0])
    if tag == "msqrt":
        return f"\\sqrt{{{''.join(parts)}}}"
    if tag == "mtable":
        return "\\begin{matrix}" + r" \\ ".join(parts) + "\\end{matrix}"
    return (" & " if tag in ("mtr", "mlabeledtr") else "").join(parts)


def escaped(text: str) -> str:
    return text.translate(_ESCAPES)


def token(tag: str, text: str) -> str:
    if tag == "mtext" and text.strip():
        return f"\\text{{{escaped(text)}}}"
    text = escaped(text.strip())
    return f"\\operatorname{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text
