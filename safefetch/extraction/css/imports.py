"""The `@import` rules of a stylesheet, read from its raw text.

They count only at the start of a sheet (CSS Cascade 5, section 2), so they can be found without compiling
it. That lets a reader ask for every sheet that a page needs before it spends any time on one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from safefetch.extraction.css.conditions import media_matches, supports
from safefetch.extraction.css.syntax import SPACE, closing, fold, normalise
from safefetch.text.cancellation import checkpoint

_COMMENT = r"/\*.*?(?:\*/|\Z)"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
_BARE_URL = r"""(?:[^)"'\\]++|\\.)*+"""
_STATEMENT = re.compile(
    rf"""(?:[ \t\r\n\f]++|{_COMMENT}|<!--|-->)*+@([-\w]++)
    ((?:{_COMMENT}|{_STRING}|url\({_BARE_URL}\)?|[^;{{}}"'])*+)(?:;|\Z)""",
    re.I | re.S | re.X,
)
_TARGET = re.compile(
    rf"(?:\s++|{_COMMENT})*+(?:({_STRING})|url\(\s*+(?:({_STRING})\s*+|({_BARE_URL}))\))(.*)", re.I | re.S
)
_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|\n|(.))", re.I | re.S)
_LAYER = re.compile(r"layer(?:\(([^()]+)\)|(?![-\w(]))", re.I)
_XHTML = "http://www.w3.org/1999/xhtml"


class Import(NamedTuple):
    reference: str
    layer: str | None
    """The layer that the sheet is put in. An anonymous layer has an empty name."""


def opening_rules(css: str) -> Iterator[Import | str | None]:
    """Each import that is in force on a desktop screen, and the text of each `@layer` rule before them.

    The last is None if the sheet's default namespace is not HTML's.
    """
    position, layers, has_imports, is_past_imports = 0, "", False, False
    while statement := _STATEMENT.match(css, position):
        checkpoint()
        position, name = statement.end(), statement[1].lower()
        if name == "namespace":
            is_past_imports = True
            if _TARGET.match(statement[2]) and _XHTML not in statement[2]:
                yield None
        elif name == "layer" and (has_imports or is_past_imports):
            return
        elif name == "layer":
            layers += f"@layer{statement[2]};"
        elif name == "import" and not is_past_imports and (target := _TARGET.match(statement[2])):
            if layers and not has_imports:
                yield layers
            has_imports = True
            written = (target[1] or target[2] or "")[1:-1] or target[3] or ""
            if imported := _if_in_force(_ESCAPE.sub(_unescaped, written), fold(normalise(target[4]))):
                yield imported


def _if_in_force(reference: str, conditions: str) -> Import | None:
    layer = None
    if named := _LAYER.match(conditions):
        layer, conditions = fold(named[1] or ""), conditions[named.end() :].lstrip(SPACE)
    if conditions[:9].lower() == "supports(":
        end = closing(conditions, 9)
        if not supports(f"({conditions[9:end]})"):
            return None
        conditions = conditions[end + 1 :]
    return Import(reference, layer) if media_matches(conditions) else None


def _unescaped(escape: re.Match[str]) -> str:
    code = int(escape[1] or "0", 16)
    return chr(code) if 0 < code < 0xD800 else "\ufffd" if escape[1] else escape[2] or ""
