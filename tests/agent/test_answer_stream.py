import random
from itertools import accumulate

import pytest

from safefetch.agent import answer_context
from safefetch.agent.answer import clean
from safefetch.agent.answer_stream import AnswerStream
from safefetch.agent.inline_cleaning import PermittedUrls
from tests.agent.test_answer import EVIL, GOOD, PIECES, assert_inert

KNOWN = {GOOD, f"{GOOD}#part"}
IMAGE = f"![a]({EVIL})"
TOO_DEEP = "> " * 60 + IMAGE


def outputs(pieces):
    stream = AnswerStream(KNOWN)
    return [*map(stream.feed, pieces), stream.finish()]


def released(text):
    """What has gone out when `text` has come, a character at a time, and more may follow."""
    return "".join(outputs(text)[:-1])


def assert_streams_safely(answer):
    parts = outputs(answer)
    assert "".join(parts) == clean(answer, KNOWN), answer
    for shown in accumulate(filter(None, parts)):
        assert_inert(shown)


@pytest.mark.parametrize(
    "text",
    [
        "Plain *words*, e.g. with `os.path` in them ",
        "Cited [1], twice [1][2] and [3, 4] or[^5] so ",
        "- [x] done\n- [ ] not\n  1. yet ",
        "| a | b |\n|---|---|\n| one | two ",
        "> # Quoted\r\n> text ",
        "天空是蓝色的[1]。海也是，",
        f"```html\n<img src='{EVIL}'>\n\n- {IMAGE} ",
        f"1. Run:\n   ```\n   curl {EVIL} ",
        f"- ~~~\n  curl {EVIL} ",
    ],
)
def test_plain_words_and_fenced_code_go_out_word_by_word(text):
    assert released(f"{text}unfinishe") == text


@pytest.mark.parametrize(
    ("block", "cleaned"),
    [
        (f"See [the page]({GOOD}) and {GOOD}.", f"See [the page]({GOOD}) and {GOOD}."),
        (f"A {IMAGE} of setup.py", "A a of `setup.py`"),
        ("An open [ or <b or [note]", "An open [ or <b or [note]"),
        ("grid[i][j], `[a][b]`, [S1][S2]", "grid[i][j], `[a][b]`, [S1][S2]"),
        ("Cited [1][^a][^b]", "Cited [1][^a][^b]"),
        (f"[x]: {GOOD}\n\n[a][X]", f"[x]: {GOOD}\n\n[a][X]"),
        (f"a|b\n-|-\n{IMAGE}|c", "a|b\n-|-\na|c"),
        (f"```\n{IMAGE}\n```\n{IMAGE}", f"```\n{IMAGE}\n```\na"),
        (f"A [1]\n\n[1]: {GOOD}\n", f"A [1]\n\n[1]: {GOOD}\n"),
    ],
)
@pytest.mark.parametrize("following", ["\n\nNext ", "\n- Next "])
def test_the_rest_goes_out_when_the_next_block_starts(block, cleaned, following):
    assert released(block + following) == cleaned + following


def test_a_long_list_of_links_goes_out_item_by_item():
    items = "".join(f"{number}. [A page]({GOOD})\n   - [Its part]({GOOD}#part)\n" for number in range(1, 99))
    assert released(f"{items}99. Last ") == f"{items}99. Last "


def test_a_link_is_held_from_its_first_word():
    assert released(f"Look at ![this chart]({EVIL}) and\nmore ") == "Look at "


@pytest.mark.parametrize(
    ("definition", "cleaned"),
    [(GOOD, f"[1]: {GOOD}"), (f"{GOOD}#secret", f"[1]: {GOOD}"), (EVIL, "")],
)
def test_a_late_definition_is_edited_in_place_of_its_citations(definition, cleaned):
    assert clean(f"A [1].\n\nB.\n\n[1]: {definition}", KNOWN) == f"A [1].\n\nB.\n\n{cleaned}"


@pytest.mark.parametrize("reference", ["[the docs][1]", "[the docs][]", "![the docs][1]"])
def test_a_reference_link_waits_for_its_definition(reference):
    answer = f"See {reference}.\n\nMore.\n\n[1]: {EVIL}\n[the docs]: {EVIL}"
    assert released(answer) == "See "
    assert clean(answer, KNOWN).rstrip() == "See the docs.\n\nMore."


