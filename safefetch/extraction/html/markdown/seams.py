"""What to write between inline elements that a browser sets apart by position alone."""

import re

from safefetch.extraction.html.table import PageTable

_NOT_AN_EXPONENT = re.compile(r"[^\W\d_]{2,}|[eoaºª]|\W*|[\[(].*", re.DOTALL)  # 1st, 2e, ®, [3]
_ONE_TERM = re.compile(r"[-+−]?\w+")


def starts_new_word(before: str, table: PageTable, row: int) -> bool:
    """Whether an element that touches the one before it is set apart by CSS, as in `Price` `Free`."""
    tag = table.tag[row]
    if len(before) < 2 or not (before[-1].isalnum() or before[-1] in ".:)") or tag in ("sub", "sup"):
        return False
    first = table.text_of(row)[:1]
    if first.isupper() and not before[-1].isupper():
        return True
    if tag == "a" and (left := next(table.previous_siblings(row), None)) and table.tag[left] == "a":
        return first.isalnum()
    styled = tag == "a" or bool(table.attr(row, "class"))
    return styled and before[-1].isalnum() and (first.isupper() or first.isdigit())


def script_signs(base: str, table: PageTable, script: int) -> tuple[str, str]:
    """What goes before and after a `<sup>` or `<sub>`. 10² must not read as 102, but H₂O may read as H2O."""
    if not (base.isalnum() or base == ")") or table.first("a", script):
        return "", ""
    text = table.text_of(script).strip()
    if table.tag[script] == "sup":
        sign = "" if _NOT_AN_EXPONENT.fullmatch(text) else "^"
    else:
        sign = "_" if text and (base.isdigit() or not text.isdigit()) else ""
    return (sign, "") if not sign or _ONE_TERM.fullmatch(text) else (f"{sign}(", ")")
