"""A serial number of days under the date and time codes of a number format."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta

from safefetch.extraction.formats.office.numbers.figures import Token

DATE_CODE = r"AM/PM|A/P|\[h+\]|\[m+\]|\[s+\]|y+|m+|d+|h+|s+|g+(?!eneral)|e+(?![-+])"

# `calendar` would name them in the locale of the program that uses us.
_MONTHS = re.findall(
    r"\w+", "January February March April May June July August September October November December"
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_FALSE_LEAP_DAY = 60
"""Excel counts a 29 February 1900, which never was."""

_Writer = Callable[[datetime, int], str]
"""It takes a moment, and the seconds since day 0."""


class DateFormat:
    def __init__(self, tokens: list[Token]) -> None:
        codes = [token.text if token.is_code else "" for token in tokens]
        self._places = min(codes.count("0"), 3)
        has_halves, minutes = "am/pm" in codes or "a/p" in codes, _minutes(codes)
        self._writers = [
            _writer(code, token.text, at in minutes, has_halves, codes[:at].count("0"))
            for at, (code, token) in enumerate(zip(codes, tokens, strict=True))
        ]

    def shown(self, days: float, *, is_1904: bool) -> str | None:
        """None if the number is no date."""
        start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 31 if days < _FALSE_LEAP_DAY else 30)
        try:
            seconds, parts = divmod(round(days * 86_400 * 10**self._places), 10**self._places)
            moment = start + timedelta(seconds=seconds, microseconds=parts * 10 ** (6 - self._places))
        except OverflowError:
            return None
        return "".join([write(moment, seconds) for write in self._writers]).strip() if days >= 0 else None


def _minutes(codes: list[str]) -> set[int]:
    """`m` is the minute after an hour or before a second, and otherwise the month."""
    units = {at: unit for at, code in enumerate(codes) if (unit := code.strip("[")[:1]) and unit in "ymdhs"}
    return {list(units)[minute.start()] for minute in re.finditer("(?<=h)m|m(?=s)", "".join(units.values()))}


def _writer(code: str, literal: str, is_minute: bool, has_halves: bool, decimal: int) -> _Writer:
    length, digits = len(code), min(len(code), 2)
    match code[:1]:
        case "[":
            return lambda _, seconds: f"{seconds // _SECONDS_IN[code[1]]:0{length - 2}}"
        case "g":  # An era's name. Its year, `e`, is given by the common count instead.
            return lambda *_: ""
        case "e":
            return lambda moment, _: f"{moment.year}"
        case "y":
            return lambda moment, _: f"{moment.year}" if length > 2 else f"{moment.year % 100:02}"
        case "m" if length > 2:
            return lambda moment, _: _MONTHS[moment.month - 1][: {3: 3, 5: 1}.get(length)]
        case "m":
            return lambda moment, _: f"{moment.minute if is_minute else moment.month:0{digits}}"
        case "d" if length > 2:
            return lambda moment, _: _DAYS[moment.weekday()][: 3 if length == 3 else None]
        case "d":
            return lambda moment, _: f"{moment.day:0{digits}}"
        case "h":
            return lambda moment, _: f"{(moment.hour % 12 or 12) if has_halves else moment.hour:0{digits}}"
        case "s":
            return lambda moment, _: f"{moment.second:0{digits}}"
        case "a":
            return lambda moment, _: code.upper().split("/")[moment.hour >= 12]
        case "0":
            return lambda moment, _: f"{moment.microsecond:06}"[decimal : decimal + 1]
    return lambda *_: literal
