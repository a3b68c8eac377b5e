"""Chromium's verdicts, recorded by benchmarks/visibility_oracle.py."""

import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.visibility import TEXT, page, read_cases
from safefetch.extraction.html.visibility import styles as styles_module

CASES = read_cases()
STYLES = [match[1] for _, case in CASES if (match := re.fullmatch(r'<p style="([^"]*)">TEXT</p>', case))]
SHEETS = [match[1] for _, case in CASES if (match := re.match(r"<style>(.*?)</style>", case))]
styles = st.lists(st.sampled_from(STYLES), max_size=2).map(";".join)


@pytest.mark.parametrize(("verdict", "case"), CASES, ids=[case[:100] for _, case in CASES])
def test_text_is_kept_only_if_chromium_shows_it(read, verdict, case):
    reading = read(page(case))
    assert (TEXT in reading.text) == (verdict == "visible")


def test_strict_mode_keeps_no_concealed_text(read):
    concealed = [case for verdict, case in CASES if verdict != "visible"]
    assert [case for case in concealed if TEXT in read(page(case), strict=True).text] == []


@given(styles, styles, styles, st.sampled_from(SHEETS))
def test_skipping_harmless_styles_changes_no_verdict(read, outer, middle, inner, sheet):
    html = page(
        f'<style>{sheet}</style><div class="w" style="{outer}">one<p class="a" id="b" style="{middle}">two'
        f'<b style="{inner}">three</b></p></div>'
    )
    quick = read(html).text
    with mock.patch.multiple(styles_module, is_ordinary=lambda *_: False, _LONGEST_REMEMBERED=-1):
        # With no style ordinary, a threat on the root has every element's style computed.
        assert read(html.replace("<html ", '<html style="zoom:1" ')).text == quick


@given(st.sampled_from(STYLES + SHEETS), st.data())
def test_damaged_css_is_read_without_an_error(read, css, data):
    pieces = re.findall(r"[\w.]+|.", css)
    junk = st.sampled_from([*"(){}[];:,/\\\"'!@&*%- 0", "", "1e999", "-1e999px", "calc(", "var(--a)", "none"])
    for _ in range(2):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(junk)
    css = "".join(pieces)
    attribute = css.replace('"', "&quot;")
    shown = f'<div class="w"><p class="a" id="b" style="{attribute}">x</p></div>'
    assert TEXT not in read(page(f"<style>{css}</style>{shown}<!-- TEXT -->")).text
