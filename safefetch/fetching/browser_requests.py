"""The requests of a rendered page, sent through the guard under one budget.

Each is a branch of the chain of the document that asks, so it passes the rules for a redirect from that
document. A frame from another origin therefore has that origin's rights, and not the page's.
"""

import asyncio
import re
from dataclasses import replace
from typing import NamedTuple

from safefetch.errors import FetchError
from safefetch.extraction import bot_walls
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
        self._client, self._policy, self._page, self._use_cache = client, policy, page, use_cache
        self._bytes_left = _TIMES_MAX_BYTES * policy.limits.max_bytes
        """Counts what is handed to the browser, after decoding. The allowance counts what is downloaded."""
        self._allowance = Allowance(MAX_REQUESTS, self._bytes_left)
        self._running = asyncio.Semaphore(_AT_ONCE)

    def page_answer(self, reply: Reply) -> Answer:
        """The page itself, with the cookies that were set on the way to it."""
        earlier = self._page.cookies().get("Cookie", "").split("; ")
        cookies = (*(f"{pair}; Secure; HttpOnly; Path=/" for pair in earlier if pair), *reply.cookies)
        return _answer(_Source(self._page, replace(reply, cookies=cookies), self._page.target))

    async def answer(self, request: Request) -> Answer | None:
        if self.sent + self.refused >= MAX_REQUESTS or self._bytes_left <= 0:
            self.ran_out = True
            return None
        try:
            source = self._admit(request)
        except FetchError as error:
            self.refused += 1
            self._note("subrequest_denied", request, error)
            return None
        self.sent += 1
        try:
            async with self._running:
                reply = await self._send(source, request)
        except FetchError as error:
            if error.code == "audit_failed":
                raise
            self.met_challenge |= error.code == "bot_challenge"
            self.ran_out |= error.code == "too_large" and request.kind != "Image"
            self._note("subrequest_denied" if error.kind == "denied" else "subrequest_failed", request, error)
            return None
        is_document = request.kind == "Document" and not 300 <= reply.status < 400
        return _answer(_Source(source.chain, reply, source.chain.target if is_document else source.asker))

    def _admit(self, request: Request) -> _Source:
        """Raises unless the request may be sent. The result has the chain that ends in it."""
        assert isinstance(request.cause, _Source)
        chain, reply, asker = request.cause
        self._check_purpose(request, parse_url(request.url), chain)
        if request.is_redirect:
            chain.follow(request.url, replace(reply, cookies=()))
        else:
            chain = chain.branch(request.url, reply)
        return _Source(chain, reply, asker)

    def _check_purpose(self, request: Request, target: Target, cause: Chain) -> None:
        page, names = self._page.target, {name.lower(): value for name, value in request.headers.items()}
        if bot_walls.has_wall_marker(request.url) or bot_walls.is_challenge_service(target.host, target.path):
            self.met_challenge |= bot_walls.has_wall_marker(request.url)
            raise bot_walls.challenge_error()
        if len(request.body) > MAX_POST_BYTES or sum(map(len, [*names, *names.values()])) > _MAX_HEADER_BYTES:
            raise FetchError("request_too_large", "The request is too large.")
        # Frames share the page's process, so one from another origin must find nothing worth taking there.
        if request.kind == "Document" and target.origin != page.origin and self._policy.is_sensitive(page):
            raise FetchError("domain_not_allowed", "A sensitive page may not frame another origin.")
        # A sandboxed frame runs code that the page does not trust, and names its origin as "null".
        if self._policy.is_sensitive(target) and names.get("origin", target.origin) != target.origin:
            raise FetchError("origin_not_allowed", "Only a sensitive origin's own documents may ask it.")
        if request.method == "POST":
            since_page = cause.hops[len(self._page.hops) :]
            is_own = all(site_of(hop) == site_of(page) for hop in (*since_page, target))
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
        headers = {name: value for name, value in request.headers.items() if self._relays(name, source.chain)}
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


def _answer(source: _Source) -> Answer:
    reply = source.reply
    headers = [*reply.headers.items(), *(("set-cookie", line) for line in reply.cookies)]
    return Answer(reply.status, headers, reply.body, source._replace(reply=replace(reply, body=b"")))
