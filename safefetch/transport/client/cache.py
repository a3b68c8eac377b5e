"""The HTTP cache.

The hishel library applies RFC 9111: it says what may be stored and what is still fresh. The entries are
kept in our own storage, because hishel's has no bound in bytes and no checksum.

An entry is a version line, a SHA-256 line, a JSON line and the body. The hash covers the key, so an
entry that is damaged, or lies under another's key, is a miss.
"""

import json
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from email.utils import formatdate
from typing import TYPE_CHECKING

from safefetch.text.turns import sha256_in_turns
from safefetch.transport.client.cache_storage import CacheStorage
from safefetch.transport.reply import Reply, http_date

if TYPE_CHECKING:
    import hishel

Send = Callable[[dict[str, str]], Awaitable[Reply]]

HEADERS = ("age", "cache-control", "date", "etag", "expires", "last-modified", "vary")
_WORTH_KEEPING = ("cache-control", "etag", "expires", "last-modified")
_FIELD_LIST = re.compile(r"(no-cache|private)\s*=", re.IGNORECASE)
_LONGEST_HEADER = 4096
"""hishel reads a header a character at a time, on the event loop. A reply with a longer one is not stored."""
_YEAR_SECONDS = 365 * 86_400
_VERSION = b"safefetch-cache 1"
_STORED_FIELDS = (
    "status",
    "headers",
    "sha256",
    "address",
    "certificate_sha256",
    "fetched_at",
    "confirmed_at",
    "sets_cookies",
)


class HttpCache:
    def __init__(self, storage: CacheStorage, max_bytes: int, max_age: float) -> None:
        self._storage = storage
        self._max_age = max_age
        self._largest_body = max_bytes // 2

    async def get(self, key: str, send: Send, *, credentialed: bool, bypass: bool) -> Reply:
        """Return a fresh stored reply, or else call `send` with any conditional headers.

        `key` already covers every request header that can differ between our requests, so hishel is given a
        request with no headers.
        """
        stored = None if bypass else await _unpack(key, await self._storage.get(key))
        reply = None if stored else await send({})
        if reply and not bypass and not any(name in reply.headers for name in _WORTH_KEEPING):
            return reply

        import hishel

        # The key includes any credential, so only requests with that credential can read the entry. For those
        # we are a private cache in RFC 9111's terms.
        options = hishel.CacheOptions(shared=not credentialed)
        request = hishel.Request("GET", key)
        if stored:
            entry = hishel.Entry(uuid.UUID(int=0), request, _response(stored))
            # A site may call its page fresh for a year, and then change it. So its word holds only briefly.
            is_recent = 0 <= time.time() - (stored.confirmed_at or stored.fetched_at) < self._max_age
            asking = hishel.Headers({} if is_recent else {"cache-control": "no-cache"})
            state = hishel.IdleClient(options).next(replace(request, headers=asking), [entry])
            if not isinstance(state, hishel.NeedRevalidation):
                return stored
            conditions = {name: value for name, value in state.request.headers.items() if name not in asking}
            reply = await send(conditions)
            if reply.status == 304:
                renewed = state.next(_response(reply))
                if isinstance(renewed, hishel.NeedToBeUpdated):
                    headers = dict(renewed.updating_entries[0].response.headers)
                    reply = replace(stored, headers=headers, confirmed_at=reply.fetched_at)
                else:
                    reply = None
        reply = reply or await send({})

        verdict = hishel.CacheMiss(options, request).next(_response(reply))
        whole = not reply.end_unconfirmed and len(reply.body) <= self._largest_body
        if isinstance(verdict, hishel.StoreAndUse) and whole and reply.headers.get("vary") != "*":
            headers = dict(verdict.response.headers)
            await self._storage.put(key, await _pack(key, replace(reply, headers=headers)))
        elif stored or bypass:
            await self._storage.delete(key)
        return reply


def _response(reply: Reply) -> "hishel.Response":
    """Convert a reply for hishel, rewriting the headers that it would misread.

    hishel computes an entry's age from its Date. The Age header is therefore folded into Date, which becomes
    the time, on our clock, at which the reply's age was zero.
    """
    import hishel

    headers, now = dict(reply.headers), time.time()
    if any(len(headers.get(name, "")) > _LONGEST_HEADER for name in HEADERS):
        headers = {"cache-control": "no-store"}
    age = re.match(r"[0-9]{1,9}", headers.pop("age", ""))
    dated = http_date(headers.get("date")) or now
    born = min(dated, now - (int(age[0]) if age else 0))
    headers["date"] = formatdate(born, usegmt=True)
    if "cache-control" in headers:
        # `no-cache` and `private` may list header fields, and a cache may ignore the list (RFC 9111, 5.2.2.4
        # and 5.2.2.7). We do, because hishel would drop the listed fields, even Location.
        headers["cache-control"] = _FIELD_LIST.sub(r"\1, fields=", headers["cache-control"])
    if "expires" in headers:  # An invalid Expires means that the reply has already expired (RFC 9111, 5.3).
        lifetime = (http_date(headers["expires"]) or dated) - dated
        headers["expires"] = formatdate(born + min(max(lifetime, 0), _YEAR_SECONDS), usegmt=True)
    if not http_date(headers.get("last-modified")):
        headers.pop("last-modified", None)
    return hishel.Response(reply.status, hishel.Headers(headers))


async def _pack(key: str, reply: Reply) -> bytes:
    fields = json.dumps({name: getattr(reply, name) for name in _STORED_FIELDS}).encode()
    return b"\n".join((_VERSION, await _digest(key, fields, reply.body), fields, reply.body))


async def _unpack(key: str, entry: bytes | None) -> Reply | None:
    try:
        version, digest, fields, body = (entry or b"").split(b"\n", 3)
        if version != _VERSION or digest != await _digest(key, fields, body):
            return None
        return Reply(**json.loads(fields), body=body, cached=True)
    except (ValueError, TypeError):
        return None


async def _digest(key: str, fields: bytes, body: bytes) -> bytes:
    return (await sha256_in_turns((key.encode(), fields, b"\n", body))).encode()
