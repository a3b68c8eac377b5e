"""A number under the codes of a number format: digits, separators, percentages, exponents and fractions."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1500, rounding=ROUND_HALF_UP)


class Token(NamedTuple):
    text: str
    is_code: bool


def general(value: float) -> str:
    """Ten digits are about what a column shows. A whole number keeps all of its own, as it may be an id."""
    figure = f"{value:.{10 if abs(value) < 1e9 else 15}G}" if value else "0"
    return f"{Decimal(figure):f}" if 1e-9 <= abs(value) < 1e-4 else figure


def shown_figure(value: float, tokens: list[Token]) -> str:
    """`value` is not negative."""
    codes = [token.text if token.is_code else "" for token in tokens]
    if not any(code in _DIGITS for code in codes):
        return "".join(
            [
                general(value) if code == "general" else token.text
                for code, token in zip(codes, tokens, strict=True)
            ]
        )
    # A spreadsheet keeps fifteen digits, and rounds those as people do.
    figure = Decimal(f"{value:.15g}").scaleb(2 * codes.count("%"))
    if "/" in codes and codes.index("/") and codes[codes.index("/") - 1] in _DIGITS:
        return _fraction(figure, tokens, codes)
    sign = next((at for at, code in enumerate(codes) if code in ("e+", "e-")), None)
    if sign is None:
        return _fixed(figure, tokens, codes)
    point = codes.index(".") if "." in codes[:sign] else sign
    places = max(sum(code in _DIGITS for code in codes[:point]), 1)
    is_engineering, decimals = "#" in codes[:point], sum(code in _DIGITS for code in codes[point:sign])

    def power_of(number: Decimal) -> int:
        magnitude = number.adjusted() if number else 0
        return magnitude // places * places if is_engineering else magnitude - places + 1

    # Rounding can carry into the next power.
    figure = figure.quantize(Decimal(1).scaleb(power_of(figure) - decimals), context=_EXACT)
    power = power_of(figure)
    exponent = _fixed(Decimal(abs(power)), tokens[sign + 1 :], codes[sign + 1 :])
    mark = "-" if power < 0 else "+" if codes[sign] == "e+" else ""
    return f"{_fixed(figure.scaleb(-power), tokens[:sign], codes[:sign])}E{mark}{exponent}"


def _fixed(figure: Decimal, tokens: list[Token], codes: list[str]) -> str:
    point = codes.index(".") if "." in codes else len(codes)
    places = [at for at, code in enumerate(codes) if code in _DIGITS]
    before, after = [at for at in places if at < point], [at for at in places if at > point]
    commas = [at for at, code in enumerate(codes) if code == "," and places and at > places[0]]
    is_grouped = bool(before) and any(at < before[-1] for at in commas)
    # A comma that no digit follows divides by a thousand.
    figure = figure.scaleb(
        -3 * sum(at > places[-1] or (bool(before) and before[-1] < at < point) for at in commas)
    )
    whole, _, decimals = f"{figure.quantize(Decimal(1).scaleb(-len(after)), context=_EXACT):f}".partition(".")
    written = ["" if at in commas else token.text for at, token in enumerate(tokens)]

    decimals = decimals.rstrip("0")
    for number, at in enumerate(after):
        written[at] = decimals[number] if number < len(decimals) else "0" * (codes[at] == "0")
    least = next((len(before) - number for number, at in enumerate(before) if codes[at] == "0"), 0)
    whole = whole.lstrip("0").rjust(least, "0")
    if not before:
        return "".join([*written[:point], whole, *written[point:]])
    if is_grouped:
        whole = ",".join(reversed([whole[max(end - 3, 0) : end] for end in range(len(whole), 0, -3)]))
    for at in reversed(before[1:]):
        written[at], whole = ("", whole) if is_grouped else (whole[-1:], whole[:-1])
    written[before[0]] = whole
    return "".join(written)


def _fraction(figure: Decimal, tokens: list[Token], codes: list[str]) -> str:
    slash = start = end = codes.index("/")
    while start and codes[start - 1] in _DIGITS:
        start -= 1
    while end + 1 < len(codes) and (codes[end + 1] in _DIGITS or tokens[end + 1].text.isdecimal()):
        end += 1
    below = "".join([token.text for token in tokens[slash + 1 : end + 1]])[:9]
    is_mixed = any(code in _DIGITS for code in codes[:start])
    if below.isdecimal() and int(below):
        denominator = int(below)
        numerator = round(figure * denominator)
    else:
        numerator, denominator = (
            Fraction(figure).limit_denominator(max(10 ** len(below) - 1, 1)).as_integer_ratio()
        )
    whole, numerator = divmod(numerator, denominator) if is_mixed else (0, numerator)
    lead = _fixed(Decimal(whole), tokens[:start], codes[:start])
    part = f"{numerator}/{denominator}" if numerator or not is_mixed else "" if whole or "0" in lead else "0"
    return lead + part + "".join([token.text for token in tokens[end + 1 :]])
