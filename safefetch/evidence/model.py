"""Evidence: what a page said, where it came from, and the fact that it is not to be trusted.

An `Evidence` is one view of a snapshot. Every view holds the whole snapshot, so further slices,
queries and quotations need no request and cannot see a page that has changed meanwhile.
"""

import hashlib
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from time import monotonic, time
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict, PrivateAttr, field_validator
from pydantic_core import to_json

from safefetch.errors import FetchError
from safefetch.evidence.code_blocks import fence_at
from safefetch.evidence.envelope import envelope
from safefetch.evidence.excerpts import Excerpt, ExcerptRequest, choose_excerpt
from safefetch.evidence.link_list import listed_links
from safefetch.evidence.parts import OUTSIDE_START, Part, part_at, parts_of
from safefetch.evidence.passages import Passage, labelled_content, labelled_text
from safefetch.evidence.targets import blanked, without_blanks
from safefetch.text.cancellation import PIECE_LENGTH, TimeLimit, limited_by
from safefetch.text.document import Document, Heading, Link, Notice, plain_text, revised
from safefetch.text.neutralise import one_line

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

    from safefetch.evidence.quotes import Quote

_DEFAULT_TIMEOUT = 20.0
"""The time limit for evidence that did not come from a fetch, and so has no policy to set one."""
_JSON_PIECE_LENGTH = 2**18
_TITLE_LENGTH = 300
_FIELD_LENGTH = 200
_URL_LENGTH = 2048
_BYTES_PER_ENTRY = 200  # An estimate for the Python objects that hold one link or anchor.

_NO_MATCH = Notice("no_match", "Nothing matches the query. Try other words, or read without a query.")
_AT_FRAGMENT = Notice(
    "started_at_fragment",
    "This starts where the URL's #fragment points. Drop the fragment to read from the top.",
)
_NO_FRAGMENT = Notice("fragment_not_found", "The URL's #fragment was not found, so this starts at the top.")
_OUTSIDE_MAIN = Notice(
    "outside_main",
    f"Text from index {OUTSIDE_START} on lies outside the main content, as menus, comments and footers do.",
)
_ABOUT_ONE_VIEW = (_NO_MATCH, _AT_FRAGMENT, _NO_FRAGMENT, _OUTSIDE_MAIN)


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
    """The hash of the body after decompression."""
    certificate_sha256: str | None = None
    cached: bool = False
    confirmed_at: datetime | None = None
    """When the server last said that the cached body was still current, if it was asked."""
    rendered: bool = False
    """A browser ran the page's scripts. `bytes` and `sha256` are still those of the body as it was served."""

    @field_validator("content_type")
    @classmethod
    def _bound(cls, content_type: str) -> str:
        return one_line(content_type, _FIELD_LENGTH)


class PageSource(Protocol):
    """A page as it was served, from which the text outside its main content can still be read."""

    @property
    def size(self) -> int: ...

    def read(self) -> Document:
        """The page's document with its `outside`. This blocks."""


@dataclass(frozen=True)
class Snapshot:
    """The whole document behind a view."""

    document: Document
    timeout: float = field(default=_DEFAULT_TIMEOUT, compare=False)
    """The seconds that each later query or quotation check may take. A fetch sets its own time limit here."""
    source: PageSource | None = field(default=None, compare=False)
    """None if the document holds all that there is to search."""
    is_selection: bool = False
    """Whether a conversation has cut it from a page with a selector, so that it has indexes of its own."""

    def completed(self) -> "Snapshot":
        """This snapshot with the text outside the main content, which is read at most once."""
        if self.source is None:
            return self
        # `cached_property` would make all snapshots wait for each other in Python 3.11.
        if "_completed" not in vars(self):
            again = self.source.read()
            document = revised(self.document, outside=again.outside, warnings=again.warnings)
            vars(self)["_completed"] = Snapshot(document, self.timeout)
        completed: Snapshot = vars(self)["_completed"]
        return completed

    def time_limit(self) -> AbstractContextManager[None]:
        return limited_by(TimeLimit(monotonic() + self.timeout))

    @cached_property
    def size(self) -> int:
        document = self.document
        links = (*document.links, *document.visible_links)
        strings = sum(len(link.url) + len(link.text) for link in links) + sum(map(len, document.anchors))
        entries = len(links) + len(document.anchors)
        texts = sum(sys.getsizeof(part.markdown) + part.structure.size for part, _ in parts_of(document))
        return texts + strings + entries * _BYTES_PER_ENTRY + (self.source.size if self.source else 0)


@dataclass(frozen=True)
class _View:
    snapshot: Snapshot | None = None
    """None on evidence that was loaded from JSON."""
    labelled: bool = False
    end: int | None = None
    """Where a slice ends. It is set only if link targets are left out, as its length then does not tell."""
    # The envelope's random code is drawn once for each view, not on each `str()`. A prompt that is built
    # twice is then identical, so a model provider can cache it.
    boundary: str = field(default_factory=lambda: secrets.token_hex(8), compare=False)
    made_at: float = field(default_factory=lambda: time(), compare=False)
    """The envelope gives the copy's age at this time, for the same reason."""


