"""A conversation's state behind its one lock, and the limits that are counted in it.

The state is reached only inside `read()` or `change()`. Only a call can spend anything, and each leaves its
steps in the state. So `restore` can tell whether a saved state knows of all that has been spent.
"""

import os
import secrets
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from safefetch.agent.known import KnownValues
from safefetch.agent.state import FailureHistory, State, Step, remember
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


class ToolsOwnError(FetchError):
    """A failure of a framework's or a server's tool. That program has its own limits on repeats."""

    def __init__(self, message: str) -> None:
        super().__init__("tool_failed", message, "It may have taken effect. Tell the user.")


class Ledger:
    """With a `window`, in seconds, limits count only what happened within it."""

    def __init__(self, window: float | None, *, renders: bool, known: Collection[str] = ()) -> None:
        self.window = window
        self.renders = renders
        """Pages may be rendered, so URLs are noted whole, with their fragments."""
        self._known_in_policy = frozenset(known)
        self._state = State()
        self._lock = threading.RLock()
        self._names: dict[int, str] = {}
        """By process, because a fork copies this object and both copies may then take steps."""
        self._has_restored = False
        self._steps_taken = 0
        self._calls_under_way = 0
        self._left_at: dict[str, Step] = {}
        """The last step of each conversation that `restore` has replaced with another."""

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

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Whatever the block changes or spends is undone. Never await inside it."""
        with self._lock:
            real, self._state = self._state, self._state.model_copy(deep=True)
            try:
                yield
            finally:
                self._state = real

    def known_values(self) -> KnownValues:
        with self.read() as state:
            return KnownValues(state.messages, state.known, self._known_in_policy)

    @contextmanager
    def call_under_way(self) -> Iterator[None]:
        self._step(+1)
        try:
            yield
        finally:
            self._step(-1)

    @property
    def has_call_under_way(self) -> bool:
        return self._calls_under_way > 0

    def _step(self, calls: int) -> None:
        with self.change() as state:
            self._calls_under_way += calls
            self._steps_taken += 1
            state.take((self._names.setdefault(os.getpid(), secrets.token_hex(8)), self._steps_taken))

    def restore(self, saved: State) -> None:
        with self._lock:
            # This comes first, so that a host that goes on after a refusal has the flags of both.
            self._state.mark(untrusted=saved.untrusted, private=saved.private)
            if not self._is_ahead_of(saved):
                self._take_up(saved)

    def _is_ahead_of(self, saved: State) -> bool:
        current = self._state
        if saved.id != current.id or not current.includes(saved.last_step):
            return False
        return saved.last_step != current.last_step or saved.revision <= current.revision

    def _take_up(self, saved: State) -> None:
        current = self._state
        same_chat = saved.id == current.id
        if self._calls_under_way:
            raise FetchError(
                "invalid_arguments",
                "A state cannot be restored while a call is under way.",
                "Wait for the call to end, or restore into a new Conversation.",
            )
        if not saved.includes(current.last_step if same_chat else self._left_at.get(saved.id)):
            raise FetchError(
                "invalid_arguments",
                "This state lacks calls that have been made, and would bring back what they spent.",
                "Restore the latest state, under a lock. If a save was lost, use a new Conversation.",
            )
        if not same_chat and current.last_step:
            self._left_at[current.id] = current.last_step
        elif same_chat or not self._has_restored:
            # A message that was added before `restore` still counts, but one from another chat does not.
            saved.note_urls(saved.given, [url for url in current.given if url not in saved.given], whole=True)
            saved.note_messages(current.messages)
            saved.known |= current.known
            saved.sites |= current.sites
        saved.mark(untrusted=current.untrusted, private=current.private)
        self._state, self._has_restored = saved, True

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
        if isinstance(error, ToolsOwnError) or (
            error and error.code in ("approval_required", "limit_reached")
        ):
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
