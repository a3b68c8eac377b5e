"""Writes raised and lowered text on one line, so that 10² does not read as 102, nor log₂8 as log28."""

import re

from safefetch.extraction.html.elements import BLOCKS
from safefetch.extraction.html.table import TEXT, PageTable

_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DIGITS = re.compile(r"\s*+[0-9]++\s*+")
_NEEDS_NO_SIGN = re.compile(r"\W*+|\[[^+*/=]*+")  # ®, † and [3]
_CENTS = re.compile(r"[.,][0-9]{2}")
_SMALL_PRINT = re.compile(r"[^\W\d_]{4}|(?:[^ ]*+ ){3}")
_OPERATORS = frozenset("+-−*")
_ORDINAL = re.compile(
    r"(?:1\|st|2\|nd|3\|rd|[0-9nk]\|th)\Z"
    r"|(?<![\w.,])(?:[0-9]+|[IVX]+)\|(?:es?|[èe]mes?|ers?|è?res?|n?de)\Z"
    r"|(?<!\w)(?:[0-9]+\.?\|[oºª]|[Nn]\|[oº]s?|M\|(?:me|lle|gr)s?|[DMP]\|r|S\|te?)\Z"
)
"""What comes before, a bar, and the raised ending of an ordinal or an abbreviation, as in 1st and Mme."""
_ONE_TERM = {"sup": re.compile(r"[-+−]?(?:\d++|\w)"), "sub": re.compile(r"[^\W_]++")}
_LOOK_AHEAD = 6
_LONGEST_INDEX = 100
"""In rows. Anything larger is small print, and reading nested ones whole would take quadratic time."""


def lowered_digits(table: PageTable, row: int) -> str:
    """A subscript that is only a number, in Unicode's subscript digits. Empty for anything else."""
    if table.tag[row] == "sub" and table.end[row] == row + 2 and _DIGITS.fullmatch(table.text[row + 1]):
        digits = table.text[row + 1]
        return digits if row > 3 and _is_numerator(table, row - 3) else digits.translate(_SUBSCRIPT_DIGITS)
    return ""


def index_signs(before: str, table: PageTable, row: int) -> tuple[str, str]:
    """What to write around a `<sup>` or `<sub>` that follows the text `before`."""
    if table.end[row] - row > _LONGEST_INDEX:
        return " ", " "
    tag, whole = table.tag[row], table.text_of(row)
    text = whole.strip()
    if _is_numerator(table, row):
        return " " if before[-1:].isalnum() else "", ""
    runs_on = bool(whole[-1:].strip()) and _character_after(table, row).isalnum()
    if _NEEDS_NO_SIGN.fullmatch(text) and not (runs_on and text in _OPERATORS):
        return "", ""
    if before[-1:].isdigit() and _CENTS.fullmatch(text):
        return "", ""
    if tag == "sup" and len(text) < 6 and _ORDINAL.search(f"{before[-8:].rstrip()}|{text}"):
        return "", ""
    if not before[-1:].strip() and _SMALL_PRINT.match(text):
        return "", " "
    sign = "^" if tag == "sup" else "_"
    is_bracketed = text[0] == "(" and text.find(")") == len(text) - 1
    if is_bracketed or (_ONE_TERM[tag].fullmatch(text) and not runs_on):
        return sign, ""
    return f"{sign}(", ")"


def _is_numerator(table: PageTable, row: int) -> bool:
    """Whether a row starts a fraction that is set as a raised number, a slash and a lowered number."""
    return (
        table.tag[row : row + 5] == ["sup", TEXT, TEXT, "sub", TEXT]
        and table.text[row + 2] in ("/", "⁄")
        and (table.text[row + 1] + table.text[row + 4]).isdecimal()
    )


def _character_after(table: PageTable, row: int) -> str:
    for later in range(table.end[row], min(table.end[row] + _LOOK_AHEAD, len(table))):
        if table.text[later]:
            return table.text[later][0]
        if table.tag[later] in BLOCKS or table.tag[later] in ("br", "sub", "sup"):
            break
    return ""
