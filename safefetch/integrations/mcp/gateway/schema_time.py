"""A limit on the time that one server's schemas may take.

They are applied on the event loop, so a few nested references or a bad pattern would stop every server.
A thread would not help, because Python holds its lock while it matches a pattern. Only a signal ends that.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from safefetch.errors import FetchError

MAX_SECONDS = 3.0


class TooSlow(BaseException):
    """This is no `Exception`, because the code that it interrupts may catch those."""


def _interrupt(*_: object) -> NoReturn:
    raise TooSlow


@contextmanager
def time_limit() -> Iterator[None]:
    """Raise TooSlow in a block that uses too much processor time. Never await inside it."""
    if sys.platform == "win32":  # Windows has no such timer.
        yield
        return
    signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def refusal_if_slow(check: Callable[[], object]) -> FetchError | None:
    """Rehearse a check of arguments, because the gate itself cannot be interrupted safely."""
    try:
        with time_limit(), suppress(Exception):  # The gate will meet the same fault, and report it.
            check()
    except TooSlow:
        return FetchError(
            "tool_failed",
            "Not run: checking the arguments against the server's schema takes too long.",
            "Do not repeat the call. Tell the user.",
        )
    return None
