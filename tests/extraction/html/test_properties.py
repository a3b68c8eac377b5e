"""Whatever a page holds, judged by a real CommonMark parser and an independent HTML parser."""

import re
from contextlib import suppress
from html import escape

from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from safefetch.errors import FetchError
from safefetch.extraction.html.read import read_html
from safefetch.extraction.options import Options
from safefetch.text.neutralise import neutralise
from tests.generated_pages import ANY_PAGES, TEXT, TEXT_PAGES

RENDERER = MarkdownIt("js-default", {"html": True})
RENDERER.validateLink = lambda url: True
INLINE = ["del", "del", "b", "i", "code", "a href=/page"]
# In HTML, a link inside a link closes the outer one and any <del> between them.
NESTINGS = st.lists(st.sampled_from(INLINE), max_size=3).filter(lambda tags: tags.count("a href=/page") < 2)
BASE = "https://example.com/docs/"


def read(page, mode="full", **options):
    return read_html(f"<body>{page}", Options(url=BASE, mode=mode, **options), is_page=False)


def tokens_of(markdown):
    return [token for block in RENDERER.parse(markdown) for token in (block, *(block.children or ()))]


def letters(text):
    """Text but for white space, our bullets and tildes, and the brackets of control tokens."""
    return re.sub(r"[\s•~]", "", neutralise(text)).translate(str.maketrans("‹›⟦⟧", "<>[]"))


@given(ANY_PAGES)
def test_markdown_loads_no_image_holds_no_html_and_links_only_where_the_page_did(page):
    document = read(page)
    tokens = tokens_of(document.markdown)
    assert not {token.type for token in tokens} & {"image", "html_inline", "html_block", "code_block"}
    assert all(
        token.attrs["href"].startswith("https://example.com/") for token in tokens if "href" in token.attrs
    )


@given(st.lists(TEXT, min_size=1, max_size=4))
def test_page_text_cannot_turn_into_markup(lines):
    document = read("<p>" + "<br>".join(map(escape, lines)))
    kinds = {token.type for token in tokens_of(document.markdown)}
    assert kinds <= {"paragraph_open", "paragraph_close", "inline", "text", "hardbreak"}


@given(TEXT_PAGES)
def test_rendered_markdown_and_plain_text_say_what_the_page_says(page):
    expected = letters(BeautifulSoup(read(page, "html").markdown, "html.parser").get_text())
    document = read(page)
    assert letters(BeautifulSoup(RENDERER.render(document.markdown), "html.parser").get_text()) == expected
    assert letters(document.text) == expected


@given(st.lists(st.tuples(NESTINGS, TEXT), max_size=5))
def test_exactly_the_struck_letters_are_struck(runs):
    page = "".join(
        "".join(f"<{tag}>" for tag in tags)
        + escape(text)
        + "".join(f"</{tag.split()[0]}>" for tag in tags[::-1])
        for tags, text in runs
    )
    rendered = BeautifulSoup(RENDERER.render(read(page).markdown), "html.parser")
    struck = "".join(text for tags, text in runs if "del" in tags)
    assert letters("".join(part.get_text() for part in rendered.select("s"))) == letters(struck)


@given(TEXT.map(neutralise), st.sampled_from(["", "<ul><li>", "<blockquote><ol start=99><li>a<ul><li>b"]))
def test_code_comes_back_exactly(code, container):
    code = f"first\n{code.replace(chr(0xA0), ' ')}\nlast"
    document = read(f"{container}<pre>{escape(code)}</pre>")
    assert [token.content for token in tokens_of(document.markdown) if token.type == "fence"] == [code + "\n"]
    assert code in document.text


@given(ANY_PAGES)
def test_cleaned_html_holds_nothing_that_loads_or_runs(page):
    for element in read(page, "html").soup().find_all():
        assert element.name not in ("script", "style", "svg", "math", "textarea", "select", "input")
        assert not element.attrs.keys() & {"src", "style", "onerror"}
        assert element.get("href", BASE).startswith("https://example.com/")


@given(ANY_PAGES, st.sampled_from(["full", "html"]))
def test_content_is_neutralised_and_anchors_lie_in_it(page, mode):
    document = read(page, mode)
    assert neutralise(document.markdown) == document.markdown
    assert neutralise(document.text) == document.text
    assert all(0 <= offset < len(document.markdown) for offset in document.anchors.values())


@given(
    st.binary(max_size=60) | ANY_PAGES.map(str.encode),
    st.sampled_from(["main", "full", "html", "raw"]),
    st.sampled_from([None, "p", "td", "li, code", "a["]),
    st.sampled_from([None, BASE, "not a url"]),
)
def test_only_fetch_error_escapes(body, mode, selector, url):
    with suppress(FetchError):
        assert isinstance(read_html(body, Options(url=url, mode=mode, selector=selector)).text, str)
