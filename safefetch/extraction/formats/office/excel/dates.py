"""A serial number of days under the date and time codes of a number format."""

from datetime import datetime, timedelta

from safefetch.extraction.formats.office.excel.figures import Token

DATE_CODE = r"AM/PM|A/P|\[h+\]|\[m+\]|\[s+\]|y+|m+|d+|h+|s+"

_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_LAST_DAY = 2_957_000  # in the year 9995
_FALSE_LEAP_DAY = 60
"""Excel counts a 29 February 1900, which never was."""


def shown_date(days: float, tokens: list[Token], *, is_1904: bool) -> str | None:
    """None if the number is no date."""
    if not 0 <= days < (_LAST_DAY if is_1904 else 2_958_466):
        return None
    codes = [token.text if token.is_code else "" for token in tokens]
    places = min(codes.count("0"), 3)
    seconds, parts = divmod(round(days * 86_400 * 10**places), 10**places)
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 31 if days < _FALSE_LEAP_DAY else 30)
    moment = start + timedelta(seconds=min(seconds, (datetime.max - start) // timedelta(seconds=1)))
    has_halves = "am/pm" in codes or "a/p" in codes
    units = [
        (at, code.strip("[]")[0]) for at, code in enumerate(codes) if code.strip("[]")[:1] in tuple("ymdhs")
    ]
    # `m` is the minute after an hour or before a second, and otherwise the month.
    minutes = {
        at
        for number, (at, unit) in enumerate(units)
        if unit == "m"
        and (
            (number and units[number - 1][1] == "h")
            or (units[number + 1 : number + 2] and units[number + 1][1] == "s")
        )
    }
    decimals = iter(f"{parts:0{places}}")

    def written(at: int, code: str) -> str:
        length = len(code)
        match code[:1]:
            case "[":
                return f"{seconds // _SECONDS_IN[code[1]]:0{length - 2}}"
            case "y":
                return f"{moment.year}" if length > 2 else f"{moment.year % 100:02}"
            case "m" if length > 2:
                return _MONTHS[moment.month - 1][: {3: 3, 5: 1}.get(length)]
            case "m":
                return f"{moment.minute if at in minutes else moment.month:0{length}}"
            case "d":
                return (
                    f"{moment.day:0{length}}"
                    if length < 3
                    else _DAYS[moment.weekday()][: 3 if length == 3 else None]
                )
            case "h":
                return f"{(moment.hour % 12 or 12) if has_halves else moment.hour:0{min(length, 2)}}"
            case "s":
                return f"{moment.second:0{min(length, 2)}}"
            case "a":
                return code.upper().split("/")[moment.hour >= 12]
            case "0":
                return next(decimals, "0")
        return tokens[at].text

    return "".join([written(at, code) for at, code in enumerate(codes)]).strip()
