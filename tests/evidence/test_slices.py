import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.errors import FetchError

PIECES = [
    "\n",
    "\n\n",
    "```",
    "~~~",
    "# ",
    "===",
    "word ",
    "End. ",
    "日本語。",
    "e\u0301",
    "👩\u200d💻",
    "> ",
    "x" * 40,
]
pages = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
SECTIONS = "# Manual\n\n" + "".join(f"## Part {n}\n\n{'Some words. ' * 20}\n\n" for n in range(6))


def read_all(evidence, max_length):
    views = [evidence.slice(0, max_length)]
    while views[-1].next_index is not None:
        views.append(views[-1].slice(views[-1].next_index, max_length))
    return [view.content for view in views]


def codes(evidence):
    return [warning.code for warning in evidence.warnings]


@given(pages, st.integers(1, 120), st.sampled_from(["markdown", "text"]))
def test_slices_add_up_to_the_whole(evidence_of, page, max_length, syntax):
    slices = read_all(evidence_of(page, syntax=syntax), max_length)
    assert "".join(slices) == page
    assert all(0 < len(content) <= max_length for content in slices) or page == ""


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 6)), min_size=1, max_size=20))
def test_blocks_that_fit_are_never_split(evidence_of, shapes):
    blocks = [
        "```\n" + "code()\n\n" * (size + 4) + "```\n\n" if code else "Words go. " * size + "\n\n"
        for code, size in shapes
    ]
    for content in read_all(evidence_of("".join(blocks)), 100):
        assert content.endswith("\n\n")
        assert content.count("```") % 2 == 0


def test_a_fence_right_above_a_long_line_stays_whole(evidence_of):
    fence = "```\nfirst = 1\nsecond = 2\n\nb\n```\n"
    assert evidence_of(fence + "word " * 50).slice(0, 40).content == fence


def test_a_fence_right_under_a_line_stays_whole(evidence_of):
    fence = "  ````\n  a\n\n  ```\n\n  b\n  ````\n"
    assert read_all(evidence_of(f"- Run this command:\n{fence}"), 40) == ["- Run this command:\n", fence]


@pytest.mark.parametrize(
    ("unit", "ending"), [("row one\n", "\n"), ("So it is. ", ". "), ("日本語です。", "。"), ("ab ", " ")]
)
def test_a_long_block_is_cut_at_the_best_break(evidence_of, unit, ending):
    assert all(content.endswith(ending) for content in read_all(evidence_of(unit * 100), 47))


def test_a_hard_cut_keeps_clusters_whole(evidence_of):
    assert set(read_all(evidence_of("👩\u200d💻e\u0301" * 20), 7)) == {"👩\u200d💻e\u0301"}


@pytest.mark.parametrize("words", [190, 1000])
def test_a_short_opening_does_not_waste_a_slice(evidence_of, words):
    assert len(evidence_of("Hi. " * 50 + "\n\n" + "word " * words).slice(0, 1000).content) > 900


def test_a_heading_stays_with_its_text(evidence_of):
    assert all(content.startswith("#") for content in read_all(evidence_of(SECTIONS), 300))


def test_a_start_past_the_end_says_how_long_the_page_is(evidence_of):
    with pytest.raises(FetchError, match="has 5 characters") as refusal:
        evidence_of("short").slice(5, 10)
    assert refusal.value.code == "invalid_arguments"


def test_only_the_first_slice_of_a_long_page_has_an_outline(evidence_of):
    page = evidence_of(SECTIONS)
    first = page.slice(0, 300)
    assert [heading.title for heading in first.outline] == ["Manual", *(f"Part {n}" for n in range(6))]
    assert page.slice(first.outline[3].start_index, 300).content.startswith("## Part 2")
    assert f"{first.outline[3].start_index} ## Part 2" in str(first)
    assert page.outline == first.slice(first.next_index, 300).outline == ()


def test_the_outline_is_short_and_spans_the_page(evidence_of):
    page = "# Top\n\n" + "".join(f"## Part {n}\n\n### Detail\n\ntext\n\n" for n in range(2000))
    titles = [heading.title for heading in evidence_of(page).slice(0, 20_000).outline]
    assert (len(titles), titles[0], titles[-1]) == (24, "Top", "Part 1999")


def test_the_outline_has_plain_titles_and_no_code_comments(evidence_of):
    page = (
        "Intro\n=====\n\n```sh\n# comment\n```\n\n## The [`run`](https://a.test/) call ##\n\n# C#\n\n"
        + "text " * 50
    )
    assert [(h.level, h.title) for h in evidence_of(page).slice(0, 50).outline] == [
        (1, "Intro"),
        (2, "The run call"),
        (1, "C#"),
    ]
    assert evidence_of(page, syntax="text").slice(0, 50).outline == ()


GUIDE = "Intro.\n\n## Café & Bar\n\nOne.\n\n## Usage\n\nTwo.\n\n## Usage\n\nThe *rate* limit is low.\n"


@pytest.mark.parametrize(
    ("fragment", "opening"),
    [
        ("opts", "One."),
        ("%E6%97%A5%E6%9C%AC", "Two."),
        ("readme", "Two."),
        ("caf%C3%A9--bar", "## Café"),
        ("Usage", "## Usage\n\nTwo"),
        ("usage-1", "## Usage\n\nThe"),
        (":~:text=Rate%20limit", "The *rate*"),
        ("gone:~:text=the-,rate,low,-.", "The *rate*"),
    ],
)
def test_a_fragment_starts_at_its_section(evidence_of, fragment, opening):
    two = GUIDE.index("Two")
    page = evidence_of(GUIDE, anchors={"opts": GUIDE.index("One"), "日本": two, "user-content-readme": two})
    view = page.view(fragment=fragment)
    assert view.content.startswith(opening)
    assert view.content == GUIDE[view.start_index :]
    assert codes(view) == ["started_at_fragment"]
    assert view.slice(0, 8).content == "Intro.\n\n"


@pytest.mark.parametrize("fragment", ["missing", ":~:text=absent", ":~:", "%", "end"])
def test_a_missing_fragment_says_so(evidence_of, fragment):
    view = evidence_of(GUIDE, anchors={"end": len(GUIDE)}).view(fragment=fragment)
    assert (view.content, codes(view)) == (GUIDE, ["fragment_not_found"])


def test_a_start_index_outranks_the_fragment(evidence_of):
    view = evidence_of(GUIDE).view(fragment="usage", start_index=3)
    assert (view.start_index, codes(view)) == (3, [])
    assert codes(evidence_of(GUIDE).view(fragment="top")) == []


def test_the_text_of_a_slice_that_starts_inside_code(evidence_of):
    page = "```\na = 1\nb = *c*\n```\n\nSome **prose**."
    assert evidence_of(page).slice(page.index("b =")).text == "b = *c*\n\nSome prose."
