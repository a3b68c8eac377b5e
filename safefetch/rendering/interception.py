"""Answers each request that a page makes. Nothing is ever let through for the browser to send.

A paused request names its frame, but not its context. So a request is passed on only if its frame is known to
be this page's, together with the answer that gave that frame its document. That also refuses service workers,
shared workers, popups, and whatever the browser's previous page sent as it closed.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple
from urllib.parse import urlsplit

from safefetch.rendering.devtools import Connection, Fields
from safefetch.text.turns import in_turns

_NEEDED_FOR_TEXT = ("Document", "Script", "Stylesheet", "XHR", "Fetch", "EventSource", "Preflight", "Other")
_MOST_EVENTS = 3000
"""A page that makes more requests than this, even refused ones, is stopped."""
_PIECE = 3 << 18
_STAND_IN = '<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16" style="background:{}"/>'
_HALF_GREY = "#80808080"
"""Text of any colour shows both on it and through it, as it may with the picture that it stands for."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[tuple[str, str]]
    body: bytes = field(repr=False)
    source: object = None
    """Whatever the answerer wants back with the requests that follow from this answer."""


class Request(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes
    kind: str
    """The protocol's `ResourceType`."""
    cause: object
    """The `source` of the document that asks, or of the redirect that led here."""
    is_redirect: bool
    is_framed: bool
    """It is a frame's request, or is for a frame's document."""


Answerer = Callable[[Request], Awaitable[Answer | None]]
"""None refuses the request."""


class Interception:
    def __init__(
        self, connection: Connection, top: str, page: Answer, ask: Answerer, *, strict: bool
    ) -> None:
        self.frames: dict[str, object] = {}
        """The `source` of each frame's document."""
        self.pending: dict[asyncio.Task[None], tuple[float, bool]] = {}
        """When each request began, and whether it is for a stream of events."""
        self.answered = 0
        self.navigation: str | None = None
        """Where the page tried to send its own window."""
        self.picture_mark: str | None = None
        """Once this is set, the page is held still. A picture whose URL ends with it is really fetched."""
        self.failure: BaseException | None = None
        self._connection, self._top, self._page, self._ask = connection, top, page, ask
        self._redirects: dict[str, object] = {}
        self._events, self._url = 0, ""
        self._has_foreign_frame = False
        stand_in = _STAND_IN.format("none" if strict else _HALF_GREY).encode()
        headers = [("content-type", "image/svg+xml"), ("access-control-allow-origin", "*")]
        self._stand_in = Answer(200, headers, stand_in)

    @property
    def is_flooded(self) -> bool:
        return self._events > _MOST_EVENTS

    def attach(self, frame: str, parent: str) -> None:
        """A frame with no URL of its own, such as a `srcdoc`, acts for its parent."""
        if parent in self.frames:
            self.frames.setdefault(frame, self.frames[parent])

    def fail_pending(self) -> None:
        for task in self.pending:
            task.cancel()

    def on_paused(self, event: Fields) -> None:
        self._events += 1
        if not self.is_flooded:  # Otherwise it stays paused, which costs nothing and slows the page down.
            task = asyncio.create_task(self._settle(event))
            self.pending[task] = monotonic(), _header(event, "accept") == "text/event-stream"
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self.pending[task]
        self.answered += 1
        if not task.cancelled():
            self.failure = task.exception() or self.failure

    async def _settle(self, event: Fields) -> None:
        request, is_document, answer = event["requestId"], event["resourceType"] == "Document", None
        try:
            answer = await self._answer(event)
        finally:
            if answer is None:
                # An aborted navigation leaves the document where it is. Other failures show an error page.
                reason = "Aborted" if is_document else "BlockedByClient"
                self._connection.send("Fetch.failRequest", requestId=request, errorReason=reason)
        if answer is None:
            return
        if 300 <= answer.status < 400:
            self._redirects[request] = answer.source
        elif is_document:
            self.frames[event["frameId"]] = answer.source
            self._has_foreign_frame |= urlsplit(event["request"]["url"]).netloc != urlsplit(self._url).netloc
        pieces = (
            b64encode(answer.body[start : start + _PIECE]) for start in range(0, len(answer.body), _PIECE)
        )
        lines = "\0".join(f"{name}: {value}" for name, value in answer.headers)
        self._connection.send(
            "Fetch.fulfillRequest",
            requestId=request,
            responseCode=answer.status,
            responsePhrase="-",  # Chromium refuses a status that it has no phrase for.
            binaryResponseHeaders=b64encode(lines.encode("latin-1", "replace")).decode(),
            encoded_body=b"".join([piece async for piece in in_turns(pieces)]),
        )

    async def _answer(self, event: Fields) -> Answer | None:
        asked, frame, kind = event["request"], event.get("frameId", ""), event["resourceType"]
        url, method = asked["url"], asked["method"]
        if kind == "Document" and not _header(event, "upgrade-insecure-requests"):
            return None  # A navigation has that header, and a download does not.
        if kind == "Document" and frame == self._top:
            if frame not in self.frames:
                self._url = url
                return self._page
            # A reload is not followed: with no cookies kept, it would only come to the same again.
            # A frame can send the window elsewhere too, and would borrow the page's rights by doing so.
            if method == "GET" and url != self._url and not (self.picture_mark or self._has_foreign_frame):
                self.navigation = url + asked.get("urlFragment", "")
            return None
        redirect = event.get("redirectedRequestId")
        cause = self._redirects.get(redirect) if redirect else self.frames.get(frame)
        if cause is None or not url.startswith("https://"):
            return None

        if kind == "Image" and not redirect:
            if not (self.picture_mark and url.endswith(self.picture_mark)):
                return self._stand_in
            url = url[: -len(self.picture_mark) - 1]
        elif kind != "Image" and (self.picture_mark or not _is_needed(event)):
            return None
        parts = asked.get("postDataEntries", [])
        if asked.get("hasPostData") and not (parts and all("bytes" in part for part in parts)):
            return None  # The body is a file or a stream.
        body = b"".join(b64decode(part["bytes"]) for part in parts)
        answer = await self._ask(
            Request(url, method, asked["headers"], body, kind, cause, bool(redirect), frame != self._top)
        )
        return answer or (self._stand_in if kind == "Image" else None)


def _is_needed(event: Fields) -> bool:
    """`Other` covers a worker's script, and also icons and prefetches."""
    is_guess = _header(event, "sec-purpose") or _header(event, "accept").startswith("image/")
    return event["resourceType"] in _NEEDED_FOR_TEXT and not is_guess


def _header(event: Fields, wanted: str) -> str:
    return next((value for name, value in event["request"]["headers"].items() if name.lower() == wanted), "")
