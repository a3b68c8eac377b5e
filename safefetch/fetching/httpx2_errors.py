"""What a guarded transport raises in an httpx2 client. It is imported only when one sends a request."""

import httpx2

from safefetch.errors import FetchError


class GuardError(FetchError, httpx2.TransportError):
    _request: httpx2.Request | None = None


class GuardTimeout(GuardError, httpx2.TimeoutException):
    pass