class Evidence(BaseModel):
    """A page, or part of one, as untrusted data. `str()` gives the envelope to show to a model."""

    model_config = ConfigDict(frozen=True)

    status: Literal["ok"] = "ok"
    trust: Literal["untrusted"] = "untrusted"
    id: str
    """Identifies the snapshot. The same content from the same URL has the same id, in every view."""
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
    """If this view answers a query, the position in the snapshot of each passage in `content`."""
    warnings: tuple[Notice, ...] = ()
    provenance: Provenance
    description: str | None = None
    canonical_url: str | None = None
    image: str | None = None
    """The URL of the picture for previews. A reader sees none of these three, so the envelope has none."""

    _view: _View = PrivateAttr(default_factory=_View)

    @classmethod
    def from_document(
        cls, document: Document, provenance: Provenance, warnings: Sequence[Notice] = ()
    ) -> Self:
        """Evidence whose content is the whole document."""
        digest = hashlib.sha256()
        for piece in id_input(document, provenance):
            digest.update(piece)
        return whole_evidence(cls, Snapshot(document), digest.hexdigest(), provenance, warnings)

    def view(
        self,
        *,
        query: str | None = None,
        start_index: int = 0,
        max_length: int | None = None,
        fragment: str | None = None,
    ) -> Self:
        """What a fetch with these arguments returns. A query or a `start_index` outranks a fragment."""
        request = ExcerptRequest(query, start_index, max_length, fragment, shows_targets(self))
        snapshot = snapshot_of(self)
        with snapshot.time_limit():
            if request.may_leave_main:
                snapshot = snapshot.completed()
            return excerpted(self, snapshot, choose_excerpt(snapshot.document, request), links=request.links)

    def slice(self, start_index: int = 0, max_length: int | None = None) -> Self:
        """Part of the snapshot. `start_index` counts from the start of the snapshot, not of this view."""
        return self.view(start_index=start_index, max_length=max_length)

    def search(self, query: str, max_length: int | None = None) -> Self:
        """The best passages for `query`, verbatim: those of the content, then any from outside it."""
        if not isinstance(query, str) or not query.strip():
            raise FetchError("invalid_arguments", "query must be text, and not blank.", "Give a few words.")
        return self.view(query=query, max_length=max_length)

    def verify_quote(self, quote: str) -> "Quote | None":
        """Find `quote` in the snapshot, ignoring white space, quote marks and markup. None if absent."""
        from safefetch.evidence.quotes import find_quote

        if not isinstance(quote, str):
            raise FetchError("invalid_arguments", "quote must be text.", "Give the words to look for.")
        snapshot = snapshot_of(self)
        url = self.provenance.final_url
        with snapshot.time_limit():
            found = find_quote(Part(snapshot.document, 0), url, quote)
            if not found and (outside := snapshot.completed().document.outside):
                found = find_quote(Part(outside, OUTSIDE_START), url, quote)
            return found

    def with_warning(self, notice: Notice) -> Self:
        """A copy with one more warning, which its further views keep."""
        copy = self.model_copy(update={"warnings": tuple(dict.fromkeys((*self.warnings, notice)))})
        copy._view = _View(self._view.snapshot, self._view.labelled, self._view.end)
        return copy

    def soup(self) -> "BeautifulSoup":
        """This view's content as a tree. Use `mode="html"` to keep the page's own structure."""
        snapshot = self._view.snapshot
        if snapshot is None:
            return Document(self.content).soup()
        # A slice that starts inside a code block would otherwise read its closing fence as an opening one.
        fence, _ = fences_around(self)
        return Document(
            f"{fence}\n{self.content}" if fence else self.content, snapshot.document.syntax
        ).soup()

    @property
    def text(self) -> str:
        """This view's content without markup or link targets."""
        snapshot = self._view.snapshot
        if snapshot is None:
            return Document(self.content).text
        if self.passages and self._view.labelled:
            return labelled_text(snapshot.document, self.passages)
        part = part_at(snapshot.document, self.start_index)
        return plain_text(part.document, *part.own(self.start_index, end_of(self)))

    @property
    def links(self) -> tuple[Link, ...]:
        """The links of the snapshot's whole content."""
        return snapshot_of(self).document.links

    @property
    def snapshot_size(self) -> int:
        """About how many bytes this keeps alive."""
        return snapshot_of(self).size

    def __str__(self) -> str:
        view = self._view
        is_selection = bool(view.snapshot and view.snapshot.is_selection)
        return envelope(self, end_of(self), view.boundary, view.made_at, is_selection=is_selection)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Leave out the page's text, because a repr reaches logs and tracebacks with no envelope."""
        for name in ("trust", "id", "start_index", "next_index", "total_length"):
            yield name, getattr(self, name)


# The steps of `from_document` and `view` are separate functions, so that a fetch can run the slow ones
# without blocking its event loop.

AnyEvidence = TypeVar("AnyEvidence", bound=Evidence)


