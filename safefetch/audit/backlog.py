"""Records on their way to the audit file. A thread writes them, so that no event loop waits for the file.

Whoever needs a record to be in the file before going on waits for its `Receipt`.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from safefetch.errors import FetchError

T = TypeVar("T")

WAIT_SECONDS = 10.0
MAX_WAITING = 10_000
_TOO_SLOW = "it is locked by another process, or its disk does not answer"


class Receipt:
    """Both ways of waiting raise `audit_failed` unless the record is in the file in time."""

    def __init__(self) -> None:
        self._problem: Future[str | None] = Future()
        # A running future cannot be cancelled, so a cancelled call's records are still written.
        self._problem.set_running_or_notify_cancel()

    def settle(self, problem: str | None) -> None:
        self._problem.set_result(problem)

    def wait(self) -> None:
        try:
            problem = self._problem.result(WAIT_SECONDS)
        except TimeoutError:
            problem = _TOO_SLOW
        if problem:
            raise audit_failed(problem)

    async def written(self, within: float = float("inf")) -> None:
        import asyncio  # `audit verify` needs none.

        if not self._problem.done():
            await asyncio.wait([asyncio.wrap_future(self._problem)], timeout=min(within, WAIT_SECONDS))
        if problem := self._problem.result() if self._problem.done() else _TOO_SLOW:
            raise audit_failed(problem)


class Backlog(Generic[T]):
    def __init__(self, write: Callable[[list[T]], str | None]) -> None:
        """`write` gets all the records that are waiting, in order. If it fails, it returns the reason."""
        self._write = write
        self._lock = threading.Lock()
        self._waiting: list[tuple[T, Receipt]] = []
        self._has_writer = False

    def add(self, record: T) -> Receipt:
        receipt = Receipt()
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                receipt.settle("too many records are waiting for it")
                return receipt
            self._waiting.append((record, receipt))
            if self._has_writer:
                return receipt
            self._has_writer = True
        try:
            # Python waits for a thread that is not a daemon, so no record is lost at exit.
            threading.Thread(target=self._drain, name="safefetch-audit", daemon=False).start()
        except RuntimeError:  # No thread can start while the interpreter exits.
            self._drain()
        return receipt

    def _drain(self) -> None:
        while True:
            with self._lock:
                batch, self._waiting = self._waiting, []
                if not batch:
                    self._has_writer = False
                    return
            try:
                problem = self._write([record for record, _ in batch])
            except Exception as error:  # The calls must fail, and later records must still find a writer.
                problem = f"writing raised {type(error).__name__}"
            if problem:
                logging.getLogger("safefetch").warning("%s", audit_failed(problem).message)
            for _, receipt in batch:
                receipt.settle(problem)


def audit_failed(reason: str) -> FetchError:
    return FetchError(
        "audit_failed",
        f"The audit log cannot be written: {reason}.",
        "The operator must check the log's path, permissions and free space.",
    )
