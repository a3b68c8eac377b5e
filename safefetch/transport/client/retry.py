"""Which statuses are failures, which failures are transient, and how long to wait before trying again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from safefetch.errors import FetchError
from safefetch.transport.call import FetchCall
from safefetch.transport.reply import http_date

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 4.0
_LONGEST_RETRY_AFTER = 7 * 86_400.0
_HINTS = {
    401: "The page needs a login. An operator can bind one to the origin under [[credentials]].",
    403: "The site refuses this client. Try another source.",
    404: "Check the URL, or look for the page's new address.",
    410: "The page is gone for good. Try another source.",
}


def status_error(status: int, headers: Mapping[str, str]) -> FetchError:
    message = f"The server answered with status {status}."
    wait = _retry_after(headers.get("retry-after", ""))
    later = "Try again later." if wait is None else f"Try again in {wait:.0f} s."
    if status == 429:
        return FetchError("rate_limited", message, later, http_status=status, retry_after=wait)
    if status == 408 or (status >= 500 and status not in (501, 505)):
        code = "http_error" if status == 408 else "server_error"
        return FetchError(code, message, later, retryable=True, http_status=status, retry_after=wait)
    code = "server_error" if status >= 500 else "http_error"
    hint = _HINTS.get(status, "Check the URL, or try another source.")
    return FetchError(code, message, hint, retryable=False, http_status=status, retry_after=wait)


async def with_retries(attempt: Callable[[], Awaitable[T]], call: FetchCall, retries: int) -> T:
    call.attempts = 1
    while True:
        try:
            return await attempt()
        except FetchError as error:
            error.attempts = call.attempts
            backoff = min(_FIRST_PAUSE_SECONDS * 2 ** min(call.attempts - 1, 8), _LONGEST_PAUSE_SECONDS)
            pause = (error.retry_after or 0) + random.uniform(backoff / 2, backoff)
            # If the pause would outlast the deadline, raise now. This error is more useful than a timeout.
            if not error.retryable or call.attempts > retries or pause >= call.remaining:
                raise
            call.note("retry_scheduled", code=error.code, attempt=call.attempts, pause=round(pause, 3))
        await asyncio.sleep(pause)
        call.attempts += 1


def _retry_after(value: str) -> float | None:
    """RFC 9110, 10.2.3: whole seconds, or a date."""
    value = value.strip()
    if value.isdecimal():
        seconds = float(value)
    elif date := http_date(value):
        seconds = float(round(date - time.time()))
    else:
        return None
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER)
