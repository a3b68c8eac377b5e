import pytest

from safefetch import Document


def plain_text(content, syntax):
    return Document(content, syntax).text


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## 1. Title\n\n---\n\nText", "1. Title\n\nText"),
        ("**bold *both***, *it*, ~~out~~", "bold both, it, ~~out~~"),
        ("snake_case, _private, 2 * 3, a*b", "snake_case, _private, 2 * 3, a*b"),
        ("**over\ntwo lines**", "over\ntwo lines"),
        ("- a*b\n- c*d", "a*b\nc*d"),
        ("> 10. one\n>     - two\n\n- [x] done", "one\ntwo\n\ndone"),
        ("[a `]` b](https://example.com/x_(y)) [[1]](https://example.com/) [2]", "a ] b [1] [2]"),
        ("$a_{1} + {b}_2$", "$a_{1} + {b}_2$"),
        ("a [image: A boat] b **[[image: Logo]](https://example.com/)**", "a b"),
        ("[collapsed]\n\n> [!NOTE]\n>\n> Text", "Text"),
        (r"\[image: theirs] \*a\* 1\. C:\dir &lt;b \&amp;", r"[image: theirs] *a* 1. C:\dir <b &amp;"),
        ("`*a* [b](c) \\*` `` `d` ``", "*a* [b](c) \\* `d`"),
        (r"$\{a\} \cup *b*$", r"$\{a\} \cup *b*$"),
        ("| a | b |\n|---|---|\n| `c \\| d` |  |\n| - | - |", "a\tb\nc | d\t\n-\t-"),
        ("| `<br>` | \\<br> |", "<br>\t<br>"),
        ("````md\n```\n# *kept*\n\n\n  - too\n````\nafter", "```\n# *kept*\n\n\n  - too\nafter"),
        ("> - ```py\n>   if a:\n>\n>       > b\n>   ```", "if a:\n\n    > b"),
        ("```\nnever closed *", "never closed *"),
    ],
)
def test_markdown(markdown, expected):
    assert plain_text(markdown, "markdown") == expected


def test_html():
    html = '<h1>A &lt; <b>B</b></h1>\n<table>\n<tr>\n<td>1</td>\n<td><img alt="x">2</td>\n</tr>\n</table>'
    assert (
        plain_text(f"{html}\n<p>c<br>d</p>\n<pre><code>e\n\n f</code></pre>", "html")
        == "A < B\n1\t2\nc\nd\ne\n\n f"
    )


def test_text_is_unchanged():
    assert plain_text('# {"a": "*b*"}\n', "text") == '# {"a": "*b*"}\n'


def test_removing_markup_completes_no_control_token():
    assert plain_text(r"\<|im_**start**|>", "markdown") == "‹|im_start|›"
