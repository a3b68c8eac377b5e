"""A guarded GET, from robots.txt to the last redirect.

Each hop goes through the methods of `Client` in the order that they are written: robots.txt, the cache,
retries and pacing, and then one exchange with the guard.
"""

import asyncio
import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from safefetch.errors import FetchError
from safefetch.policy.credentials import scrubber_for
from safefetch.policy.domains import site_of
from safefetch.policy.models import Policy
from safefetch.policy.urls import Target
from safefetch.text.turns import in_turns, sha256_in_turns
from safefetch.transport.call import FetchCall
from safefetch.transport.chain import Chain
from safefetch.transport.client import cache, robots, robots_rules
from safefetch.transport.client.crawl_hooks import CrawlHooks, NotModified
from safefetch.transport.client.per_loop import PerLoop
from safefetch.transport.client.resource_memory import ResourceMemory
from safefetch.transport.client.retry import status_error, with_retries
from safefetch.transport.client.store import Store
from safefetch.transport.decode import ACCEPT_ENCODING
from safefetch.transport.exchange import REDIRECTS, Response, exchange
from safefetch.transport.pool import route_of
from safefetch.transport.reply import Reply

_FOLLOWED = REDIRECTS | {300}
"""Status 300 lists choices, and its Location is the one that the server prefers (RFC 9110, 15.4.1)."""
RESOURCE_HEADERS = ("access-control-allow-origin", "cross-origin-resource-policy", "x-content-type-options")
"""These decide whether a browser lets a page use a resource."""
_KEPT_HEADERS = ("content-type", "location", "refresh", "x-robots-tag", *cache.HEADERS, *RESOURCE_HEADERS)
_NOT_FOR_A_BROWSER = frozenset(
    {"connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding", "set-cookie"}
    | {"alt-svc", "nel", "report-to", "reporting-endpoints", "speculation-rules", "use-as-dictionary"}
    | {"accept-ch", "critical-ch", "clear-site-data", "www-authenticate", "proxy-authenticate"}
)
"""A browser needs all the other headers. These describe the connection, or only prompt more requests."""
_NOT_IN_KEYS: dict[str, Any] = {
    "cache": {"max_age"},
    "network": {"transports_send_keys"},
    "extraction": {"linked_styles"},
    "conversation": {"known"},
    "rendering": True,
    "tools": True,
}
"""Settings that cannot change a reply or the right to see it. Stored entries outlive a change to these."""
_ERROR_BODY_BYTES = 65_536
_ERROR_BODY_SECONDS = 0.5


@dataclass
class Allowance:
    """What the resources of one page may still cost. A request that fails is charged like any other."""

    requests: int
    bytes: int
    sent_at: dict[str, float] = field(default_factory=dict)
    """When each URL's request left the queue for a connection, by `time.monotonic`."""

    def spend_request(self) -> None:
        if self.requests <= 0 or self.bytes <= 0:
            raise FetchError("too_large", "The page has asked for too much.")
        self.requests -= 1


@dataclass(frozen=True)
class Wanted:
    """What the caller accepts. The checks are callbacks because the transport knows nothing of formats."""

    accept: str
    max_bytes: int
    allowance: Allowance | None = None
    """Set for a resource of a page. As in a browser, that gets no robots.txt, pacing or retries."""
    check_headers: Callable[[int, Mapping[str, str]], None] = lambda status, headers: None
    """Raises for a successful response whose body is not worth downloading."""
    explain: Callable[[int, bytes, Mapping[str, str]], None] = lambda status, start, headers: None
    """Called with an error response's first bytes. It may raise a more exact error, such as a bot wall."""
    any_status: bool = False
    """A script reads an error's status and body itself, so those are a reply like any other."""
    remember: bool = True
    """Whether a resource may be shared and kept for a while, although its server says nothing of caching."""
    crawl: CrawlHooks | None = None


