"""Host and Origin checks. They stop a page in a browser from using the service.

A page can post to loopback (it then sends its own Origin), or point its own name at our address
(DNS rebinding: the browser then sends that name as Host).
"""

import re

from starlette.datastructures import Headers

from safefetch.errors import FetchError
from safefetch.service.settings import Settings

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/\s*]+")


class HeaderRules:
    def __init__(self, settings: Settings) -> None:
        self._hosts = {"localhost", "127.0.0.1", "::1", *map(_host_name, settings.allowed_hosts)}
        self._origins = {origin.strip().lower().rstrip("/") for origin in settings.allowed_origins}
        if None in self._hosts or not all(map(_ORIGIN.fullmatch, self._origins)):
            raise FetchError(
                "invalid_arguments",
                "An allowed host or origin is malformed. There are no wildcards.",
                "Write --allowed-host fetch.corp.test, or --allowed-origin https://app.corp.test",
            )

    def check(self, headers: Headers, local_address: str) -> None:
        # A repeated header is joined with commas, so it matches nothing and the request is refused.
        host, origin = (",".join(headers.getlist(name)).lower() for name in ("host", "origin"))
        # DNS rebinding needs a name, so the IP address that the caller connected to is always a safe Host.
        # Health checks and metrics scrapers send that.
        if _host_name(host) not in {*self._hosts, local_address}:
            raise FetchError(
                "host_not_allowed",
                "The Host header does not name this service.",
                "The operator can add the name with --allowed-host.",
            )
        if origin and origin not in {*self._origins, f"http://{host}", f"https://{host}"}:
            raise FetchError(
                "origin_not_allowed",
                "Requests from this Origin are refused.",
                "The operator can add it with --allowed-origin.",
            )


def _host_name(authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority.strip().lower())
    return (match[1] or match[2].removesuffix(".")) if match else None
