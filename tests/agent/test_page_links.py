import pytest

import safefetch
from safefetch.agent.links import links_in


def found(body, content_type, mode="main"):
    document = safefetch.extract(body, content_type, mode=mode)
    return [url for piece in links_in(document.structure, 0, len(document.markdown)) for url in piece]


@pytest.mark.parametrize("between", [" ", "\n", "。", '","', "\\a"])
def test_no_url_is_cut_between_two_pieces_of_a_long_page(between):
    urls = [f"https://a.test/page/{number}/index.html" for number in range(2000)]
    assert found(between.join(urls), "text/plain") == urls


@pytest.mark.parametrize("mode", ["full", "html"])
def test_a_url_is_the_one_that_a_reader_sees(mode):
    page = "<p>https://a.test/x_y_?a=1&amp;amp;b=2 <a href='https://b.test/?c=1&amp;d=2'>link</a>"
    assert found(page, "text/html", mode) == ["https://b.test/?c=1&d=2", "https://a.test/x_y_?a=1&amp;b=2"]
