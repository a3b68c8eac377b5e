"""The requests of a rendered page, sent through the guard under one budget.

Each is a branch of the chain of the document that asks, so it passes the rules for a redirect from that
document. A frame from another origin therefore has that origin's rights, and not the page's.
"""

import asyncio
import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from safefetch.errors import FetchError
from safefetch.extraction import bot_walls
from safefetch.extraction.charsets import charset_of
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.policy.secrets import loggable_url
from safefetch.policy.urls import Target, parse_url, shown_url
from safefetch.rendering.interception import Answer, Request
from safefetch.transport.chain import Chain
from safefetch.transport.client.get import Allowance, Client, Wanted
from safefetch.transport.reply import Reply

MAX_REQUESTS = 300
MAX_POST_BYTES = 65_536
_TIMES_MAX_BYTES = 3
"""All of a page's requests together may bring this many times `limits.max_bytes`."""
_MAX_HEADER_BYTES = 32_768
_AT_ONCE = 12
# The guard writes some of these itself. Others would make a GET or a POST act as another method, or would ask
# for an answer that is not whole.
_NOT_RELAYED = re.compile(
    r"host|connection|keep-alive|te|trailer|transfer-encoding|upgrade.*|expect|content-length|proxy-.*"
    r"|user-agent|accept-encoding|referer|sec-ch-.*|range|if-.*|x-(http-)?method(-override)?"
    r"|x-(original|rewrite)-url|(x-)?forwarded.*"
)
_SANDBOXED = re.compile(r"(^|[;,])\s*sandbox\b(?![^;,]*allow-same-origin)", re.IGNORECASE)


class _Source(NamedTuple):
    """A document or a redirect, from which further requests follow."""

    chain: Chain
    reply: Reply
    asker: Target
    """The document on whose behalf they are made."""


