"""Evidence: what a page said, where it came from, and the fact that it is not to be trusted.

An `Evidence` is one view of a snapshot. Every view holds the whole snapshot, so further slices,
queries and quotations need no request and cannot see a page that has changed meanwhile.
"""

import hashlib
import secrets
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, field_validator

from safefetch.errors import FetchError
from safefetch.evidence.envelope import envelope
from safefetch.evidence.layout import Layout
from safefetch.evidence.outline import Heading, outline
from safefetch.evidence.passages import Passage, best_passages
from safefetch.evidence.slices import slice_end
from safefetch.text.document import Document, Link, Notice
from safefetch.text.neutralise import one_line

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

    from safefetch.evidence.quotes import Quote

MAX_QUERY_LENGTH = 2000
DEFAULT_PASSAGES_LENGTH = 4000
_TITLE_LENGTH = 300
_FIELD_LENGTH = 200
_BYTES_PER_ENTRY = 200  # the objects that hold one link or anchor

_NO_MATCH = Notice("no_match", "Nothing matches the query. Try other words, or read without a query.")
_AT_FRAGMENT = Notice(
    "started_at_fragment",
    "This starts where the URL's #fragment points. Drop the fragment to read from the top.",
)
_NO_FRAGMENT = Notice("fragment_not_found", "The URL's #fragment was not found, so this starts at the top.")
_ABOUT_ONE_VIEW = (_NO_MATCH, _AT_FRAGMENT, _NO_FRAGMENT)


class Provenance(BaseModel):
    """Where a snapshot came from. The server chose `final_url`, `redirects` and `content_type`."""

    model_config = ConfigDict(frozen=True)

    url: str
    final_url: str
    redirects: tuple[str, ...] = ()
    site: str
    address: str | None = None
    address_checked_by: Literal["guard", "proxy"] = "guard"
    http_status: int | None
    content_type: str
    fetched_at: datetime
    bytes: int
    sha256: str
    """Of the body after decompression."""
    certificate_sha256: str | None = None
    cached: bool = False

    @field_validator("content_type")
    @classmethod
    def _bound(cls, content_type: str) -> str:
        return one_line(content_type, _FIELD_LENGTH)


@dataclass(frozen=True)
class _Snapshot:
    document: Document

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.document)


@dataclass(frozen=True)
class _View:
    snapshot: _Snapshot | None = None
    """None on evidence that was loaded from JSON."""
    # One for each view, not for each `str()`: a prompt that is built twice stays cacheable.
    boundary: str = field(default_factory=lambda: secrets.token_hex(8), compare=False)


