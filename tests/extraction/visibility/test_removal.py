"""What is left of the tree, what the warning says, and what happens past the limits."""

import pytest

from safefetch.errors import FetchError
from safefetch.extraction.css import budget


def test_the_warning_gives_counts_and_never_the_text(read):
    (notice,) = read("<p>Shown</p><p hidden>secret <b hidden>one</b></p><!-- secret -->").notices
    assert notice.code == "hidden_text_removed"
    assert "2 passages (16 characters)" in notice.message
    assert "secret" not in notice.message


def test_a_page_with_nothing_to_hide_gets_no_warning(read):
    reading = read(
        "<title>T</title><p>Shown<script>f()</script><style>a{b:c}</style><!--$--><i hidden></i></p>"
    )
    assert reading.notices == []
    assert reading.markup() == "<p>Shown</p>"


def test_the_head_is_left_for_its_readers(read):
    assert (
        read("<title>T</title><style>head,title{display:none}</style>x").tree.select_one("title").text == "T"
    )


def test_an_invisible_cell_keeps_its_column(read):
    reading = read('<table><tr><td style="visibility:hidden">a</td><td hidden>b</td><td>c</td></tr></table>')
    assert [reading.seen.text_of(cell) for cell in reading.seen.select("td")] == ["", "c"]


def test_words_join_only_where_the_removed_text_took_no_room(read):
    assert read('<p>har<i hidden>x</i>bour<i style="opacity:0">x</i>wall</p>').text == "harbour wall"


@pytest.mark.parametrize(
    ("image", "is_kept"),
    [
        ('<img alt="A" style="color:transparent">', True),
        ('<p style="font-size:0"><img alt="A"></p>', True),
        ('<img alt="A" width="200" height="100">', True),
        ('<img alt="A" width="1" height="1">', False),
        ('<img alt="A" style="width:0">', False),
        ('<img alt="A" style="position:absolute;left:-9999px">', False),
        ('<p style="position:absolute;left:-9999px"><img alt="A"></p>', False),
        ('<p style="visibility:hidden"><img alt="A"></p>', False),
        ('<img alt="A" hidden>', False),
    ],
)
def test_alt_text_goes_with_a_concealed_image(read, image, is_kept):
    assert bool(read(f"<p>Shown</p>{image}").seen.select("img")) == is_kept


@pytest.mark.parametrize(
    "padding",
    [
        "".join(f".unused{n}{{color:red}}" for n in range(20_000)),
        ".a{background:url(data:image/png;base64," + "A" * 500_000 + ")}",
        "/*" + "{" * 100_000 + "*/",
        ".z{x:" + "(" * 20_000 + ")" * 20_000 + "}",
        ":root{" + "".join(f"--v{n}:{n};" for n in range(20_000)) + "}",
    ],
    ids=["rules", "url", "comment", "brackets", "variables"],
)
def test_padding_does_not_switch_the_cascade_off(read, padding):
    assert read(f'<style>{padding}.a{{display:none}}</style>shown<p class="a">secret</p>').text == "shown"


def test_depth_does_not_switch_the_cascade_off(read):
    assert read("<style>div p{opacity:0}</style>shown" + "<div>" * 500 + "<p>secret").text == "shown"
    assert read("<div>" * 5000 + "<p>shown").text == "shown"


@pytest.mark.parametrize("tag", ["p hidden", "p style=color:#fff", "canvas", "datalist", "details"])
def test_concealment_below_the_parsers_greatest_depth_is_refused(read, tag):
    with pytest.raises(FetchError, match="too_large"):
        read("<div>" * 600 + f"<{tag}>secret")


@pytest.mark.parametrize(
    "css",
    [
        "@media all{" * 100 + "p{display:none}",
        "p{opacity:" + "calc(" * 100 + "0" + ")" * 100 + "}",
        "p{" + "& &{" * 40 + "display:none",
        "p{--v0:none;" + "".join(f"--v{n + 1}:var(--v{n});" for n in range(100)) + "display:var(--v100)}",
        "p{--v0:a;" + "".join(f"--v{n + 1}:var(--v{n})var(--v{n});" for n in range(40)) + "color:var(--v40)}",
        "p{opacity:0." + "0" * 40_000 + "}",
        ":is(" * 2000 + "p" + ")" * 2000 + "{display:none}",
        "p{color:" + "light-dark(" * 500 + "#fff" + ",red)" * 500 + "}",
    ],
    ids=["blocks", "calc", "nesting", "variable chain", "variable bomb", "long value", "selector", "colour"],
)
def test_styles_past_a_limit_are_refused(read, css):
    with pytest.raises(FetchError) as refusal:
        read(f"<style>{css}</style><p>secret</p>")
    assert refusal.value.code == "too_large"


def test_rules_times_elements_are_refused_past_the_budget(read, monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 1_000_000)
    rules = "".join(f"p:not([a{n}]){{opacity:0}}" for n in range(200))
    assert read(f"<style>{rules}</style><p>secret").text == ""
    with pytest.raises(FetchError, match="too_large"):
        read(f"<style>{rules}</style>" + "<p>secret" * 500)
