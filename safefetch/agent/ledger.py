"""A conversation's state behind its one lock, and the limits that are counted in it.

The state is reached only inside `read()` or `change()`. Each change raises its revision number, by which
`restore` tells an earlier state of the same conversation from a later one.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from safefetch.agent.state import MAX_URLS, FailureHistory, State, remember
from safefetch.errors import FetchError

MAX_FAILURES = 3
MAX_REJECTIONS = 5
MAX_PENDING = 20
_REPORTED_URLS = 10


class Refusal(FetchError):
    """An error that one of the conversation's own rules caused."""

    def __init__(
        self, rule: str, code: str, message: str, hint: str, retry_after: float | None = None
    ) -> None:
        super().__init__(code, message, hint, retryable=retry_after is not None, retry_after=retry_after)
        self.rule = rule


class Ledger:
    """With a `window`, in seconds, limits count only what happened within it."""

    def __init__(self, window: float | None) -> None:
        self.window = window
        self._state = State()
        self._lock = threading.RLock()

    @contextmanager
    def read(self) -> Iterator[State]:
        with self._lock:
            yield self._state

    @contextmanager
    def change(self) -> Iterator[State]:
        """Lock the state in order to change it. Never await inside the block.

        Check a grant or budget and spend it in the same block, or parallel calls could both spend it.
        """
        with self._lock:
            self._state.revision += 1
            yield self._state

    def restore(self, saved: State) -> None:
        with self._lock:
            current = self._state
            # An earlier state of this very conversation would bring back what has been spent since.
            if saved.id != current.id or saved.revision > current.revision:
                self._state = saved
                for url in current.given:
                    remember(saved.given, url, None, MAX_URLS)
            self._state.mark(
                untrusted=current.untrusted or saved.untrusted, private=current.private or saved.private
            )

    def check_fetches(self, limit: int) -> None:
        with self.read() as state:
            if self._count(state.fetch_times) < limit:
                return
            tried = [f"{url} ({outcome})" for url, outcome in state.tried.items()][-_REPORTED_URLS:]
            raise self._limit(
                "max_fetches",
                f"All {limit} fetches are used (max_fetches). Last tried: {'; '.join(tried) or 'nothing'}.",
                "Answer from the evidence so far: slices and queries of pages already read still work. "
                "More needs a higher conversation.max_fetches, which only the operator can set.",
                state.fetch_times,
            )

    def check_repeats(self, key: str) -> None:
        with self.read() as state:
            failures = state.failures.get(key)
            if failures and self._count(failures.times) >= MAX_FAILURES:
                raise self._limit(
                    "repeated_failure",
                    f"This call has failed {MAX_FAILURES} times ({failures.code}) and was not tried again.",
                    "Try another source or other arguments, or tell the user what failed.",
                    failures.times,
                )

    def note_outcome(self, key: str, error: FetchError | None) -> None:
        """Count a failure of `key`, or clear its count on success.

        A call that waits for approval, was rejected or met a limit has not failed, and is not counted.
        """
        if error and error.code in ("approval_required", "limit_reached"):
            return
        with self.change() as state:
            earlier = state.failures.pop(key, None)
            if error:
                times = [*(earlier.times if earlier else ()), time.time()][-MAX_FAILURES:]
                remember(state.failures, key, FailureHistory(code=error.code, times=times))

    def check_rejections(self) -> None:
        with self.read() as state:
            if self._count(state.rejection_times) >= MAX_REJECTIONS:
                raise self._limit(
                    "too_many_rejections",
                    f"This needs approval, and the user has rejected {MAX_REJECTIONS} calls in a row.",
                    "Stop, and ask the user how to go on.",
                    state.rejection_times,
                )

    def _count(self, times: list[float]) -> int:
        """Drop the times that have left the window, and count the rest."""
        if self.window is not None:
            start = time.time() - self.window
            times[:] = [moment for moment in times if moment > start]
        return len(times)

    def _limit(self, rule: str, message: str, hint: str, times: list[float]) -> Refusal:
        wait = None
        if self.window is not None and times:
            wait = round(max(0.0, times[0] + self.window - time.time()) + 0.05, 1)
        return Refusal(rule, "limit_reached", message, hint, wait)
