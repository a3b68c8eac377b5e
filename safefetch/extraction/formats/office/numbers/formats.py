"""A cell's value as its number format shows it (ECMA-376, 18.8.31), with English names and separators."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import isfinite

from safefetch.extraction.formats.office.numbers.dates import DATE_CODE, DateFormat
from safefetch.extraction.formats.office.numbers.figures import Token, general, shown_figure

_ACCOUNTING = '_({0}* #,##0{1}_);_({0}* (#,##0{1});_({0}* "-"??_);_(@_)'
# The order of day and month in 14 and 22 is the reader's own, so they are written as no reader can mistake.
BUILT_IN = {
    **dict(enumerate(("General", "0", "0.00", "#,##0", "#,##0.00"))),
    **dict(enumerate(("$#,##0;($#,##0)",) * 2 + ("$#,##0.00;($#,##0.00)",) * 2, 5)),
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??", "yyyy-mm-dd", "d-mmm-yy", "d-mmm"), 9)),
    **dict(enumerate(("mmm-yy", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss", "yyyy-mm-dd h:mm"), 17)),
    **dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    **dict(enumerate(("#,##0;(#,##0)",) * 2 + ("#,##0.00;(#,##0.00)",) * 2, 37)),
    **dict(enumerate((_ACCOUNTING.format(sign, cents) for cents in ("", ".00") for sign in ("", "$")), 41)),
    **dict(enumerate(("mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"), 45)),
}
_LONGEST_CODE = 255
_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"?|\\(?P<escaped>.)|(?P<space>[_*].)'
    rf"|(?P<date>{DATE_CODE})|\[(?P<bracket>[^\]]*)\]?|(?P<code>General|E[-+]|[0#?.,%/@;])|(?P<other>.)",
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"(<=|>=|<>|<|>|=)\s*(-?[0-9]+(?:\.[0-9]*)?)")
_COLOUR = re.compile(r"black|blue|cyan|green|magenta|red|white|yellow|color ?[0-9]+")
COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


@dataclass
class Section:
    """The part of a format for positive numbers, for negative ones, for zero or for text."""

    tokens: list[Token]
    colour: str | None = None
    condition: tuple[str, float] | None = None
    is_date: bool = False

    @cached_property
    def date(self) -> DateFormat:
        return DateFormat(self.tokens)

    def has(self, code: str) -> bool:
        return Token(code, True) in self.tokens


class NumberFormat:
    def __init__(self, code: str) -> None:
        sections = _sections(code[:_LONGEST_CODE] or "General")[:4]
        self._for_text = sections.pop() if len(sections) == 4 or sections[-1].has("@") else None
        self._for_numbers = sections or _sections("General")
        self.is_general = code.lower() in ("general", "", "@")

    def text(self, value: str) -> tuple[str, str | None]:
        """What is shown, and the name of the colour that the format gives it."""
        if self.is_general or self._for_text is None:
            only = self._for_numbers[0]
            return value, only.colour if only.has("general") and len(self._for_numbers) == 1 else None
        pieces = [token.text for token in self._for_text.tokens]
        # The value is shown once, so that a format cannot multiply it.
        if self._for_text.has("@"):
            pieces[self._for_text.tokens.index(Token("@", True))] = value
        return "".join(pieces).strip(), self._for_text.colour

    def number(self, value: float, *, is_1904: bool = False) -> tuple[str, str | None]:
        if self.is_general:
            return general(value), None
        section, is_signed = self._section_for(value)
        if section.is_date and value < 0 and any(token.text.startswith("[") for token in section.tokens):
            return (
                f"{'-' * is_signed}{section.date.shown(-value, is_1904=False) or general(-value)}",
                section.colour,
            )
        if section.is_date:
            return section.date.shown(value, is_1904=is_1904) or general(value), section.colour
        shown = " ".join(shown_figure(abs(value), section.tokens).split())
        has_sign = is_signed and value < 0 and any(digit in shown for digit in "123456789")
        return f"-{shown}" if has_sign else shown, section.colour

    def _section_for(self, value: float) -> tuple[Section, bool]:
        """The section, and whether it is left to us to write a minus sign."""
        sections = self._for_numbers
        usual = [(">" if len(sections) == 3 else ">=", 0.0), ("<", 0.0)]
        for section, default in zip(sections[:-1], usual, strict=False):
            sign, bound = section.condition or default
            if COMPARISONS[sign](value, bound):
                return section, not (sign.startswith("<") and sign != "<>" and bound <= 0)
        return sections[-1], len(sections) != 2 or any(section.condition for section in sections)


number_format = lru_cache(maxsize=256)(NumberFormat)


def parsed(value: str) -> float | None:
    try:
        figure = float(value)
    except ValueError:
        return None
    return figure if isfinite(figure) else None


def displayed(value: str, code: str) -> str:
    figure = parsed(value)
    return value if figure is None else number_format(code).number(figure)[0]


def _sections(code: str) -> list[Section]:
    sections = [Section([])]
    for match in _TOKEN.finditer(code):
        section, kind = sections[-1], match.lastgroup or ""
        text = match[kind]
        if match[0] == ";":
            sections.append(Section([]))
        elif kind == "bracket":
            if condition := _CONDITION.fullmatch(text):
                section.condition = condition[1], float(condition[2])
            elif _COLOUR.fullmatch(text.lower()):
                section.colour = text.lower()
            elif text.startswith("$"):  # A currency's sign, and then a locale.
                section.tokens.append(Token(text[1:].partition("-")[0], False))
        elif kind in ("date", "code"):
            section.tokens.append(Token(text.lower(), True))
            section.is_date |= kind == "date"
        elif kind != "space":
            section.tokens.append(Token(text, False))
    return sections