def id_input(document: Document, provenance: Provenance) -> Iterator[bytes]:
    """The bytes that are hashed to make an evidence id, in pieces so that the caller can pause."""
    yield f"{provenance.final_url}\n".encode(errors="surrogatepass")
    for start in range(0, len(document.markdown), PIECE_LENGTH):
        yield document.markdown[start : start + PIECE_LENGTH].encode(errors="surrogatepass")


def whole_evidence(
    cls: type[AnyEvidence],
    snapshot: Snapshot,
    digest: str,
    provenance: Provenance,
    warnings: Sequence[Notice],
) -> AnyEvidence:
    document = snapshot.document
    evidence = cls(
        id=digest[:16],
        title=document.title and one_line(document.title, _TITLE_LENGTH),
        author=document.author and one_line(document.author, _FIELD_LENGTH),
        date=document.date and one_line(document.date, _FIELD_LENGTH),
        language=document.language and one_line(document.language, _FIELD_LENGTH),
        description=document.description and one_line(document.description, _TITLE_LENGTH),
        canonical_url=document.canonical_url and one_line(document.canonical_url, _URL_LENGTH),
        image=document.image and one_line(document.image, _URL_LENGTH),
        content=document.markdown,
        total_length=len(document.markdown),
        warnings=tuple(dict.fromkeys((*warnings, *document.warnings))),
        provenance=provenance,
    )
    evidence._view = _View(snapshot)
    return evidence


def snapshot_of(evidence: Evidence) -> Snapshot:
    if evidence._view.snapshot:
        return evidence._view.snapshot
    if (
        evidence.passages is None
        and not evidence.start_index
        and len(evidence.content) == evidence.total_length
    ):
        return Snapshot(Document(evidence.content))
    raise FetchError(
        "invalid_arguments",
        "This evidence was loaded from JSON, and holds only part of its snapshot.",
        "Fetch the page again.",
    )


def excerpted(evidence: AnyEvidence, snapshot: Snapshot, excerpt: Excerpt, *, links: bool) -> AnyEvidence:
    """Another view of the evidence's snapshot. Without `links`, this takes a pass over all of it."""
    document = snapshot.document if links else blanked(snapshot.document)
    part = part_at(document, excerpt.start)
    content = part.cut(excerpt.start, excerpt.end)
    if excerpt.passages and excerpt.labelled:
        content = labelled_content(document, excerpt.passages)
    if not links:
        content = without_blanks(content)
    known = dict.fromkeys((*evidence.warnings, *snapshot.document.warnings))
    warnings = [warning for warning in known if warning not in _ABOUT_ONE_VIEW]
    if excerpt.passages == ():
        warnings.append(_NO_MATCH)
    if excerpt.fragment_found is not None:
        warnings.append(_AT_FRAGMENT if excerpt.fragment_found else _NO_FRAGMENT)
    if (part.offset and content) or any(passage.outside_main for passage in excerpt.passages or ()):
        warnings.append(_OUTSIDE_MAIN)
    has_more = excerpt.passages is None and excerpt.end < part.end
    view = evidence.model_copy(
        update={
            "content": content,
            "start_index": excerpt.start,
            "next_index": excerpt.end if has_more else None,
            "outline": excerpt.outline,
            "passages": excerpt.passages,
            "warnings": tuple(warnings),
        }
    )
    view._view = _View(snapshot, excerpt.labelled, None if links else excerpt.end)
    return view


def shows_targets(view: Evidence) -> bool:
    return view._view.end is None


def end_of(view: Evidence) -> int:
    """The index at which a slice ends."""
    end = view._view.end
    return (view.next_index or view.start_index + len(view.content)) if end is None else end


def fences_around(view: Evidence) -> tuple[str, str]:
    """The fences that a slice lacks if it starts or ends in a code block. Passages have theirs already."""
    if view.passages is not None:
        return "", ""
    part = part_at(snapshot_of(view).document, view.start_index)
    start, end = part.own(view.start_index, end_of(view))
    return fence_at(part.document.structure, start), fence_at(part.document.structure, end)


def shows_outside(view: Evidence) -> bool:
    """Whether any of the view's text lies outside the main content."""
    return _OUTSIDE_MAIN in view.warnings


def json_pieces(evidence: Evidence, *, list_links: bool = False) -> Iterator[bytes]:
    """`model_dump_json` in pieces, so that an event loop can pause while it writes a long content.

    `list_links` adds the field `links`.
    """
    content = evidence.content
    if len(content) <= _JSON_PIECE_LENGTH and not list_links:
        yield evidence.model_dump_json().encode()
        return
    # A quotation mark inside a JSON string is escaped, so a page's title cannot imitate this key.
    before, key, after = to_json(evidence.model_copy(update={"content": ""})).partition(b',"content":"')
    yield before + key
    for start in range(0, len(content), _JSON_PIECE_LENGTH):
        yield to_json(content[start : start + _JSON_PIECE_LENGTH])[1:-1]
    if list_links:
        yield after.removesuffix(b"}") + b',"links":['
        for number, link in enumerate(listed_links(snapshot_of(evidence).document)):
            yield (b"," if number else b"") + to_json(link)
    yield b"]}" if list_links else after
