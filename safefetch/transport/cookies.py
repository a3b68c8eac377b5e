"""The cookies of one chain of redirects, by RFC 6265. They are never stored, and no other call sees them.

Many sites set a cookie on one hop and check for it on a later one. The standard library's jar is not used,
because it knows no public suffixes, and a server can make it hold the event loop for half a second.
"""

import re
import time
from typing import NamedTuple

from safefetch.policy.domains import covers, is_public_suffix, site_of
from safefetch.policy.target import Target
from safefetch.transport.reply import http_date

_MAX_COOKIES = 50
_MAX_ATTRIBUTES = 16
_MAX_HEADER_LENGTH = 32_768
_SECONDS = re.compile(r"-?[0-9]+")


class _Scope(NamedTuple):
    domain: str
    covers_subdomains: bool
    path: str

    def includes(self, target: Target) -> bool:
        is_host = covers([self.domain], target) if self.covers_subdomains else self.domain == target.host
        return is_host and (
            target.path == self.path or target.path.startswith(self.path.removesuffix("/") + "/")
        )


class Cookies:
    def __init__(self) -> None:
        self._pairs: dict[tuple[_Scope, str], str] = {}
        """Each `name=value`, by its scope and name. The oldest is first."""

    def store(self, source: Target, set_cookie_lines: tuple[str, ...]) -> None:
        for line in set_cookie_lines:
            pair, *rest = line.split(";", _MAX_ATTRIBUTES)
            name, equals, value = (part.strip(" \t") for part in pair.partition("="))
            attributes = {
                key.strip().lower(): each.strip() for key, _, each in (a.partition("=") for a in rest)
            }
            scope = _scope_of(attributes, source)
            if not (scope and name and equals):
                continue
            self._pairs[scope, name] = f"{name}={value}"
            if _has_expired(attributes):
                del self._pairs[scope, name]
            elif len(self._pairs) > _MAX_COOKIES:
                del self._pairs[next(iter(self._pairs))]

    def header_for(self, target: Target) -> str | None:
        """Cookies with longer paths come first (section 5.4). Those that do not fit are left out."""
        header = ""
        for (scope, _), pair in sorted(self._pairs.items(), key=lambda item: -len(item[0][0].path)):
            if scope.includes(target) and len(header) + len(pair) < _MAX_HEADER_LENGTH:
                header += f"; {pair}" if header else pair
        return header or None


def _scope_of(attributes: dict[str, str], source: Target) -> _Scope | None:
    """None if the Domain is not the source's own, or is a public suffix such as co.uk (section 5.3)."""
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = source.path.rpartition("/")[0] or "/"
    domain, site = attributes.get("domain", "").removeprefix(".").lower(), site_of(source)
    if not domain or (domain == source.host and ("." not in domain or is_public_suffix(domain))):
        return _Scope(source.host, False, path)
    is_own = covers([domain], source) and f".{domain}".endswith(f".{site}")
    return _Scope(domain, True, path) if is_own else None


def _has_expired(attributes: dict[str, str]) -> bool:
    """A call is too short for any other expiry to matter. This is how a server deletes a cookie."""
    if _SECONDS.fullmatch(max_age := attributes.get("max-age", "")):
        return float(max_age) <= 0
    expires = http_date(attributes.get("expires", "")[:100])
    return expires is not None and expires < time.time()
