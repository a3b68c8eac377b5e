"""The jobs that a hostile page could make slow, and how each is sent to a worker and back.

`run` does a job in the current process. To use a worker instead, the pool sends `request()`, the worker calls
the function that `ANSWERS` lists under the job's name, and the pool reads the reply with `result_of`.
`replies.py` is imported late because it needs pydantic, which would slow a worker's start.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

from safefetch.extraction.charsets import needs_detection
from safefetch.extraction.extract import extract, reported_as_fetch_errors
from safefetch.extraction.formats.table import format_of
from safefetch.extraction.options import Options
from safefetch.extraction.rendered.record import Record, View
from safefetch.extraction.resources import Need, Resource, Resources, ResourcesNeeded
from safefetch.text.document import Document, Heading
from safefetch.transport.client.robots_rules import QUICK_BYTES, QUICK_URL_LENGTH, RobotsFile
from safefetch.workers.listing_job import answer_listing
from safefetch.workers.packing import as_json, document_from, links_part, small_fields, text_parts
from safefetch.workers.wire import Part

if TYPE_CHECKING:
    from safefetch.evidence.excerpts import Excerpt, ExcerptRequest

Result = TypeVar("Result", covariant=True)
Parts = list[memoryview]


class Job(Protocol[Result]):
    @property
    def size(self) -> int:
        """The bytes or characters that it works on. Smaller jobs go first."""

    @property
    def is_quick(self) -> bool:
        """Whether it is sure to be done so soon that it needs no worker."""

    @property
    def needs_isolation(self) -> bool:
        """Whether it runs a parser that a hostile body could crash. Other jobs need only be stoppable."""

    def run(self) -> Result: ...

    def request(self) -> list[Part]: ...

    def result_of(self, reply: Parts) -> Result:
        """Raises the FetchError that the worker reported, or ValueError if the reply is malformed."""


@dataclass(frozen=True)
class ExtractJob:
    """Read a body. The answer is its document, or the resources that the reader needs first."""

    body: bytes
    options: Options

    @property
    def size(self) -> int:
        return len(self.body) + sum(
            len(each.body) for each in self.options.resources.answers.values() if each
        )

    @property
    def is_quick(self) -> bool:
        """Raises `unsupported_content` for a binary, as running it would."""
        row = format_of(self.body, self.options.content_type)
        return len(self.body) < row.quick_bytes and not self.needs_isolation

    @property
    def needs_isolation(self) -> bool:
        body, content_type = self.body, self.options.content_type
        return not format_of(body, content_type).quick_bytes or needs_detection(body, content_type)

    def run(self) -> Document | tuple[Need, ...]:
        try:
            return extract(self.body, self.options)
        except ResourcesNeeded as asked:
            return asked.needs

    def request(self) -> list[Part]:
        resources, answers = self.options.resources, self.options.resources.answers
        options = _plain_options(self.options)
        about = {url: each and vars(each) | {"body": None} for url, each in answers.items()}
        bodies = (each.body if each else b"" for each in answers.values())
        # The monotonic clock is the machine's, so a worker reads the same one.
        header = as_json([options, about, resources.may_ask, resources.deadline, resources.may_leave])
        return ["extract", header, self.body, *bodies]

    def result_of(self, reply: Parts) -> Document | tuple[Need, ...]:
        return _reading_from(reply)


def _plain_options(options: Options) -> dict[str, object]:
    return {name: value for name, value in vars(options).items() if name not in ("resources", "limits")}


def _reading_from(reply: Parts) -> Document | tuple[Need, ...]:
    from safefetch.workers.replies import check_document, parse_reply

    name, value = parse_reply(bytes(reply[0]), "document", "needs")
    if name == "needs":
        return tuple(value)
    document = document_from(dict(value), reply[1:])
    check_document(document)
    return document


def _answer_extract(request: Parts) -> list[Part]:
    options, about, *allowed = json.loads(bytes(request[0]))
    answers = {
        url: known and Resource(**known | {"body": bytes(body)})
        for (url, known), body in zip(about.items(), request[2:], strict=True)
    }
    resources = Resources(answers, *allowed)
    return _reading_parts(
        ExtractJob(bytes(request[1]), replace(Options(**options), resources=resources)).run()
    )


def _reading_parts(result: Document | tuple[Need, ...]) -> list[Part]:
    if not isinstance(result, Document):
        return [as_json({"needs": result})]
    links = (links_part(result.links), links_part(result.visible_links))
    return [as_json({"document": small_fields(result)}), *text_parts(result), *links]


@dataclass(frozen=True)
class RenderedJob:
    """Read a browser's record of a page. The answer is its document, or the URL that it only leads to."""

    record: Record
    options: Options
    navigation: str | None
    is_quick: ClassVar[bool] = False
    needs_isolation: ClassVar[bool] = True

    @property
    def size(self) -> int:
        return len(self.record.snapshot)

    def run(self) -> Document | tuple[Need, ...]:
        from safefetch.extraction.rendered.read import read_rendered

        try:
            with reported_as_fetch_errors():
                return read_rendered(self.record, self.options, self.navigation)
        except ResourcesNeeded as asked:
            return asked.needs

    def request(self) -> list[Part]:
        record, options = self.record, self.options
        views = [(view.pane_scroll, view.is_uncovered) for view in record.views]
        header = [_plain_options(options), options.resources.deadline, self.navigation, record.mark, views]
        header.append(list(record.frames))
        pictures = (picture for view in record.views for picture in (view.with_text, view.without_text))
        return ["rendered", as_json(header), record.snapshot, *pictures]

    def result_of(self, reply: Parts) -> Document | tuple[Need, ...]:
        return _reading_from(reply)


