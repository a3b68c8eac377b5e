"""Whether a conditional format applies to a cell, where comparing the cell with a constant can tell."""

import re
from xml.etree.ElementTree import Element

from safefetch.extraction.formats.office.excel.cells import Value, text_of_value
from safefetch.extraction.formats.office.numbers.comparisons import compares

_OPERATORS = {
    "lessThan": "<",
    "lessThanOrEqual": "<=",
    "greaterThan": ">",
    "greaterThanOrEqual": ">=",
    "equal": "=",
    "notEqual": "<>",
}
_LONGEST_TEXT = 1000
_ALWAYS = re.compile(r"TRUE(?:\(\))?|[1-9][0-9]*|([0-9]{1,9})=\1|LEN\(TRIM\([$A-Z0-9]+\)\)>0")
_NEVER = re.compile(r"FALSE(?:\(\))?|0")


def applies(rule: Element, value: Value) -> bool | None:
    """None if only working out a formula would tell."""
    # Only the ends of a long text are compared, because many rules can apply to many cells that share it.
    text = text_of_value(value)
    text = (text[:_LONGEST_TEXT] + text[max(len(text) - _LONGEST_TEXT, _LONGEST_TEXT) :]).casefold()
    wanted = rule.get("text", "")[:_LONGEST_TEXT].casefold()
    formula, *others = [(each.text or "")[:_LONGEST_TEXT].strip() for each in rule[:2]] or [""]
    compared, operator = value if isinstance(value, float) else text, rule.get("operator", "")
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
        case "cellIs" if operator in _OPERATORS:
            return compares(compared, _OPERATORS[operator], formula)
        case "cellIs" if others:
            tests = {compares(compared, ">=", formula), compares(compared, "<=", others[0])}
            return None if None in tests else (tests == {True}) == (operator == "between")
    return None
