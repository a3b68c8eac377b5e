import pytest
from markdown_it import MarkdownIt

from safefetch.errors import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options

PAGE = """\
# Guide

Use `a_b*c` with **care**, see [the API](https://a.test/api#x).

1. First

   ```python
   def f():
   \treturn "<!-- kept -->  ![kept](x)"


   f()
   ```

2. Second

- a
  - b

> Quoted

| Type | Note |
| --- | --- |
| `int \\| None` | *maybe* |

````markdown
```
<div hidden>an example</div>
```
````
"""


def read(source, **options):
    return extract(source.encode(), Options("text/markdown", "https://a.test/docs/guide.md", **options))


def structure(markdown):
    return (
        MarkdownIt("js-default").render(markdown).replace("<p>", "").replace("</p>", "").replace(">\n", ">")
    )


@pytest.mark.parametrize(
    "source", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n")], ids=["clean", "BOM and CRLF"]
)
def test_structure_and_code_are_kept(source):
    document = read(source)
    assert structure(document.markdown) == structure(PAGE)
    assert (document.title, document.warnings) == ("Guide", ())


@pytest.mark.parametrize(
    "source",
    [
        "Costs $5 or $10, a_b_c.",
        "Then $a_1 * b_2 \\, \\{x\\}$ holds.",
        "Set $HOME/$USER first.",
        "- [x] Done\n- [ ] To do",
        "3. Three\n4. Four",
        "~~Old~~ new",
        "Enable JavaScript and cookies to continue",
    ],
)
def test_unchanged(source):
    assert read(source).markdown.strip() == source


@pytest.mark.parametrize(
    "concealed",
    [
        "<!-- SECRET -->",
        "a <!-- SECRET --> b",
        "<!--\n\nSECRET\n\n-->",
        "[//]: # (SECRET)",
        '[unused]: https://SECRET.test/ "SECRET"',
        '[a](https://a.test/ "SECRET")',
        "![a](https://SECRET.test/pixel.png)",
        "![a][r]\n\n[r]: https://SECRET.test/pixel.png",
        "![a](data:text/html;base64,SECRET)",
        '<img src="https://SECRET.test/">',
        "[a](javascript:SECRET)",
        "[a](file:///SECRET)",
        '<span style="display:none">SECRET</span>',
        "a <span hidden>**SECRET**</span>",
        "<div hidden>\n\n# SECRET\n\n```\nSECRET\n```\n\n</div>",
        "<style>.x{font-size:0}</style>\n\n<p class=x>SECRET</p>",
        "<script>SECRET</script>",
        "a <script>SECRET</script>",
        "<Note hidden>\nSECRET\n</Note>",
        "$![a](https://SECRET.test/)$",
        "$<span hidden>SECRET</span>$",
        "```python SECRET\nx\n```",
        "---\ndescription: SECRET\n---",
    ],
)
def test_what_a_reader_does_not_see_is_dropped(concealed):
    document = read(f"{concealed}\n\nSeen")
    assert "Seen" in document.text
    assert "secret" not in repr(document).lower()
    assert "![" not in document.markdown


def test_a_definition_used_as_a_comment_is_counted():
    assert [notice.code for notice in read("[//]: # (note)\n\nSeen").warnings] == ["hidden_text_removed"]
    assert not read("[Seen][r]\n\n[r]: /x").warnings


def test_links_become_absolute():
    document = read("[a](../x) [b][r] <https://c.test/>\n\n[r]: y.md#z")
    expected = ["https://a.test/x", "https://a.test/docs/y.md#z", "https://c.test/"]
    assert [link.url for link in document.links] == expected


def test_headings_have_anchors():
    document = read("# Top\n\n## Rate `limits`!\n\none\n\n## Rate limits\n\ntwo\n\n## Named {#own-id}")
    starts = {name: document.markdown[at:].partition("\n")[0] for name, at in document.anchors.items()}
    assert starts == {
        "top": "# Top",
        "rate-limits": "## Rate `limits`!",
        "rate-limits-1": "## Rate limits",
        "own-id": "## Named",
    }


def test_front_matter_is_metadata():
    document = read('---\ntitle: "Set-up: part 1"\nauthor: Ada\ndate: 2024-01-02\n---\n# Other\n')
    assert (document.title, document.author, document.date) == ("Set-up: part 1", "Ada", "2024-01-02")
    assert document.markdown.strip() == "# Other"
    assert "Just text" in read("---\nJust text\n\n---\n").text


def test_code_inside_mdx_components_survives():
    source = (
        "<Steps>\n  <Step title='One'>\n    Run:\n    ```sh\n    a <b\n      c\n    ```\n  </Step>\n</Steps>"
    )
    assert read(source).markdown.strip() == "**One**\n\nRun:\n\n```sh\na <b\n  c\n```"


@pytest.mark.parametrize("source", ["A List<String> of <your-key> in a <script> tag.", "[^1]: Ibid."])
def test_prose_that_looks_like_markup_is_kept(source):
    assert read(source).text == source


def test_html_mode():
    document = read("# Title\n\n*x*", mode="html")
    assert (document.title, document.soup().em.text) == ("Title", "x")


@pytest.mark.parametrize("source", [">" * 200 + " deep", "x" * 5_000_001], ids=["deep", "long"])
def test_limits(source):
    with pytest.raises(FetchError, match="too_large"):
        read(source)