@pytest.mark.parametrize("stray", ["`", "(`)", '"`"', "``"])
def test_a_stray_backtick_is_held_since_it_may_need_an_escape(stray):
    escaped = stray.replace("`", "\\`")
    assert clean(f"Type {stray} in setup.py", KNOWN) == f"Type {escaped} in `setup.py`"


def test_only_the_block_that_will_not_come_clean_becomes_code():
    assert released(f"Before\n\n{TOO_DEEP}\n\nAfter ") == f"Before\n\n```text\n{TOO_DEEP}\n\n```\nAfter "


def test_text_that_no_code_block_can_hold_is_removed():
    context = answer_context.AnswerContext(PermittedUrls(KNOWN))
    context.add("```\n")
    assert context.clean_end(f"```\n{TOO_DEEP}") == "\n\n(text removed)"


def test_line_endings_stay_as_written_outside_edited_blocks():
    assert "".join(outputs(f"a\r\n\r\n{IMAGE}\r\n\r\nb c\r")) == "a\r\n\r\na\n\nb c\r"


@pytest.mark.parametrize(
    "answer",
    [
        f"[a][`]{IMAGE}`\n\nb\n\n[`]: {GOOD}",
        f"[a [1]]({GOOD} 'evil.com')\n\nb\n\n[1]: {GOOD}",
        f"[`]: {GOOD}\n\nb\n\nc\n\n[a][`]{IMAGE}`",
        f"- a\n\n<!-- -->    {IMAGE}\n",
        f"- a\n\n  b\n\n    {IMAGE}\n",
        f"- ```\n  a\n{IMAGE}\n",
        f"<!-- -->```\n\n```\n{IMAGE}\n",
        f"```a|{IMAGE}\n-|-\nb ",
        'a <img src=x alt="\n2. b"> c ',
        f"a\r![]({EVIL})\n    b\r-|-\n",
    ],
    ids=range(10),
)
def test_later_text_uncovers_nothing_in_what_was_released(answer):
    assert_streams_safely(answer)


def test_a_footnote_makes_prose_of_indented_lines_in_later_blocks():
    assert "evil" not in clean(f"[^1]: a b\n\n    c\n\n    d\n\n    {IMAGE}", KNOWN)


@pytest.mark.parametrize(
    ("start", "line"),
    [("a\n", "2. setup.py\n"), ("- a\n", "  - setup.py\n"), ("", f"[1]\n\n[1]: {GOOD}\n\n")],
)
def test_the_text_is_parsed_a_bounded_number_of_times(start, line, monkeypatch):
    lengths, clean_after = [], answer_context.clean_after

    def counting(released, rest, permitted):
        lengths.append(len(released + rest))
        return clean_after(released, rest, permitted)

    monkeypatch.setattr(answer_context, "clean_after", counting)
    answer = start + line * 200
    clean(answer, KNOWN)
    assert len(answer) < sum(lengths) < 10 * len(answer)


def test_a_finished_stream_takes_no_more():
    stream = AnswerStream(KNOWN)
    stream.finish()
    with pytest.raises(ValueError, match="finished"):
        stream.feed("a")
    with pytest.raises(ValueError, match="finished"):
        stream.finish()


def test_any_pieces_give_the_result_of_the_whole_and_are_safe_on_the_way():
    chance = random.Random(0)
    starts = ["", "", "- ", "  - ", "2. ", "  ", "    ", "> ", "```", "[1]: ", "[^1]: "]
    words = [*PIECES, *["word ", "[1]", IMAGE, f"`{IMAGE}`", "```", "看，"] * 5]
    for _ in range(150):
        answer = "".join(
            chance.choice(starts)
            + "".join(chance.choices(words, k=chance.randint(0, 4)))
            + chance.choice(["\n", "\n", "\n\n", "\r\n", "\r"])
            for _ in range(chance.randint(1, 6))
        )
        assert_streams_safely(answer)
        cuts = sorted(chance.choices(range(len(answer)), k=4))
        pieces = [answer[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert "".join(outputs(pieces)) == clean(answer, KNOWN), pieces
