"""What to write between inline elements that a browser sets apart by position alone."""

import re

from turbohtml import Element

_NOT_AN_EXPONENT = re.compile(r"[^\W\d_]{2,}|[eoaºª]|\W*|[\[(].*", re.DOTALL)  # 1st, 2e, ®, [3]
_ONE_TERM = re.compile(r"[-+−]?\w+")


def starts_new_word(before: str, element: Element) -> bool:
    """Whether an element that touches the one before it is set apart by CSS, as in `Price` `Free`."""
    if len(before) < 2 or not (before[-1].isalnum() or before[-1] in ".:)") or element.tag in ("sub", "sup"):
        return False
    first = element.text[:1]
    if first.isupper() and not before[-1].isupper():
        return True
    if element.tag == "a" and isinstance(left := element.previous_sibling, Element) and left.tag == "a":
        return first.isalnum()
    styled = element.tag == "a" or bool(element.attr("class"))
    return styled and before[-1].isalnum() and (first.isupper() or first.isdigit())


def script_signs(base: str, script: Element) -> tuple[str, str]:
    """What goes before and after a `<sup>` or `<sub>`. 10² must not read as 102, but H₂O may read as H2O."""
    if not (base.isalnum() or base == ")") or script.select_one("a"):
        return "", ""
    text = script.text.strip()
    if script.tag == "sup":
        sign = "" if _NOT_AN_EXPONENT.fullmatch(text) else "^"
    else:
        sign = "_" if text and (base.isdigit() or not text.isdigit()) else ""
    return (sign, "") if not sign or _ONE_TERM.fullmatch(text) else (f"{sign}(", ")")