class BrowserRequests:
    """One call has one of these, however many pages its scripts lead it through."""

    def __init__(self, client: Client, policy: Policy, page: Chain, *, use_cache: bool) -> None:
        self.sent = self.refused = 0
        self.met_challenge = self.ran_out = False
        self.lacks_styles = self.lacks_content = False
        """A stylesheet could not be had, or the page's own site failed to give a script or its data."""
        self._client, self._policy, self._page, self._use_cache = client, policy, page, use_cache
        self._bytes_left = _TIMES_MAX_BYTES * policy.limits.max_bytes
        """Counts what is handed to the browser, after decoding. The allowance counts what is downloaded."""
        self._allowance = Allowance(MAX_REQUESTS, self._bytes_left)
        self._running = asyncio.Semaphore(_AT_ONCE)
        # A page whose requests hang must leave other calls a connection to that host.
        per_host = max(1, policy.politeness.connections_per_host - 1)
        self._running_at: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(per_host))

    def page_answer(self, reply: Reply) -> Answer:
        """The page itself, with the cookies that were set on the way to it."""
        earlier = self._page.cookies().get("Cookie", "").split("; ")
        cookies = (*(f"{pair}; Secure; HttpOnly; Path=/" for pair in earlier if pair), *reply.cookies)
        return self._for_browser(_Source(self._page, replace(reply, cookies=cookies), self._page.target))

    async def answer(self, request: Request) -> Answer | None:
        if self.sent + self.refused >= MAX_REQUESTS or self._bytes_left <= 0:
            self.ran_out = True
            return None
        try:
            source = self._admit(request)
        except FetchError as error:
            self.refused += 1
            self._note("subrequest_denied", request, error)
            self._note_lack(request, is_broken=False)
            return None
        self.sent += 1
        try:
            async with self._running_at[source.chain.target.host], self._running:
                reply = await self._send(source, request)
        except FetchError as error:
            if error.code == "audit_failed":
                raise
            is_denied = error.kind == "denied"  # A name's addresses are judged only now.
            self.sent -= is_denied
            self.refused += is_denied
            self.met_challenge |= error.code == "bot_challenge"
            self.ran_out |= error.code == "too_large" and request.kind != "Image"
            self._note("subrequest_denied" if is_denied else "subrequest_failed", request, error)
            self._note_lack(request, is_broken=not is_denied and self._is_own(source.chain.target))
            return None
        if reply.status >= 500 or reply.status == 429:
            self._note_lack(request, is_broken=self._is_own(source.chain.target))
        if request.kind != "Document" or 300 <= reply.status < 400:
            return self._for_browser(source._replace(reply=reply))
        # Anything but a page would leave the frame's old document in place, under the new one's name.
        return (
            self._for_browser(_Source(source.chain, reply, source.chain.target))
            if reply.is_web_page
            else None
        )

    def _is_own(self, target: Target) -> bool:
        return site_of(target) == site_of(self._page.target)

    def _note_lack(self, request: Request, *, is_broken: bool) -> None:
        self.lacks_styles |= request.kind == "Stylesheet"
        self.lacks_content |= is_broken and request.kind in ("Script", "XHR", "Fetch")

    def _admit(self, request: Request) -> _Source:
        """Raises unless the request may be sent. The result has the chain that ends in it."""
        assert isinstance(request.cause, _Source)
        chain, reply, asker = request.cause
        self._check_purpose(request, parse_url(request.url), chain)
        # A site runs code that it does not trust in frames and sandboxes, which must not borrow its rights.
        # Frames also share the page's process, so one from another origin must find nothing worth taking.
        is_sandboxed = _SANDBOXED.search(reply.headers.get("content-security-policy", ""))
        if self._policy.is_sensitive(self._page.target) and (request.is_framed or is_sandboxed):
            raise FetchError("domain_not_allowed", "A sensitive page's frames and sandboxes may ask nothing.")
        if request.is_redirect:
            chain.follow(request.url, replace(reply, cookies=()))
        else:
            chain = chain.branch(request.url, reply)
        return _Source(chain, reply, asker)

    def _check_purpose(self, request: Request, target: Target, cause: Chain) -> None:
        names = {name.lower(): value for name, value in request.headers.items()}
        if bot_walls.has_wall_marker(request.url) or bot_walls.is_challenge_service(target.host, target.path):
            self.met_challenge |= bot_walls.has_wall_marker(request.url)
            raise bot_walls.challenge_error()
        if len(request.body) > MAX_POST_BYTES or sum(map(len, [*names, *names.values()])) > _MAX_HEADER_BYTES:
            raise FetchError("request_too_large", "The request is too large.")
        if request.method == "POST":
            since_page = cause.hops[len(self._page.hops) :]
            is_own = all(map(self._is_own, (*since_page, target)))
            is_allowed = is_own and not self._policy.is_sensitive(target)
        elif request.method == "OPTIONS":
            is_allowed = "access-control-request-method" in names  # No script can set this header.
        else:
            is_allowed = request.method in ("GET", "HEAD")
        if not is_allowed:
            raise FetchError("method_not_allowed", "A page's scripts may not make this request.")

    async def _send(self, source: _Source, request: Request) -> Reply:
        if self._bytes_left <= 0:
            raise FetchError("too_large", "The page has asked for too much.")
        # The transport writes each character of a value as one byte.
        headers = {
            name: value.encode(errors="replace").decode("latin-1")
            for name, value in request.headers.items()
            if self._relays(name, source.chain)
        }
        if any(name.lower() == "referer" for name in request.headers):
            headers["Referer"] = f"{source.asker.origin}/"
        wanted = Wanted(
            "",
            self._policy.limits.max_bytes,
            self._allowance,
            explain=bot_walls.refuse_challenge,
            any_status=True,
            remember=request.kind in ("Script", "Stylesheet"),
        )
        try:
            reply = await self._client.relay(
                source.chain, wanted, request.method, headers, request.body, use_cache=self._use_cache
            )
        except FetchError as error:
            self._bytes_left -= wanted.max_bytes * (error.code == "too_large")
            raise
        self._bytes_left -= len(reply.body)
        if self._bytes_left < 0:
            raise FetchError("too_large", "The page has asked for too much.")
        return reply

    def _relays(self, name: str, chain: Chain) -> bool:
        # A cookie that answers a credential may be as good as the credential.
        if name.lower() == "cookie" and self._page.credentials():
            return bool(chain.credentials())
        return not _NOT_RELAYED.fullmatch(name.lower().replace("_", "-"))

    def _note(self, event: str, request: Request, error: FetchError) -> None:
        url = loggable_url(shown_url(request.url, self._policy) or "")
        self._page.call.note(event, url=url, code=error.code)

    def _for_browser(self, source: _Source) -> Answer:
        reply, scrubber = source.reply, scrubber_for(self._policy)
        # The transport scrubs an echoed credential from everything but cookies, which scripts can read too.
        cookies = (line for line in reply.cookies if not (scrubber and scrubber.found_in(line)))
        fields = reply.headers | (
            {"content-type": "text/html; charset=utf-8"} if _is_bare_utf8(reply) else {}
        )
        headers = [*fields.items(), *(("set-cookie", line) for line in cookies)]
        return Answer(reply.status, headers, reply.body, source._replace(reply=replace(reply, body=b"")))


def _is_bare_utf8(reply: Reply) -> bool:
    """The static reader takes a page that names no charset for UTF-8 if it can be, and a browser does not."""
    content_type = reply.headers.get("content-type", "").lower()
    if (
        not content_type.startswith("text/html")
        or charset_of(content_type)
        or b"charset" in reply.body[:1024].lower()
    ):
        return False
    try:
        reply.body.decode()
    except UnicodeDecodeError:
        return False
    return True