def _answer_rendered(request: Parts) -> list[Part]:
    options, deadline, navigation, mark, about, frames = json.loads(bytes(request[0]))
    snapshot, *pictures = map(bytes, request[1:])
    views = tuple(
        View(shown, blank, *each)
        for shown, blank, each in zip(pictures[::2], pictures[1::2], about, strict=True)
    )
    options = replace(Options(**options), resources=Resources(deadline=deadline, may_leave=True))
    record = Record(snapshot, views, mark, frozenset(frames))
    return _reading_parts(RenderedJob(record, options, navigation).run())


@dataclass(frozen=True)
class ExcerptJob:
    """Choose the part of a document that answers a query, a fragment or a length."""

    document: Document
    wanted: "ExcerptRequest"
    needs_isolation: ClassVar[bool] = False

    @property
    def size(self) -> int:
        outside = self.document.outside
        return len(self.document.markdown) + (len(outside.markdown) if outside else 0)

    @property
    def is_quick(self) -> bool:
        from safefetch.evidence.excerpts import is_quick

        return is_quick(self.document, self.wanted)

    def run(self) -> "Excerpt":
        from safefetch.evidence.excerpts import choose_excerpt

        return choose_excerpt(self.document, self.wanted)

    def request(self) -> list[Part]:
        fields = {name: getattr(self.document, name) for name in ("syntax", "title", "anchors", "bookmarks")}
        # Python refuses to write a huge integer as text, and all that are past the end mean the same.
        start, length = min(self.wanted.start_index, sys.maxsize), self.wanted.max_length
        wanted = replace(self.wanted, start_index=start, max_length=length and min(length, sys.maxsize))
        return ["excerpt", as_json([wanted, fields]), *text_parts(self.document)]

    def result_of(self, reply: Parts) -> "Excerpt":
        from safefetch.workers.replies import check_excerpt, parse_reply

        excerpt: Excerpt = parse_reply(bytes(reply[0]), "excerpt")[1]
        check_excerpt(excerpt, self.document)
        return excerpt


def _answer_excerpt(request: Parts) -> list[Part]:
    from safefetch.evidence.excerpts import ExcerptRequest

    wanted, fields = json.loads(bytes(request[0]))
    fields["bookmarks"] = tuple(Heading(**each) for each in fields["bookmarks"])
    return [
        as_json({"excerpt": ExcerptJob(document_from(fields, request[1:]), ExcerptRequest(**wanted)).run()})
    ]


@dataclass(frozen=True)
class RobotsJob:
    """Say whether a site's robots.txt lets us fetch a URL."""

    file: RobotsFile
    url: str
    needs_isolation: ClassVar[bool] = False

    @property
    def size(self) -> int:
        return len(self.file.body)

    @property
    def is_quick(self) -> bool:
        return self.size * max(len(self.url), QUICK_URL_LENGTH) <= QUICK_BYTES * QUICK_URL_LENGTH

    def run(self) -> bool:
        return self.file.allows(self.url)

    def request(self) -> list[Part]:
        return ["robots", as_json([self.file.user_agent, self.url]), self.file.body]

    def result_of(self, reply: Parts) -> bool:
        from safefetch.workers.replies import parse_reply

        return bool(parse_reply(bytes(reply[0]), "allowed")[1])


# A worker parses a site's file once, not for each page.
_remembered_robots = lru_cache(maxsize=16)(RobotsFile)


def _answer_robots(request: Parts) -> list[Part]:
    user_agent, url = json.loads(bytes(request[0]))
    return [as_json({"allowed": _remembered_robots(bytes(request[1]), user_agent).allows(url)})]


ANSWERS: dict[str, Callable[[Parts], list[Part]]] = {
    "extract": _answer_extract,
    "rendered": _answer_rendered,
    "excerpt": _answer_excerpt,
    "robots": _answer_robots,
    "listing": answer_listing,
}