class Client:
    def __init__(self, policy: Policy, store: Store, ask_robots: robots.AskRobots) -> None:
        self._policy = policy
        self._store = store
        self._loops = PerLoop(policy)
        self._robots = robots.Robots(policy.network.user_agent, ask_robots)
        storage = store.cache_storage(policy.cache)
        self._cache = cache.HttpCache(storage, policy.cache.max_bytes, policy.cache.max_age)
        self._resources = ResourceMemory(policy.cache)
        self._renders = policy.rendering.when != "never"
        settings = policy.model_dump_json(exclude=_NOT_IN_KEYS) + (" for a browser" if self._renders else "")
        self._fingerprint = hashlib.sha256(settings.encode()).hexdigest()

    def close(self) -> None:
        self._loops.close()

    async def get(self, chain: Chain, wanted: Wanted, *, use_cache: bool, alone: bool = False) -> Reply:
        """Follow redirects, adding each one to `chain`, and return the final reply.

        With `alone`, the first hop's reply comes from neither the cache nor another call's request.
        """
        while True:
            if wanted.allowance:
                wanted.allowance.spend_request()
            elif self._policy.politeness.robots == "obey":
                await self._obey_robots(chain.target, chain.call)
            reply = await self._hop(chain, wanted, use_cache, alone)
            if wanted.crawl and reply.status == 304:
                raise NotModified(reply)
            if reply.status not in _FOLLOWED:
                return reply
            if not (alone := reply.lacks_its_cookies):
                chain.follow(reply.headers["location"], reply)

    async def relay(
        self,
        chain: Chain,
        wanted: Wanted,
        method: str,
        headers: dict[str, str],
        body: bytes,
        *,
        use_cache: bool,
    ) -> Reply:
        """One hop of a browser's request. The browser follows a redirect itself, by asking again."""
        assert wanted.allowance
        wanted.allowance.spend_request()
        credentials = {} if method == "OPTIONS" else chain.credentials()  # A preflight has none (Fetch, 4.8).
        replaced = {name.lower() for name in credentials} | {"cookie"}
        cookies = next(({"Cookie": value} for name, value in headers.items() if name.lower() == "cookie"), {})
        headers = {
            name: value for name, value in headers.items() if name.lower() not in replaced
        } | credentials
        if method == "GET" and not cookies:
            reply = await self._shared(chain, headers, wanted, use_cache)
            if not (reply.lacks_its_cookies and not wanted.remember):
                return reply
        content = None
        if method == "POST":
            content, headers["Content-Length"] = body, str(len(body))
        return await self._request(
            chain.target, _with_cookies(headers, cookies), chain.call, wanted, method, content
        )

    async def _obey_robots(self, target: Target, call: FetchCall) -> None:
        if target.path != "/robots.txt":
            await self._robots.check(await self.robots_file(target, call), target)

    async def robots_file(self, target: Target, call: FetchCall) -> robots_rules.RobotsFile:
        return self._robots.known(target.origin) or await self._loops.current().coalescer.share(
            route_of(target, self._policy),
            lambda: self._robots.learn(target.origin, lambda: self._download_robots(target, call)),
        )

    async def _download_robots(self, page: Target, call: FetchCall) -> bytes:
        path = "/robots.txt"
        start = replace(page, url=f"https://{page.authority}{path}", path=path, query="", fragment="")
        chain = Chain(start, self._policy, call, max_redirects=robots.MAX_REDIRECTS)
        reply = None
        try:
            while True:
                headers = {"Accept": "text/plain, */*;q=0.5", **chain.cookies()}
                reply = await self._request(chain.target, headers, call, None)
                if reply.status not in _FOLLOWED:
                    return reply.body
                chain.follow(reply.headers["location"], reply)
        except FetchError as error:
            # Mention robots.txt only if the host answered. Otherwise the fault is not with that file.
            if reply or error.code in ("server_error", "bad_response", "too_large"):
                error.message = f"robots.txt could not be read. {error.message}"
            raise

    async def _hop(self, chain: Chain, wanted: Wanted, use_cache: bool, alone: bool) -> Reply:
        target, credentials, cookies = chain.target, chain.credentials(), chain.cookies()
        headers = {"Accept": wanted.accept, **credentials}
        if wanted.crawl:
            headers |= (conditions := wanted.crawl.conditions(target))
            # A crawl reads each page once, so it would only push other pages out of a cache in memory.
            alone = alone or bool(conditions) or not self._policy.cache.directory
        if alone or cookies:  # A reply to this call's cookies is for this call only.
            return await self._request(target, _with_cookies(headers, cookies), chain.call, wanted)
        return await self._shared(chain, headers, wanted, use_cache)

    async def _shared(self, chain: Chain, headers: dict[str, str], wanted: Wanted, use_cache: bool) -> Reply:
        target = chain.target
        # The cache and concurrent callers share one reply for each key. The key must therefore cover all that
        # can change the reply or the right to see it: the policy, the URL, the route and the headers.
        identity: tuple[object, ...] = (
            self._fingerprint,
            target.url,
            route_of(target, self._policy),
            headers,
        )
        identity += ("any status",) * wanted.any_status
        key = hashlib.sha256(repr(identity).encode()).hexdigest()

        own_cookies: tuple[str, ...] = ()

        async def send(conditions: dict[str, str]) -> Reply:
            nonlocal own_cookies
            reply = await self._request(target, headers | conditions, chain.call, wanted)
            own_cookies = reply.cookies
            return replace(reply, cookies=()) if own_cookies else reply

        async def answer() -> Reply:
            if not self._policy.cache.enabled:
                return await send({})
            return await self._cache.get(
                key, send, credentialed=bool(chain.credentials()), bypass=not use_cache
            )

        share = partial(self._loops.current().coalescer.share, (key, use_cache, wanted.max_bytes), answer)
        if not wanted.remember:  # A script's data may be meant for one visitor, as a token is.
            reply = await answer()
        elif wanted.allowance:
            # A browser's slow requests are not remembered, because an application is nothing without them.
            sent_at = partial(({} if wanted.any_status else wanted.allowance.sent_at).get, target.url)
            reply = await self._resources.get(key, share, sent_at, bypass=not use_cache)
        else:
            reply = await share()
        return replace(reply, cookies=own_cookies) if own_cookies else reply

    async def _request(
        self,
        target: Target,
        headers: dict[str, str],
        call: FetchCall,
        wanted: Wanted | None,
        method: str = "GET",
        content: bytes | None = None,
    ) -> Reply:
        """One hop, with retries. `wanted` is None for robots.txt."""
        pool, allowance = self._loops.current().pool, wanted and wanted.allowance
        conditional = any(name.lower().startswith("if-") for name in headers)
        headers = {
            "User-Agent": self._policy.network.user_agent,
            "Accept-Encoding": ACCEPT_ENCODING,
        } | headers
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]

        crawl = wanted.crawl if wanted else None

        async def attempt() -> Reply:
            await call.recorded()
            while True:
                async with crawl.turn(target) if crawl else nullcontext(), pool.slot(target.host):
                    if allowance:
                        allowance.sent_at[target.url] = time.monotonic()
                    else:
                        await self._pace(target, call)
                    if not (crawl and crawl.is_paused(target)):
                        return await send()

        async def send() -> Reply:
            async with exchange(pool, target, encoded, method, content) as response:
                body = b""
                try:
                    body = await self._body(response, wanted, conditional)
                finally:
                    if crawl:
                        crawl.count(max(response.received, len(body)))
                    if allowance:
                        allowance.bytes -= response.received
                return await self._reply(response, body)

        return await (attempt() if allowance else with_retries(attempt, call, self._policy.limits.retries))

    async def _pace(self, target: Target, call: FetchCall) -> None:
        rate = self._policy.politeness.requests_per_second
        if not rate:
            return
        limit, patience = max(1, int(rate)), call.remaining
        wait = await self._store.book(f"site:{site_of(target)}", limit, limit / rate, patience)
        if wait > patience:
            raise FetchError(
                "rate_limited",
                "This site's turn would not come before the deadline.",
                "Try again later, or raise `politeness.requests_per_second`.",
                retry_after=round(wait, 3),
            )
        if wait:
            await asyncio.sleep(wait)

    async def _body(self, response: Response, wanted: Wanted | None, conditional: bool) -> bytes:
        status, max_bytes = response.status, (wanted or self._policy.limits).max_bytes
        if (status in _FOLLOWED and "location" in response.headers) or (status == 304 and conditional):
            await response.skip()
            return b""
        if wanted and wanted.any_status:
            body = await response.read(max_bytes)
            wanted.explain(status, body, response.headers)
            return body
        if status >= 400:
            start = b""
            # Report the status even if the error page is too slow or too broken to read.
            with suppress(FetchError, TimeoutError):
                async with asyncio.timeout(_ERROR_BODY_SECONDS):
                    start = await response.read(min(_ERROR_BODY_BYTES, max_bytes), truncate=True)
            if wanted:
                wanted.explain(status, start, response.headers)
            elif status < 500:  # RFC 9309, 2.3.1.3: a robots.txt that is not there sets no rules.
                return b""
            raise status_error(status, response.headers)
        if status >= 300 or status == 206:
            message = f"Status {status} leads nowhere, or is not an answer to what was asked."
            raise FetchError("bad_response", message, "Try another source.", http_status=status)
        if wanted is None:
            return await response.read(min(robots_rules.MAX_BYTES, max_bytes), truncate=True)
        wanted.check_headers(status, response.headers)
        return await response.read(max_bytes)

    async def _reply(self, response: Response, body: bytes) -> Reply:
        headers = {
            name: value
            for name, value in response.headers.items()
            if name in _KEPT_HEADERS or (self._renders and name not in _NOT_FOR_A_BROWSER)
        }
        cookies = response.cookies
        digest = await sha256_in_turns([body])
        if scrubber := scrubber_for(self._policy):
            if response.status in _FOLLOWED and scrubber.found_in(headers.get("location", "")):
                message = "A redirect was refused. Its URL holds a configured credential."
                raise FetchError("secret_in_url", message, "The site is leaking it. Tell its operator.")
            body = b"".join([piece async for piece in in_turns(scrubber.pieces(body))])
            headers = {name: scrubber.text(value) for name, value in headers.items()}
        return Reply(
            status=response.status,
            headers=headers,
            body=body,
            sha256=digest,
            address=response.address,
            certificate_sha256=response.certificate_sha256,
            fetched_at=time.time(),
            end_unconfirmed=response.end_unconfirmed,
            sets_cookies=bool(cookies),
            cookies=cookies,
        )


def _with_cookies(headers: dict[str, str], cookies: dict[str, str]) -> dict[str, str]:
    """A credential may be a Cookie header itself, and a request has only one (RFC 6265, 5.4)."""
    name = next((name for name in headers if name.lower() == "cookie"), None)
    return headers | ({name: f"{headers[name]}; {cookies['Cookie']}"} if name and cookies else cookies)
