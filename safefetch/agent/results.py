"""The result of a tool call: text for the model, and details for the host."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from safefetch.agent.approvals import Approval
from safefetch.agent.ledger import Refusal
from safefetch.errors import FetchError

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence

Verdict = Literal["confirmed", "failed", "unknown"]


@dataclass(frozen=True)
class ToolResult:
    """`text` is for the model. All else is for the host."""

    text: str
    error: FetchError | None = None
    evidence: "Evidence | None" = None
    approval: Approval | None = None
    """Set while the call waits for `approve` or `reject`."""
    value: Any = None
    """What the tool's function returned."""
    verification: Verdict | None = None
    """The verdict of the tool's `verify` callback, if it has one."""
    rule: str | None = None
    """The rule that allowed or stopped the call."""
    call_id: str = ""
    """Names the call in the audit log."""

    @property
    def ok(self) -> bool:
        return self.error is None

    def __str__(self) -> str:
        return self.text

    @classmethod
    def failure(cls, error: FetchError) -> Self:
        # The URL is left out. The model knows which one it asked for, and a redirect's URL is text that a
        # server wrote, which must not reach the model without being marked as untrusted.
        fields = {**error.model_dump()["error"], "url": None, "next": _next_step(error)}
        body = {"status": "error", "error": {name: v for name, v in fields.items() if v not in (None, "")}}
        return cls(
            json.dumps(body, ensure_ascii=False),
            error,
            rule=error.rule if isinstance(error, Refusal) else None,
        )


def _next_step(error: FetchError) -> str:
    if error.retryable:
        return "retry"
    return "ask_user" if error.code in ("approval_required", "limit_reached", "audit_failed") else "revise"
