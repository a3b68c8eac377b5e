"""Views without link targets."""

import pytest
from markdown_it import MarkdownIt

import safefetch
from safefetch.evidence.targets import blanked, without_blanks


def link(label):
    return f'<a href="https://b.test/a_(b),c?d=1&amp;copy;">{label}</a>'


def bare(html, mode="full"):
    document = safefetch.extract(html, mode=mode)
    copy = blanked(document)
    assert len(copy.markdown) == len(document.markdown)
    return without_blanks(copy.markdown).strip()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            f"<p>See {link('the <b>new</b> guide')}, or {link('<code>a[0]</code>')}.",
            "See the **new** guide, or `a[0]`.",
        ),
        (f"<p>见{link('北京')}市", "见北京市"),
        (f"<h2>{link('1. Tides')}</h2>", "## 1. Tides"),
        (f"<ul><li>{link('Tides')}</ul>", "- Tides"),
        (f"<ul><li>{link('# Tides')}</ul>", "- [# Tides]"),
        (f"<blockquote>a<br>{link('# Tides')}</blockquote>", "> a  \n> [# Tides]"),
        (f"<ul><li>a<p>{link('# Tides')}</ul>", "- a\n\n  [# Tides]"),
        ("<p>" + link('<img src=a.png alt="Logo">'), "[image: Logo]"),
        ("<pre>[a](https://b.test/)</pre>", "```\n[a](https://b.test/)\n```"),
    ],
)
def test_a_link_becomes_its_label(html, expected):
    assert bare(html) == expected


def test_html_loses_the_attribute():
    assert bare(f"<p>See {link('this')}.</p>", "html") == "<p>See <a>this</a>.</p>"


@pytest.mark.parametrize(
    "html",
    [
        link("# Heading"),
        link("1") + ". First",
        link("> Quoted"),
        link("---"),
        "a<br>" + link("==="),
        link("[1]") + "(https://evil.test/)",
        "!" + link("[1]") + "(https://evil.test/)",
        link("[1]") + ": https://evil.test/",
        "[see]" + link("(https://evil.test/)"),
        link("[1]") + link("(https://evil.test/)"),
        link("a <") + "script>",
        "a " + link("~") + link("~b~") + link("~"),
    ],
)
def test_a_label_does_not_become_markup(html):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(bare(f"<p>{html}</p>"))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert {child.type for child in tokens[1].children} <= {"text", "hardbreak"}


def test_the_halves_of_a_control_token_are_not_joined():
    assert "<|im_start|>" not in bare(f"<p>&lt;|im{link('_sta')}rt|&gt;")


def test_the_library_keeps_every_link_unless_it_is_asked(site):
    url = site.add("/", f"<p>See <a href=#b>below</a> and {link('this')}.<p id=b>More {link('words')} here.")
    with safefetch.Fetcher(site.policy()) as fetcher:
        page, short = fetcher.fetch(url), fetcher.fetch(url, links=False)
        assert f"[below]({url}#b)" in page.content
        assert "See below and [this](" in fetcher.fetch(url, same_page_links=False).content
    assert (short.id, short.total_length, short.text) == (page.id, page.total_length, page.text)
    assert short.slice(page.content.index("More")).content.strip() == "More words here."
