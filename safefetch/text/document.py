"""What extraction returns and evidence is built from. Plain data: it crosses a process border as JSON."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

Mode = Literal["main", "full", "html", "raw"]
Syntax = Literal["markdown", "html", "text"]


@dataclass(frozen=True)
class Notice:
    """A warning about a result. `message` is our own words, never the page's."""

    code: str
    message: str


@dataclass(frozen=True)
class Link:
    url: str
    text: str


@dataclass(frozen=True)
class Document:
    """A page as a reader sees it. Every string in it is the page's, neutralised and untrusted."""

    markdown: str
    """The content. `syntax` says when it is not Markdown: text and JSON, or the `html` and `raw` modes."""
    syntax: Syntax = "markdown"
    title: str | None = None
    author: str | None = None
    date: str | None = None
    language: str | None = None
    links: tuple[Link, ...] = ()
    warnings: tuple[Notice, ...] = ()
    anchors: dict[str, int] = field(default_factory=dict, repr=False)
    """Where in the content each `#fragment` starts."""
    refresh: str | None = None
    """The absolute target, if the page is only a `<meta refresh>` stub. Not yet checked by any rule."""

    @cached_property
    def text(self) -> str:
        """The content without markup or link targets."""
        from safefetch.text.plaintext import plain_text

        return plain_text(self.markdown, self.syntax)

    def soup(self) -> "BeautifulSoup":
        """The content as a BeautifulSoup tree. Use `mode="html"` to keep the page's own structure."""
        from bs4 import BeautifulSoup
        from markdown_it import MarkdownIt

        if self.syntax == "html":
            return BeautifulSoup(self.markdown, "html.parser")
        if self.syntax == "markdown":
            html = MarkdownIt("js-default").disable("image").render(self.markdown)
            return BeautifulSoup(html, "html.parser")
        soup = BeautifulSoup("", "html.parser")
        soup.append(soup.new_tag("pre", string=self.markdown))
        return soup
