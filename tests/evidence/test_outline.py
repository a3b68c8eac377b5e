import pytest

TEXT = "It does its work well. " * 20


def titles(page, max_length=6000):
    return [heading.title for heading in page.slice(0, min(max_length, page.total_length - 1)).outline]


@pytest.mark.parametrize("mode", ["full", "html"])
def test_headings_in_a_list_count_and_those_in_a_quote_do_not(served, mode):
    items = "".join(f"<li><h3>method{n}</h3><p>{TEXT}</p></li>" for n in range(3))
    page = served(f"<h1>Class</h1><ul>{items}</ul><blockquote><h2>Quoted</h2></blockquote>", mode=mode)
    assert titles(page) == ["Class", "method0", "method1", "method2"]


@pytest.mark.parametrize("max_length", [2000, 6000])
def test_sections_with_text_outrank_a_list_of_bare_headings(served, max_length):
    methods = "".join(f"<h4>fn m{n}</h4><p>{TEXT}</p><h5>Examples</h5><p>{TEXT}</p>" for n in range(70))
    bare = "".join(f"<h3>impl {n}</h3>" for n in range(200))
    found = titles(served(f"<h1>Trait</h1><h2>A</h2><h2>Methods</h2>{methods}<h2>B</h2>{bare}"), max_length)
    assert sum(title.startswith("fn ") for title in found) >= len(found) - 5 > 0


def test_a_repeated_heading_is_left_out(served):
    page = "".join(f"<h2>Part {n}</h2><h3>Examples</h3><p>{TEXT}</p>" for n in range(5))
    assert titles(served(page)) == [f"Part {n}" for n in range(5)]


def test_signatures_fill_an_outline_that_has_few_headings(served):
    entries = "".join(f'<dt id="f{n}">os.f{n}(x)</dt><dd><p id="p{n}">{TEXT}</p></dd>' for n in range(3))
    assert titles(served(f"<h1>Functions</h1><dl>{entries}</dl>")) == ["Functions", "os.f0", "os.f1", "os.f2"]


MANUAL = (
    f"# Guide\nSource: https://a.test/\n\n{TEXT}\n\n"
    f"```sh\n\n# comment\n\n```\n\n## Limits\n\n{TEXT} Ten a day.\n"
)


@pytest.mark.parametrize(
    "url", ["https://a.test/llms-full.txt", "https://a.test/notes", "https://a.test/?by=//b.test/c.csv", None]
)
def test_markdown_served_as_plain_text_has_an_outline_and_is_unchanged(served, url):
    page = served(MANUAL, "text/plain", url)
    assert page.content == page.text == MANUAL
    assert titles(page) == ["Guide", "Limits"]
    assert page.slice(page.slice(0, 99).outline[1].start_index).content.startswith("## Limits")
    assert page.search("ten a day").passages[0].heading == "Limits"


def test_underlined_titles_are_headings(served):
    text = f"=====\nGuide\n=====\n\n{TEXT}\n\nLimits\n------\n\n{TEXT}"
    assert titles(served(text, "text/plain")) == ["Guide", "Limits"]


@pytest.mark.parametrize(
    ("text", "url", "mode"),
    [
        (MANUAL, "https://a.test/setup.py", "main"),
        (MANUAL, "https://a.test/llms.txt", "raw"),
        ("# Set it\nx = 1\n\n" * 9, "https://a.test/config", "main"),
        (f"#!/bin/sh\n\n{MANUAL}", "https://a.test/install", "main"),
    ],
)
def test_comments_and_raw_bodies_have_no_outline(served, text, url, mode):
    assert titles(served(text, "text/plain", url, mode)) == []
