import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.extraction.formats.office.numbers.formats import BUILT_IN, NumberFormat

NOON = 45356.5  # Tuesday 5 March 2024
SHOWN = [
    ("General", 0.1 + 0.2, "0.3"),
    ("General", 123456789012, "123456789012"),
    ("0", 2.5, "3"),
    ("0.00", 1.005, "1.01"),
    ("0.00", -0.001, "0.00"),
    ("#.##", 0.5, ".5"),
    ("00000", 501, "00501"),
    ("#,##0", 1234567.8, "1,234,568"),
    ("#,##0.00", -1234.5, "-1,234.50"),
    ('#,##0.0,,"M"', 12_345_678, "12.3M"),
    ("0,", 12_345, "12"),
    ("0.0%", 0.1234, "12.3%"),
    ("0.00E+00", 12345, "1.23E+04"),
    ("0.00E+00", 0.00099999, "1.00E-03"),
    ("##0.0E+0", 12345, "12.3E+3"),
    ("# ?/?", 1.75, "1 3/4"),
    ("# ??/16", 0.5, "8/16"),
    ("# ?/?", 2, "2"),
    ("?/?", 1.5, "3/2"),
    ("(000) 000-0000", 5551234567, "(555) 123-4567"),
    ('"$"#,##0.00', -3, "-$3.00"),
    ("#,##0.00\\ [$€-407]", 1200, "1,200.00 €"),
    ("#,##0_);[Red](#,##0)", -1200, "(1,200)"),
    (BUILT_IN[44], 1200, "$1,200.00"),
    (BUILT_IN[44], 0, "$-"),
    ('0;-0;"nil"', 0, "nil"),
    ('[>=1000]0.0,"k";0', 1500, "1.5k"),
    ('[>=1000]0.0,"k";0', -15, "-15"),
    ('General" kg"', 2.5, "2.5 kg"),
    (";;;", 7, ""),
    (BUILT_IN[14], NOON, "2024-03-05"),
    ("dd/mm/yyyy", NOON, "05/03/2024"),
    ("DD.MM.YY HH:MM", NOON, "05.03.24 12:00"),
    ("[$-409]dddd, mmmm d, yyyy;@", NOON, "Tuesday, March 5, 2024"),
    ("mmm\\-yy", NOON, "Mar-24"),
    ("h:mm AM/PM", 0.02, "12:28 AM"),
    ("mm:ss.00", 62.25 / 86400, "01:02.25"),
    ("[h]:mm", 1.5, "36:00"),
    ("yyyy-mm-dd", 59, "1900-02-28"),
    ("yyyy-mm-dd", 61, "1900-03-01"),
    ("yyyy-mm-dd", 1e12, "1000000000000"),
]


@pytest.mark.parametrize(("code", "value", "expected"), SHOWN)
def test_numbers(code, value, expected):
    assert NumberFormat(code).number(value)[0] == expected


def test_dates_may_count_from_1904():
    assert NumberFormat("yyyy-mm-dd").number(1, is_1904=True)[0] == "1904-01-02"


@pytest.mark.parametrize(
    ("code", "expected"), [("0.00", "a"), (";;;", ""), ('"No. "@', "No. a"), ('0;0;0;"n/a"', "n/a")]
)
def test_text(code, expected):
    assert NumberFormat(code).text("a")[0] == expected


PIECES = [*'0#?.,%/@;ymdhs"\\_*[]-E+e9 ', "[h]", "[<0]", "[Red]", "AM/PM", "General", "E+", "[$"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_any_format_shows_any_number(code, value):
    assert len(NumberFormat(code).number(value)[0]) < 2000
