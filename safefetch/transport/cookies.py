"""The cookies of one chain of redirects. They are never stored, and no other call sees them.

Many sites set a cookie on one hop and check for it on a later one. The standard library's jar applies each
cookie's domain, path and expiry. This module adds the rules of RFC 6265 that it lacks.
"""

from collections.abc import Sequence
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from safefetch.policy.domains import site_of
from safefetch.policy.target import Target


class _SameSitePolicy(DefaultCookiePolicy):
    """A cookie may not be set for a public suffix, such as co.uk or github.io (RFC 6265, 5.3, step 5)."""

    site = ""

    def set_ok(self, cookie: Cookie, request: Request) -> bool:
        is_within_site = not cookie.domain_specified or cookie.domain.endswith(f".{self.site}")
        return is_within_site and super().set_ok(cookie, request)


class Cookies:
    def __init__(self) -> None:
        # Without this flag, a cookie with no Domain would go to its host's subdomains too.
        self._policy = _SameSitePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        self._jar = CookieJar(self._policy)

    def store(self, source: Target, set_cookie_lines: Sequence[str]) -> None:
        headers = Message()
        for line in set_cookie_lines:
            headers["Set-Cookie"] = line
        response: Any = SimpleNamespace(info=lambda: headers)
        self._policy.site = site_of(source)
        self._jar.extract_cookies(response, _as_request(source))

    def header_for(self, target: Target) -> str | None:
        request = _as_request(target)
        self._jar.add_cookie_header(request)
        return request.get_header("Cookie")


def _as_request(target: Target) -> Request:
    """The jar only reads this object. Nothing is sent with it."""
    # The jar would take a name with no dot, such as `wiki`, for `wiki.local`, which is another host.
    is_single_label = target.literal is None and "." not in target.host
    return Request((f"https://{target.host}.invalid" if is_single_label else target.origin) + target.path)
