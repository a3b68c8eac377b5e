"""Struck, raised and lowered text comes out meaning what it meant."""

import pytest

import safefetch
from safefetch import Document
from safefetch.evidence.quotes import locate

URL = "https://example.com/"


def read(page, mode="full"):
    return safefetch.extract(f"<p>{page}", url=URL, mode=mode)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<del>45€</del><ins>30€</ins>", "~~45€~~ 30€"),
        ("Now<s>$45</s>$30", "Now ~~$45~~$30"),
        ("<strike>45</strike>30", "~~45~~ 30"),
        ("colo<del>u</del>r", "colo~~u~~r"),
        ("was<b><s>(45)</s></b>now", "was ~~(45)~~ now"),
        ("<code>f(<del>a</del>)</code>", "f(~~a~~)"),
        ("log<sub>3</sub>9, CO<sub>2</sub>", "log₃9, CO₂"),
        ("x<sub>i</sub>y and V<sub>max</sub>", "x_(i)y and V_max"),
        ("x<sub>i</sub><sup>2</sup>", "x_i^2"),
        (
            "e<sup>kt</sup>, 2<sup>n+1</sup>, 10<sup>-3</sup>, f<sup>(n)</sup>",
            "e^(kt), 2^(n+1), 10^-3, f^(n)",
        ),
        ("2<sup>3</sup>4 and <sup>14</sup>C", "2^(3)4 and ^(14)C"),
        ("Okafor<sup><a href=#n>2</a></sup> said", "Okafor^2 said"),
        ("Okafor<a href=#n><sup>2</sup></a> said", "Okafor^2 said"),
        ("in 1990.<sup>4</sup> Then 12.5<sup>e</sup> and 7<sup>a</sup>", "in 1990.^4 Then 12.5^e and 7^a"),
        ("Okafor<sup>[2]</sup>, Acme<sup>®</sup>", "Okafor[2], Acme®"),
        ("21<sup>st</sup>, XIX<sup>e</sup>, M<sup>me</sup>, e<sup>st</sup>", "21st, XIXe, Mme, e^(st)"),
        ("P<sup>t</sup>, 2<sup>[n/2]</sup>, x<sup>.25</sup>", "P^t, 2^([n/2]), x^(.25)"),
        ("Na<sup>+</sup> and 5<sup>*</sup>3", "Na+ and 5^(*)3"),
        ("1<sup>1</sup>/<sub>2</sub> or <sup>3</sup>⁄<sub>4</sub> cup", "1 1/2 or 3⁄4 cup"),
        ("Tides <sub>Updated daily</sub>", "Tides Updated daily"),
        ("$12<sup>.50</sup>", "$12.50"),
        ("<sup>Prices include all taxes.</sup>", "Prices include all taxes."),
    ],
)
def test_plain_text(page, text):
    document = read(page)
    assert document.text == text
    assert Document(document.markdown).text == text


def test_markdown():
    document = read("<del>45€</del><ins>30€</ins>, says Okafor<sup><a href=#n>2</a></sup>")
    assert document.markdown == f"~~45€~~ 30€, says Okafor^[2]({URL}#n)"


def test_plain_text_of_html_mode():
    document = read("<del>45€</del><ins>30€</ins> log<sub>3</sub>9 <span>e</span><sup>kt</sup>", "html")
    assert document.text == Document(document.markdown, "html").text == "~~45€~~30€ log_(3)9 e^(kt)"


@pytest.mark.parametrize("mode", ["full", "html"])
@pytest.mark.parametrize("quote", ["was ~~45€~~ 30€", "was 45€ 30€", "of CO2", "30€"])
def test_it_can_be_quoted_with_its_signs_or_as_a_reader_would_type_it(quote, mode):
    assert locate(read("A tonne of CO<sub>2</sub> was <del>45€</del> <ins>30€</ins>.", mode), quote)


@pytest.mark.parametrize("quote", ["log39", "103"])
def test_an_index_is_not_quoted_as_part_of_a_number(quote):
    assert not locate(read("log<sub>3</sub>9 and 10<sup>3</sup>"), quote)


@pytest.mark.parametrize("part", ["tr", "tbody", "table"])
def test_a_struck_part_of_a_table_has_struck_cells(part):
    page = f"<style>{part}{{text-decoration:line-through}}</style><table><tr><th>Day<th>Fee<tr><td>Mon<td>4"
    assert read(page).markdown == "| ~~Day~~ | ~~Fee~~ |\n|---|---|\n| ~~Mon~~ | ~~4~~ |"
    assert "<tr>\n<td><s>Mon</s></td>" in read(page, "html").markdown


@pytest.mark.parametrize(("code", "expected"), [("moor()", "-moor()"), ("a\nb", "~~a\nb~~")])
def test_a_struck_code_block(code, expected):
    assert read(f"</p><del><pre>{code}</pre></del>").text == expected
