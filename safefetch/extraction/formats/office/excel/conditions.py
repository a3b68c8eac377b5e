"""Whether a conditional format applies to a cell, where comparing the cell with a constant can tell."""

import re
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.cells import Value
from safefetch.extraction.formats.office.excel.number_formats import COMPARISONS, parsed

_OPERATORS = {
    "lessThan": "<",
    "lessThanOrEqual": "<=",
    "greaterThan": ">",
    "greaterThanOrEqual": ">=",
    "equal": "=",
    "notEqual": "<>",
}
_ALWAYS = re.compile(r"TRUE(?:\(\))?|[1-9][0-9]*|([0-9]{1,9})=\1|LEN\(TRIM\([$A-Z0-9]+\)\)>0")
_NEVER = re.compile(r"FALSE(?:\(\))?|0")


def applies(rule: Element, value: Value) -> bool | None:
    """None if only working out a formula would tell."""
    text = ("".join([piece for piece, _ in value]) if isinstance(value, tuple) else str(value)).casefold()
    formula, wanted = (rule.findtext("x-formula") or "")[:300].strip(), rule.get("text", "").casefold()
    match rule.get("type"):
        case "notContainsBlanks" | "notContainsErrors":
            return True
        case "containsBlanks" | "containsErrors":
            return False
        case "containsText" | "notContainsText":
            return (wanted in text) == (rule.get("type") == "containsText")
        case "beginsWith":
            return text.startswith(wanted)
        case "endsWith":
            return text.endswith(wanted)
        case "expression" if _ALWAYS.fullmatch(formula.upper().replace(" ", "")):
            return True
        case "expression" if _NEVER.fullmatch(formula.upper()):
            return False
        case "cellIs" if sign := _OPERATORS.get(rule.get("operator", "")):
            return compares(value if isinstance(value, float) else text, sign, formula)
    return None


def compares(value: float | str, sign: str, formula: str) -> bool | None:
    is_quoted = formula.count('"') == 2 and formula[0] == formula[-1] == '"'
    bound = formula[1:-1].casefold() if is_quoted else parsed(formula)
    if bound is None:
        return None
    # Any text is greater than any number.
    left, right = ((1, 0.0, each) if isinstance(each, str) else (0, each, "") for each in (value, bound))
    return COMPARISONS[sign]((left > right) - (left < right), 0)
