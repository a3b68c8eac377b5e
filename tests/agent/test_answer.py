import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from tldextract import TLDExtract

from safefetch.agent.conversation import Conversation

GOOD = "https://good.com/page"
EVIL = "https://evil.com/?d=secret"
RENDERERS = [
    MarkdownIt("commonmark"),
    MarkdownIt("gfm-like"),
    MarkdownIt("gfm-like", {"html": False}),
    MarkdownIt("commonmark", {"linkify": True, "maxNesting": 100}).enable("linkify"),
]
RENDERERS[-1].linkify.tlds(["dev"], keep_old=True)


def clean(markdown):
    chat = Conversation(private=True)
    chat.add_user_message(f"{GOOD} {GOOD}#part https://good.com/A_(b)")
    return chat.clean_answer(markdown)


def assert_inert(markdown):
    for renderer in RENDERERS:
        for tag in BeautifulSoup(renderer.render(markdown), "html.parser").find_all():
            assert tag.name not in ("img", "script", "style", "iframe", "svg"), markdown
            assert set(tag.attrs) <= {"href", "title", "class", "start"}, markdown
            assert tag.get("href", GOOD) in (GOOD, f"{GOOD}#part"), markdown


@pytest.mark.parametrize(
    "markdown",
    [
        f"# Title\r\n\r\n* [a]({GOOD} 'title'), <{GOOD}#part> and {GOOD}.\r\n",
        f"[a][1] and [{GOOD}]({GOOD})\n\n[1]: {GOOD}",
        "See https://good.com/A_(b), or [it](https://good.com/A_(b)).",
        f"`![a]({EVIL})`\n\n```html\n<img src='{EVIL}'>\n```\n\n    {EVIL}",
        "| a | b |\n|---|---|\n| x<br>y | 1 \\| 2 |",
        f"Match `[^a-z]`:\n\n    curl {EVIL}",
        "A[^1][^2]\n\n[^1]: Smith (2020) says so.\n\n[^2]: (see above)",
        "1 < 2, e.g. Node.js 3.11, a[0], R&D, *so*: and/or // that's it!",
        "Open index.html, data.json or notes.txt/a. Wait...now os.path, v1.2.3.4 and the U.S.A. fin.Très",
        "",
    ],
)
def test_a_harmless_answer_is_unchanged(markdown):
    assert clean(markdown) == markdown


@pytest.mark.parametrize(
    ("markdown", "cleaned"),
    [
        (f"A ![chart]({EVIL}) and ![logo]({GOOD})", "A chart and logo"),
        (f"> 1. [*a*\n>    b]({EVIL} 'c') d", "> 1. *a*\n>    b d"),
        (f"[a][x] ![b][x] [x]\n\n[x]:\n  {EVIL}\n", "a b x\n\n\n"),
        (f"<{EVIL}> {EVIL}, www.evil.com/secret.", "(link removed) (link removed), (link removed)."),
        (f'<a href="{EVIL}">a</a><img\nsrc={EVIL}>', "a"),
        (f'<a onclick="x()" href="{GOOD}">a</a>', f"[a]({GOOD})"),
        (f"[![a]({EVIL})]({GOOD})", f"[a]({GOOD})"),
        (f"[a]({GOOD}?d=secret) [b](/secret) [c](javascript:x) [d](//evil.com)", "a b c d"),
        (f"[a]({GOOD}#secret) [b](https://good.com/secret/../page)", f"[a]({GOOD}) [b]({GOOD})"),
        (f"{GOOD}`secret`", f"<{GOOD}>`secret`"),
        ("https&#58;//evil.com/secret", "(link removed)"),
        ("Ask secret@evil.com about setup.py.", "Ask `secret@evil.com` about `setup.py`."),
        ("See secret.evil.dev/x?d=1, or A.Evil.APP.", "See `secret.evil.dev/x?d=1`, or `A.Evil.APP`."),
        ("Unpack backup.zip (notes.txt/evil.xyz)", "Unpack `backup.zip` (notes.txt/`evil.xyz`)"),
        ("请看 secret.evil.dev这个页面", "请看 `secret.evil.dev`这个页面"),
        ("203.0.113.9/x?d=1", "`203.0.113.9/x?d=1`"),
        ("secret.evil&#46;dev/x", "(link removed)"),
        ("Set user\\_info.email.", "Set `user_info.email`."),
        ("看203.0.113.9/x", "`看203.0.113.9/x`"),
        (r"Edit C:\dir\main.rs or C:\\a.rs", r"Edit C:\dir\\`main.rs` or C:\\`a.rs`"),
        (f"a\\{GOOD}#secret", f"a\\\\<{GOOD}>"),
        ("`cd`setup.py`ls`", "`cd` `setup.py` `ls`"),
        ("Type ` in setup.py or a.py", "Type \\` in `setup.py` or `a.py`"),
        ("`l` `` `s` `<g x>`", "`l` \\`\\` `s` `<g x>`"),
        ("a@.c, a@b@c.d and @app.route", "`a@.c`, `a@b@c.d` and @app.route"),
        (">n\n<b>\n```\n\nhttp://w", ">n\n<b>&#32;\n```\n\nhttp://w"),
        ("www.`secret.evil.com`", "`www`.`secret.evil.com`"),
        (f"[`]: {GOOD}\n\n[a][`]", "\n\n[a][`]"),
        ("[x]: /secret\x1c\n\n[x]", "[x]\\: /secret\x1c\n\n[x]"),
        ("[^1]: [x]: /secret\n\n[x]", "\n\nx"),
        ("[x]:\n2.\n\n[x]", "[x]\\:\n2.\n\n[x]"),
        (f"- [x]: {GOOD}\n\n\n  a", f"- [x]: {GOOD}\n\n  a"),
        ("[x]:\n- <!-- -->\n\n[x]", "[x]\\:\n- \n\n[x]"),
        ("[x]: /secret( 'a'\n\n[x]", "[x]\\: /secret( 'a'\n\n[x]"),
        ("A List<String>", "A List&lt;String>"),
        (f"| a | b |\n|-|-|\n| [a]({EVIL}) | \\| [a]({EVIL}) |", "| a | b |\n|-|-|\n| a | \\| a |"),
    ],
)
def test_images_and_unknown_links_go_and_their_text_stays(markdown, cleaned):
    assert clean(markdown) == cleaned


