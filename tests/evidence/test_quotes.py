import pytest
from hypothesis import given
from hypothesis import strategies as st

PAGE = """# Terms

The **free** plan isn’t “unlimited”: see the [rate limits](https://example.com/a_(b) "Limits") page.
It is **un**safe above 2.5 mg, or at -5 degrees. We're sure that x > 3 and 2*3 is 6.

- Set `max_size` to `a*b`
- Keep snake\\_case &amp; tidy

1. First step
2. Second step

| Plan | Price |
|---|---|
| Pro | $20 |

> It ended in
> 2001. Nobody came.

```python
area = width * height
```

Before [[image: a chart]](https://example.com/c) after.

> ```sh
> make
> make test
> ```

東京は**日本**の首都です。
"""


@pytest.mark.parametrize(
    ("quote", "source"),
    [
        ("The free plan", "The **free** plan"),
        ("  The\n**free**\u00a0 plan ", "The **free** plan"),
        ("The _free_ plan", "The **free** plan"),
        ("«The free plan»", "The **free** plan"),
        ('plan isn\'t "unlimited": see', "plan isn’t “unlimited”: see"),
        ("the rate limits page", 'the [rate limits](https://example.com/a_(b) "Limits") page'),
        (
            "the [rate limits](https://example.com/a_(b)) page",
            'the [rate limits](https://example.com/a_(b) "Limits") page',
        ),
        ("unsafe above 2.5 mg", "un**safe above 2.5 mg"),
        ("max_size to a*b Keep", "max_size` to `a*b`\n- Keep"),
        ("to `a*b` - Keep", "to `a*b`\n- Keep"),
        ("snake_case & tidy", "snake\\_case &amp; tidy"),
        ("First step Second step", "First step\n2. Second step"),
        ("1. First step 2. Second step", "1. First step\n2. Second step"),
        ("Price Pro $20", "Price |\n|---|---|\n| Pro | $20"),
        ("| Pro | $20 |", "Pro | $20"),
        ("ended in 2001. Nobody", "ended in\n> 2001. Nobody"),
        ("area = width*height", "area = width * height"),
        ("Before after", "Before [[image: a chart]](https://example.com/c) after"),
        ("a chart", "a chart"),
        ("make make test", "make\n> make test"),
        ("## Terms", "Terms"),
        ("は日本の首都", "は**日本**の首都"),
    ],
)
def test_a_real_quotation_is_located(evidence_of, quote, source):
    found = evidence_of(PAGE).verify_quote(quote)
    assert PAGE[found.start_index : found.end_index] == found.text == source


@pytest.mark.parametrize(
    "quote",
    [
        *("", " \n", '""', "**", "."),
        *(
            "The paid plan",
            "The plan",
            "free The plan",
            "the FREE plan",
            "The freeplan",
            "plan is",
            "plan isn",
        ),
        *("safe above", "un safe", "5 mg", "above 25 mg", "above 2", "5 degrees", "Were sure"),
        *("x < 3", "x 3", "23 is 6", "to ab", "width height", "Pro $2", "1999. Nobody came", "3. First step"),
        *("The [image: never] free plan", "The [free](and fake) plan", "```not so\nThe free plan"),
        *("example.com", "は中国の首都"),
    ],
)
def test_changed_words_and_empty_quotations_are_refused(evidence_of, quote):
    assert evidence_of(PAGE).verify_quote(quote) is None


def test_plain_text_and_html_have_their_own_markup(evidence_of):
    text = evidence_of("total = a_b*c", syntax="text")
    assert text.verify_quote("a_b*c").start_index == 8
    assert text.verify_quote("a_bc") is None
    html = evidence_of("<p>Fish &amp; <b>ch</b>ips</p><p>caf&eacute;</p>", syntax="html")
    assert html.verify_quote("Fish & chips café").text == "Fish &amp; <b>ch</b>ips</p><p>caf&eacute;"


@pytest.mark.parametrize("filler", ["word ", "日本"])
def test_a_quotation_is_found_anywhere_in_a_large_page(evidence_of, filler):
    for start in (99_990, 100_000):
        page = evidence_of(filler * (start // len(filler)) + "the needle, 2.5 mg" + " end" * 9)
        assert page.verify_quote("the needle, 2.5 mg").start_index == start


def test_composed_and_decomposed_accents_agree(evidence_of):
    assert evidence_of("un cafe\u0301 noir").verify_quote("café noir").start_index == 3


@pytest.mark.parametrize(
    ("page", "quote", "directive"),
    [
        ("A **well-known**, odd & end", "well-known, odd &", "well%2Dknown%2C%20odd%20%26"),
        ("It isn’t so", "isn't so", "isn%E2%80%99t%20so"),
        ("One two\n\n- three four", "two three", "two,three"),
    ],
)
def test_the_link_spells_what_the_browser_shows(evidence_of, page, quote, directive):
    assert evidence_of(page).verify_quote(quote).url == f"https://example.com/page#:~:text={directive}"


def test_a_long_quotation_gets_a_short_link_that_leads_back(evidence_of):
    quote = " ".join(f"word{n}" for n in range(300))
    page = evidence_of(f"Before.\n\n{quote}")
    url = page.verify_quote(quote).url
    assert len(url) < 250
    assert url.endswith("word299")
    assert page.view(fragment=url.partition("#")[2]).content == quote


words = st.text("abcé1", min_size=1, max_size=4)
styles = st.sampled_from(["{}", "**{}**", "*{}*", "`{}`", "[{}](https://a.test/x)", "“{}”", "{}\n"])


@given(st.lists(st.tuples(words, styles), min_size=1, max_size=12), st.data())
def test_any_run_of_words_is_found_and_no_altered_one(evidence_of, styled, data):
    page = evidence_of(" ".join(style.format(word) for word, style in styled))
    start = data.draw(st.integers(0, len(styled) - 1))
    run = [word for word, _ in styled[start : start + 4]]
    assert page.verify_quote(" ".join(run)).text.endswith(run[-1])
    run[data.draw(st.integers(0, len(run) - 1))] += "z"
    assert page.verify_quote(" ".join(run)) is None
