"""Gutters, labels and buttons go. Code and data that only look like them stay."""

import pytest

import safefetch


def read(page):
    return safefetch.extract(page, url="https://example.com/", mode="full").markdown


def fenced(code, language=""):
    return f"```{language}\n{code}\n```"


@pytest.mark.parametrize(
    ("page", "kept"),
    [
        ("<table><tr><th>Input<th>Call<tr><td>4 5 6<td><pre>max(xs)</pre></table>", "| 4 5 6 | `max(xs)` |"),
        ("<table><tr><th>In<th>Out<tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "1\n2"),
        ("<table><tr><th>Line<th>Code<tr><td class=line-number>7<td><pre>go()</pre></table>", "| 7 |"),
        ("<table><tr><td>1 2<td><pre>a\nb</pre></table>", "1 2"),
        ("<table><tr><td><pre>print(1)\nprint(2)</pre><td><pre>1\n2</pre></table>", "1\n2"),
        ("<table><tr><td>1<br>2<br>3<td><pre>max(xs)</pre></table>", "3"),
        ("<div aria-hidden=true>3</div><pre>a\nb</pre>", "3"),
        (
            "<pre><div><span>404</span><div>gone</div></div><div><span>200</span><div>ok</div></div></pre>",
            "404",
        ),
        ("<pre>x = <span class=select-none>5</span></pre>", "x = 5"),
        ("<pre><div>import re</div><code>print(2)</code></pre>", "import re\nprint(2)"),
        ("<pre><div>make</div><code class=language-sh>make check</code></pre>", "make\nmake check"),
        ("<pre><div>}</div><code>x</code></pre>", "}\nx"),
        ("<pre><a href=/moor>moor</a><code>(boat)</code></pre>", "moor(boat)"),
        ("<div>Run this <span>code</span><pre>go()</pre></div>", "Run this code"),
        ("<div><a href=/lua>Lua</a><pre class=language-lua>go()</pre></div>", "[Lua]"),
        ("<table><tr><th>In<th>Write<tr><td>Lua<td><pre class=language-lua>go()</pre></table>", "| Lua |"),
    ],
)
def test_what_is_no_gutter_or_label_stays(page, kept):
    assert kept in read(page)


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><td><pre>1\n2</pre><td><pre class=language-sh>a\nb</pre></table>",
        "<table><tr><td>8<br>9<td><pre class=language-sh>a\nb</pre></table>",
        "<pre><div>1\n2</div><code class=language-sh>a\nb</code></pre>",
        "<pre><div>sh</div><code>a\nb</code></pre>",
        "<pre><span class=lang>Shell</span><code class=language-sh>a\nb</code></pre>",
        "<pre><div><div><b>Bash</b><button>Copy</button></div><div><code class=language-sh>a\nb</code></pre>",
        "<div><div><span>Shell</span><button>Copy code</button></div><pre class=language-sh>a\nb</pre></div>",
        "<pre class=language-sh><span>a<span role=tooltip>a command</span></span>\nb</pre>",
        "<div class='fragment language-sh'><div class=line>a</div><div class=line>b</div><div class=ttc>c",
        "<div data-language=sh>a\nb</div>",
        "<div class=code-block data-language=sh><code>a\nb</code></div>",
        "<div class='code-snippet language-sh'><span>a</span>\n<span>b</span></div>",
    ],
)
def test_only_the_code_is_left(page):
    assert read(page) == fenced("a\nb", "sh")


def test_a_title_inside_a_block_comes_before_it():
    page = "<pre><div class=code-title>tide.sh <button>Copy</button></div><code>a</code></pre>"
    assert read(page) == f"tide.sh\n\n{fenced('a')}"


@pytest.mark.parametrize(
    "attributes", ["data-lang=en", "class=promo-code", "class=highlight", "class=language-de"]
)
def test_prose_is_no_box_of_code(attributes):
    assert read(f"<div {attributes}>one\n  two</div>") == "one two"


@pytest.mark.parametrize(
    "lines",
    [
        "a\n<span class='line diff remove'>b</span>\n<span class='line diff add'>c</span>",
        "<div>a</div><div class='ec-line del'><div>b</div></div><div class='ec-line ins'>c</div>",
        "a\n<del>b</del>\n<ins>c\n</ins>",
        "<div> a</div><div class=deletion>-b</div><div class=addition>+c</div>",
    ],
)
def test_changed_lines_have_their_signs_once(lines):
    assert read(f"<div class=language-js><pre class=has-diff><code>{lines}") == fenced(" a\n-b\n+c", "js")


def test_a_removed_list_item_gets_a_sign():
    assert read("<pre><div>ports:</div><div class=removed>- 80</div></pre>") == fenced(" ports:\n-- 80")


def test_indices_and_struck_text_in_a_block():
    assert read("<pre>2<sup>32</sup> + x<sub>1</sub> <del>- 1</del></pre>") == fenced("2^32 + x₁ ~~- 1~~")


@pytest.mark.parametrize("classes", ["language-plaintext", "inline-block"])
def test_inline_code_whose_source_is_wrapped_stays_in_its_sentence(classes):
    assert read(f"<p>Run <code class={classes}>tide\n--port</code> now.") == "Run `tide --port` now."


def test_an_invisible_element_parts_words_and_indents_nothing():
    unseen = "<a style=visibility:hidden></a>"
    assert read(f"<pre>{unseen}if{unseen}a:\n{unseen}  b</pre>") == fenced("if a:\n  b")