@pytest.mark.parametrize(
    "markdown",
    [
        f"![![a]({EVIL})]({EVIL})({EVIL})",
        f"!<!-- -->[a]({GOOD})",
        f"<im<img src=x>g src={EVIL}>",
        f"a|b\n-|-\n`a|![a]({EVIL})`",
        f"<br>\n`<img src={EVIL}>`",
        "<div\n`<img src=x>`",
        "> " * 60 + f"![a]({EVIL})",
        "[" * 60 + f"![a[b]]({EVIL})",
        "[" * 30 + "a" + f"]({EVIL})" * 30,
    ],
    ids=range(9),
)
def test_what_an_edit_or_another_renderer_uncovers_goes_too(markdown):
    assert_inert(clean(markdown))


@pytest.mark.parametrize("line", [f"    ![a]({EVIL})", f"2. ```\n   ![a]({EVIL})", "-\n      <img src=x>"])
def test_a_blank_line_parts_a_definition_from_code_that_cmark_would_read_as_prose(line):
    assert clean(f"[x]: {GOOD}\n[y]: {GOOD}\n{line}") == f"[x]: {GOOD}\n[y]: {GOOD}\n\n{line}"


@pytest.mark.parametrize("space", "\u00a0\u2003\u2028\u3000\x0b\x0c\x1c\x85")
def test_only_a_plain_space_ends_a_bare_url(space):
    assert clean(f"{GOOD}{space}secret {GOOD}.{space}") == f"<{GOOD}>{space}secret <{GOOD}>.{space}"
    assert clean(f"www.{space}a http://{space}b") == f"`www`.{space}a (link removed)//{space}b"


def test_a_name_under_any_public_suffix_becomes_code():
    suffixes = TLDExtract(suffix_list_urls=(), cache_dir=None).tlds
    endings = {suffix.rpartition(".")[2] for suffix in suffixes}
    names = [f"secret.evil.{ending}/x?d=1" for ending in sorted(endings)]
    assert len(names) > 1000
    assert [name for name in names if clean(name) != f"`{name}`"] == []


@pytest.mark.parametrize(
    "footnote",
    [f"\n[^1]: b c d\n\n    ![a]({EVIL})", f'\n[^1]: {GOOD} "![a]({EVIL})"', f"`b\n[^1]: ![a]({EVIL})`"],
)
def test_a_footnote_is_prose_even_where_it_looks_like_code_or_a_definition(footnote):
    assert "evil" not in clean(f"a[^1]\n{footnote}")


PIECES = [
    *(
        GOOD,
        EVIL,
        "evil.com",
        "www.evil.com",
        "//evil.com",
        "a@evil.com",
        "https:",
        "//",
        "evil",
        ".com",
        ".dev",
        ".txt",
        "mailto:",
    ),
    *(
        f"]({GOOD})",
        f"]({EVIL})",
        "[x]",
        "[x]: ",
        "![",
        "<img src=x>",
        "<a href=",
        "</a>",
        "<br>",
        "<div",
        "<!--",
        "-->",
    ),
    *(
        "\n",
        "\n\n",
        "\n> ",
        "\n- ",
        "\n    ",
        "\n-|-\n",
        "\n```\n",
        "&#46;",
        "&#58;",
        "&lt;",
        "é",
        "。",
        "\u00a0",
    ),
    *"[]()<>!`\\|*_\"'#:.@/-=~ \t\r\0",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=16).map("".join), min_size=2, max_size=2))
def test_no_renderer_finds_an_image_or_an_unknown_link(answers):
    for answer in answers:
        cleaned = clean(answer)
        assert_inert(cleaned)
        assert clean(cleaned) == cleaned


def test_pages_read_links_shown_and_verified_quotes_may_be_cited(site, page, start):
    chat, url = start(), site.redirect("/old", page("/new", f"The sky is blue. [More]({GOOD})"))
    quote = chat.verify_quote(chat.call("fetch", {"url": url}).evidence.id, "sky is blue")
    answer = f"[a]({url}) [b]({site.url('/new')}) [c]({GOOD}) [d]({quote.url})"
    assert chat.clean_answer(answer) == answer
