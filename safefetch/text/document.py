"""What extraction returns and evidence is built from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from safefetch.text.neutralise import neutralise_by_pieces
from safefetch.text.onward import PageLeads
from safefetch.text.structure import Structure

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

Mode = Literal["main", "full", "html", "raw", "lean"]
Syntax = Literal["markdown", "html", "text"]
METADATA = ("title", "author", "date", "language", "description", "canonical_url", "image")
"""The fields in which a page describes itself."""
MAX_LINKS = 20_000
"""In each of a document's lists of links."""
HEADING_LENGTH = 80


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
class Heading:
    start_index: int
    level: int
    title: str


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
    """The links that are written in the content."""
    warnings: tuple[Notice, ...] = ()
    anchors: dict[str, int] = field(default_factory=dict, repr=False)
    """Where in the content each `#fragment` starts."""
    refresh: str | None = None
    """The absolute target, if the page is only a `<meta refresh>` stub. Not yet checked by any rule."""
    visible_links: tuple[Link, ...] = field(default=(), repr=False)
    """All the links that a reader of the page sees, also in menus and outside the main content."""
    description: str | None = None
    canonical_url: str | None = None
    image: str | None = None
    """The URL of the picture for previews. This and the two above are claims that a reader doesn't see."""
    is_whole: bool = field(default=True, repr=False)
    """False if the main content was chosen from the page, and something was left out."""
    outside: "Document | None" = field(default=None, repr=False)
    """What was left out. It is written only for a query to search, so `extract` gives None."""
    bookmarks: tuple[Heading, ...] = field(default=(), repr=False)
    """The file's own table of contents, in order. An outline is drawn from it if there is one."""
    pages: int = field(default=0, repr=False)
    """How many a PDF has. The content may hold only some of them."""
    leads: PageLeads | None = field(default=None, repr=False)
    """Where a crawl may go next. They are found only for a crawl."""

    # Not a field, so that a copy with other content cannot inherit offsets into this content.
    @cached_property
    def structure(self) -> Structure:
        """The content's blocks, and which of its characters are markup. A reader supplies it."""
        if self.syntax == "text":
            return Structure.verbatim(self.markdown)
        from safefetch.text.foreign import structure_of

        return structure_of(self.markdown, self.syntax)

    @cached_property
    def text(self) -> str:
        """The content without markup or link targets."""
        return plain_text(self)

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


def with_structure(document: Document, structure: Structure) -> Document:
    """Give a new document the structure that was written along with its content."""
    vars(document)["structure"] = structure
    return document


def revised(document: Document, **fields: Any) -> Document:
    """A copy with the same structure. New content must have the same length, as a redacted copy does."""
    copy = replace(document, **fields)
    return with_structure(copy, replace(document.structure, content=copy.markdown))


def plain_text(document: Document, start: int = 0, end: int | None = None) -> str:
    text = document.structure.text(start, end)
    if document.syntax == "text":
        return text
    # Taking markup out can join the halves of a control token.
    return neutralise_by_pieces(text.strip("\n"))
