"""Compares a cell with a constant, as a spreadsheet does."""

from safefetch.extraction.formats.office.numbers.formats import COMPARISONS, parsed


def compares(value: float | str, sign: str, formula: str) -> bool | None:
    """None if the formula is no constant. A text is given in lower case."""
    is_quoted = formula.count('"') == 2 and formula[0] == formula[-1] == '"'
    bound = formula[1:-1].casefold() if is_quoted else parsed(formula)
    if bound is None:
        return None
    # Any text is greater than any number.
    left, right = ((1, 0.0, each) if isinstance(each, str) else (0, each, "") for each in (value, bound))
    return COMPARISONS[sign]((left > right) - (left < right), 0)
