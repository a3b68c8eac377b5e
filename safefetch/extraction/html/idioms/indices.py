"""Writes raised and lowered text on one line, so that 10² does not read as 102, nor log₂8 as log28."""

import re

from safefetch.extraction.html.elements import BLOCKS
from safefetch.extraction.html.table import PageTable

_SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DIGITS = re.compile(r"\s*+[0-9]++\s*+")
_NEEDS_NO_SIGN = re.compile(r"\W*+|\[.*|[.,][0-9]{2}", re.DOTALL)  # ®, †, [3], and a price's cents
_ORDINAL = re.compile(
    r"(?:1\|st|2\|nd|3\|rd|[0-9nk]\|th)\Z"
    r"|(?<![\w.,])(?:[0-9]+|[IVX]+)\|(?:es?|[èe]mes?|ers?|è?res?|n?de)\Z"
    r"|(?<!\w)(?:[0-9]+\.?\|[oºª]|[Nn]\|[oº]s?|M\|(?:me|lle|gr)s?|[DMPS]\|(?:r|te?))\Z"
)
"""What comes before, a bar, and the raised ending of an ordinal or an abbreviation, as in 1st and Mme."""
_ONE_TERM = {"sup": re.compile(r"[-+−]?(?:\d++|\w)"), "sub": re.compile(r"[^\W_]++")}
_LOOK_AHEAD = 6
_LONGEST_INDEX = 100
"""In rows. Anything larger is small print, and reading nested ones whole would take quadratic time."""


def lowered_digits(table: PageTable, row: int) -> str:
    """A subscript that is only a number, in Unicode's subscript digits. Empty for anything else."""
    if table.tag[row] == "sub" and table.end[row] == row + 2 and _DIGITS.fullmatch(table.text[row + 1]):
        return table.text[row + 1].translate(_SUBSCRIPT_DIGITS)
    return ""


def index_signs(before: str, table: PageTable, row: int) -> tuple[str, str]:
    """What to write around a `<sup>` or `<sub>` that follows the text `before`."""
    if table.end[row] - row > _LONGEST_INDEX:
        return " ", " "
    tag, whole = table.tag[row], table.text_of(row)
    text = whole.strip()
    if _NEEDS_NO_SIGN.fullmatch(text):
        return "", ""
    if tag == "sup" and len(text) < 6 and _ORDINAL.search(f"{before[-8:].rstrip()}|{text}"):
        return "", ""
    if text.count(" ") > 2 and not before[-1:].strip():
        return "", " "  # It is a sentence in small print.
    sign = "^" if tag == "sup" else "_"
    is_bracketed = text[0] == "(" and text.find(")") == len(text) - 1
    runs_on = not whole[-1].isspace() and _character_after(table, row).isalnum()
    if is_bracketed or (_ONE_TERM[tag].fullmatch(text) and not runs_on):
        return sign, ""
    return f"{sign}(", ")"


def _character_after(table: PageTable, row: int) -> str:
    for later in range(table.end[row], min(table.end[row] + _LOOK_AHEAD, len(table))):
        if table.text[later]:
            return table.text[later][0]
        if table.tag[later] in BLOCKS or table.tag[later] in ("br", "sub", "sup"):
            break
    return ""
