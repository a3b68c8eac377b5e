"""One caller's fetch: its deadline, and the id that links its events."""

import os
import time
from typing import Any

from safefetch.audit.backlog import Receipt
from safefetch.audit.chain import AuditLog
from safefetch.audit.events import emit

_LAST_RECORD_SECONDS = 1.0


class FetchCall:
    def __init__(self, timeout: float, log: AuditLog | None) -> None:
        self.attempts = 1
        self._id = os.urandom(6).hex()
        self._deadline = time.monotonic() + timeout
        self._log = log
        self._receipts: list[Receipt] = []

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    def extend(self, seconds: float) -> None:
        """For a crawl, whose waits between requests are not the page's fault."""
        self._deadline += seconds

    def note(self, event: str, **fields: Any) -> None:
        if receipt := emit(event, self._log, fetch_id=self._id, **fields):
            self._receipts.append(receipt)

    async def recorded(self) -> None:
        """Wait until every event so far is in the audit log, or raise `audit_failed`."""
        for receipt in self._receipts:
            # The record of a missed deadline still needs a moment.
            await receipt.written(within=max(self.remaining, _LAST_RECORD_SECONDS))
