"""Pages made of the scraps that Markdown, HTML and chat templates give a meaning to."""

from html import escape

from hypothesis import strategies as st

SCRAPS = [
    *"\\`*_~<>&[]()!#|-+=:.$^{}@\"' \n\t\xa0\u200b\x07\0\1é中a1",
    *("**", "__", "~~", "```", "~~~", "---", "===", "1.", "2)", "    ", "\n\n", "- ", "# ", "> ", "]:", "]("),
    *("![", "[x] ", "[a]: https://evil.test/", "![a](https://evil.test/i)", "[a](https://evil.test/)"),
    *("<img src=https://evil.test/i>", "<b>", "</b>", "<!--", "-->", "<https://evil.test/>", "a@evil.test"),
    *("&amp;", "&#60;", "|---|", "[collapsed]", "[image: ", "[!NOTE]", "<|im_", "start|>", "[INST]", "INST"),
]
TEXT = st.lists(st.sampled_from(SCRAPS), max_size=6).map("".join)
TEXT_TAGS = ["b", "i", "s", "code", "span", "a href=/page", "p", "div", "h2", "blockquote", "pre"]
TEXT_TAGS += ["ul><li", "ol start=7><li", "li", "dl><dt"]
OTHER_TAGS = ["math", "math display=block", "sup", "sub", "q", "details", "summary", "a href=javascript:x"]
OTHER_TAGS += ["div class=warning", "span class=math", "dt class=sig", "svg", "textarea", "select", "ol"]


def pages(tags, leaves):
    def wrap(tag, children):
        closers = "".join(f"</{part.split()[0]}>" for part in reversed(tag.split("><")))
        return f"<{tag}>{''.join(children)}{closers}"

    def table(a, b, c):
        return f"<table><tr><th>{a}</th><th>h</th></tr><tr><td>{b}</td><td>{c}</td></tr></table>"

    def branches(children):
        element = st.builds(wrap, st.sampled_from(tags), st.lists(children, max_size=4))
        return st.one_of(element, element, element, st.builds(table, children, children, children))

    return st.lists(st.recursive(leaves, branches, max_leaves=8), max_size=5).map("".join)


def with_attribute(template):
    return TEXT.map(lambda text: template.format(escape(text)))


TEXT_PAGES = pages(TEXT_TAGS, TEXT.map(escape) | st.just("<br>"))
ANY_PAGES = pages(
    TEXT_TAGS + OTHER_TAGS,
    st.one_of(
        TEXT.map(escape),
        st.sampled_from(["<br>", "<hr>", "<input type=checkbox disabled>", "<script>x</script>"]),
        with_attribute('<img src="https://evil.test/i" onerror="x" alt="a{}">'),
        with_attribute('<a href="/page{}">text</a>'),
        with_attribute('<pre class="language-{}">code</pre>'),
        with_attribute('<p id="{0}" class="{0}" style="{0}">text</p>'),
    ),
)