class Evidence(BaseModel):
    """A page, or part of one, as untrusted data. `str()` gives the envelope to show to a model."""

    model_config = ConfigDict(frozen=True)

    status: Literal["ok"] = "ok"
    trust: Literal["untrusted"] = "untrusted"
    id: str
    """Names the snapshot: the same for the same content from the same URL, and on each of its views."""
    title: str | None = None
    author: str | None = None
    date: str | None = None
    language: str | None = None
    content: str
    start_index: int = 0
    next_index: int | None = None
    total_length: int
    outline: tuple[Heading, ...] = ()
    passages: tuple[Passage, ...] | None = None
    """Where the parts of `content` stand, if this view answers a query."""
    warnings: tuple[Notice, ...] = ()
    provenance: Provenance

    _view: _View = PrivateAttr(default_factory=_View)

    @classmethod
    def from_document(
        cls, document: Document, provenance: Provenance, warnings: Sequence[Notice] = ()
    ) -> Self:
        """The whole of a document."""
        named = f"{provenance.final_url}\n{document.markdown}".encode(errors="surrogatepass")
        evidence = cls(
            id=hashlib.sha256(named).hexdigest()[:16],
            title=document.title and one_line(document.title, _TITLE_LENGTH),
            author=document.author and one_line(document.author, _FIELD_LENGTH),
            date=document.date and one_line(document.date, _FIELD_LENGTH),
            language=document.language and one_line(document.language, _FIELD_LENGTH),
            content=document.markdown,
            total_length=len(document.markdown),
            warnings=tuple(dict.fromkeys((*warnings, *document.warnings))),
            provenance=provenance,
        )
        evidence._view = _View(_Snapshot(document))
        return evidence

    def view(
        self,
        *,
        query: str | None = None,
        start_index: int = 0,
        max_length: int | None = None,
        fragment: str | None = None,
    ) -> Self:
        """What a fetch with these arguments returns. A query or a `start_index` outranks a fragment."""
        check_view(query, start_index, max_length)
        if start_index and start_index >= self.total_length:
            raise FetchError(
                "invalid_arguments",
                f"start_index is past the end: the content has {self.total_length} characters.",
                "There is no more to read. Use a smaller start_index, or a query.",
            )
        if query and query.strip():
            return self._passages(query, start_index, max_length or DEFAULT_PASSAGES_LENGTH)
        if not fragment or start_index:
            return self._slice(start_index, max_length)
        from safefetch.evidence.fragments import fragment_start

        start = fragment_start(self._snapshot.document, self._snapshot.layout, fragment)
        if start is None:
            return self._slice(0, max_length, _NO_FRAGMENT)
        return self._slice(start, max_length, _AT_FRAGMENT) if start else self._slice(0, max_length)

    def slice(self, start_index: int = 0, max_length: int | None = None) -> Self:
        """Part of the snapshot, counted from its top whichever view this is."""
        return self.view(start_index=start_index, max_length=max_length)

    def search(self, query: str, max_length: int | None = None) -> Self:
        """The snapshot's best passages for `query`, verbatim and in page order."""
        if not isinstance(query, str) or not query.strip():
            raise FetchError("invalid_arguments", "query must be text, and not blank.", "Give a few words.")
        return self.view(query=query, max_length=max_length)

    def verify_quote(self, quote: str) -> "Quote | None":
        """Where the snapshot says `quote`, whatever its white space, quote marks and markup; or None."""
        from safefetch.evidence.quotes import find_quote

        if not isinstance(quote, str):
            raise FetchError("invalid_arguments", "quote must be text.", "Give the words to look for.")
        return find_quote(self._snapshot.document, self.provenance.final_url, quote)

    def with_warning(self, notice: Notice) -> Self:
        """A copy with one more warning, which its further views keep."""
        return self._derive(warnings=tuple(dict.fromkeys((*self.warnings, notice))))

    def soup(self) -> "BeautifulSoup":
        """This view's content as a tree. Use `mode="html"` to keep the page's own structure."""
        return self._shown().soup()

    @property
    def text(self) -> str:
        """This view's content without markup or link targets."""
        return self._shown().text

    @property
    def links(self) -> tuple[Link, ...]:
        """The links of the whole snapshot."""
        return self._snapshot.document.links

    @property
    def snapshot_size(self) -> int:
        """About how many bytes this keeps alive."""
        document = self._snapshot.document
        strings = sum(len(link.url) + len(link.text) for link in document.links) + sum(
            map(len, document.anchors)
        )
        entries = len(document.links) + len(document.anchors)
        return sys.getsizeof(document.markdown) + strings + entries * _BYTES_PER_ENTRY

    def __str__(self) -> str:
        return envelope(self, self._view.boundary)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Nothing of the page's: a repr reaches logs and tracebacks with no envelope around it."""
        for name in ("trust", "id", "start_index", "next_index", "total_length"):
            yield name, getattr(self, name)

    @property
    def _snapshot(self) -> _Snapshot:
        if self._view.snapshot:
            return self._view.snapshot
        if self.passages is None and len(self.content) == self.total_length:
            return _Snapshot(Document(self.content))
        raise FetchError(
            "invalid_arguments",
            "This evidence was loaded from JSON, and holds only part of its snapshot.",
            "Fetch the page again.",
        )

    def _shown(self) -> Document:
        snapshot = self._view.snapshot
        if snapshot is None:
            return Document(self.content)
        # A slice that starts inside a code block would otherwise read its closing fence as an opening one.
        fence = (
            snapshot.layout.fence_marks(self.start_index) if self.start_index and not self.passages else ""
        )
        return Document(f"{fence}\n{self.content}" if fence else self.content, snapshot.document.syntax)

    def _slice(self, start: int, max_length: int | None, *notices: Notice) -> Self:
        snapshot = self._snapshot
        end, headings = self.total_length, tuple[Heading, ...]()
        if max_length and start + max_length < end:
            end = slice_end(snapshot.layout, start, max_length)
            if start == 0:
                headings = outline(snapshot.layout, max_length)
        return self._derive(
            content=snapshot.document.markdown[start:end],
            start_index=start,
            next_index=end if end < self.total_length else None,
            outline=headings,
            passages=None,
            warnings=self._snapshot_warnings() + notices,
        )

    def _passages(self, query: str, start: int, max_length: int) -> Self:
        snapshot = self._snapshot
        content, passages = best_passages(snapshot.document, snapshot.layout, query, start, max_length)
        return self._derive(
            content=content,
            start_index=passages[0].start_index if passages else start,
            next_index=None,
            outline=() if passages else outline(snapshot.layout, max_length),
            passages=passages,
            warnings=self._snapshot_warnings() + (() if passages else (_NO_MATCH,)),
        )

    def _snapshot_warnings(self) -> tuple[Notice, ...]:
        return tuple(warning for warning in self.warnings if warning not in _ABOUT_ONE_VIEW)

    def _derive(self, **fields: Any) -> Self:
        derived = self.model_copy(update=fields)
        derived._view = _View(self._snapshot if "content" in fields else self._view.snapshot)
        return derived


def check_view(query: str | None, start_index: int, max_length: int | None) -> None:
    """Refuse arguments that no page could satisfy, so that they cost no request."""
    if query is not None and (not isinstance(query, str) or len(query) > MAX_QUERY_LENGTH):
        raise FetchError(
            "invalid_arguments",
            f"query must be text of at most {MAX_QUERY_LENGTH} characters.",
            "Give a question or a few key words.",
        )
    if not _is_count(start_index, 0):
        raise FetchError(
            "invalid_arguments",
            "start_index must be a whole number, 0 or more.",
            "Use 0, or the next_index of an earlier result.",
        )
    if max_length is not None and not _is_count(max_length, 1):
        raise FetchError(
            "invalid_arguments",
            "max_length must be a whole number, 1 or more.",
            "Give a number of characters, or leave it out.",
        )


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= least
