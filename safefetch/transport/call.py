"""One caller's fetch: its deadline, and the id that links its events."""

import os
import time
from typing import Any

from safefetch.audit.chain import AuditLog
from safefetch.audit.events import emit


class FetchCall:
    def __init__(self, timeout: float, log: AuditLog | None) -> None:
        self.attempts = 1
        self._id = os.urandom(6).hex()
        self._deadline = time.monotonic() + timeout
        self._log = log

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    def note(self, event: str, **fields: Any) -> None:
        emit(event, self._log, fetch_id=self._id, **fields)
