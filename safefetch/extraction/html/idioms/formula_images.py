"""Finds the TeX of a formula that is shown as an image, in its alt text or in the address that draws it."""

import re
from urllib.parse import unquote, unquote_plus

from turbohtml import Element

from safefetch.extraction.html.idioms.tex import MAX_TEX

_COMMAND = re.compile(
    r"\\(?:[A-Za-z]{2,}\s*[{_^(]|(?:alpha|beta|gamma|delta|theta|lambda|mu|pi|sigma|omega|cdot|times|leq?|geq?"
    r"|neq|approx|infty|in|to|sum|int|log|sin|cos)(?![A-Za-z\\.]))|[_^]\{"
)
_DRAWS_TEX = re.compile(r"(?<![a-z])(?:(?:la|mime|math)?tex|math|equation|formula)(?![a-z])", re.IGNORECASE)
_NAMES_TEX = re.compile(r"(?<![a-z])(?:la|mime|math)?tex(?![a-z])", re.IGNORECASE)
_TEX_PARAMETER = re.compile(r"(?:\A|&)(?:latex|tex|math|formula|eq|chl)=([^&]*)")
_ANY_PARAMETER = re.compile(r"\A\w+=[\w.,%-]*(?:&|\Z)")
_DRAWING_OPTIONS = re.compile(r"\\(?:dpi|bg|fg)(?:\{\w*\}|_\w+)|\\(?:inline|small|large|LARGE|huge)\b")


def looks_like_tex(alt: str) -> bool:
    return ("\\" in alt or "{" in alt) and _COMMAND.search(alt) is not None


def tex_in_address(image: Element) -> str:
    """The query of an address such as `latex.example/png?x^2` or `example/equation?tex=x^2`."""
    path, _, query = (image.attr("src") or "").partition("?")
    if not query or len(query) > 3 * MAX_TEX or not (_DRAWS_TEX.search(path) or "cht=tx" in query):
        return ""
    if named := _TEX_PARAMETER.search(query):
        tex = unquote_plus(named[1])
    else:
        tex = unquote(query.replace("&space;", " ").replace("&plus;", "+"))
        # Photographs lie in folders named "math" or "formula-1" too.
        is_plain_tex = _NAMES_TEX.search(path) and re.search("[=^+]", tex) and not _ANY_PARAMETER.search(tex)
        if not (looks_like_tex(tex) or is_plain_tex):
            return ""
    return _DRAWING_OPTIONS.sub("", tex)
