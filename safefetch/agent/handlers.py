"""What each kind of tool supplies to the path in calls.py: how to decide a call, and how to run it.

A handler's `decide` returns a `Permit` if the call may run now, or a `Question` if the user must be
asked. The run step is part of the permit, so there is no way to run a call that was not decided.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from safefetch.agent.gate import Decision
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall
from safefetch.agent.tools import Tool

RESUMED = "resumed"
"""Passed as `approved_rule` for a call that was allowed, and that its own tool then paused."""


@dataclass(frozen=True)
class Question:
    """The call needs the user's approval, because of `rule`."""

    rule: str
    arguments: dict[str, Any] | None = None
    """The arguments to ask about, and to run if approved, in place of those that the model sent."""
    dry_run: Callable[[Run], Awaitable[str | None]] | None = None
    """Makes further text for the preview."""
    note: str | None = None
    """The gate's own further words for the person who is asked."""
    audit_fields: Mapping[str, Any] = field(default_factory=dict)
    """Added to the audit record of the decision."""


@dataclass(frozen=True)
class Permit:
    """The call may run, and the grant or budget that it needs has been spent."""

    decision: Decision
    execute: Callable[[Run], Awaitable[ToolResult | Question | None]]
    """Runs the call. If it had to stop part of the way, it returns a question when it needs approval to go
    on, and None when it has learned something that the decision did not allow for."""
    release: Callable[[], None] = lambda: None
    """Frees what `decide` reserved. It is always called, even if `execute` never was."""
    rule_on_error: str | None = None
    """The rule that the result names if the audit log or `execute` raises a `FetchError`."""
    audit_fields: Mapping[str, Any] = field(default_factory=dict)
    """Added to the audit record of the decision."""


class ToolHandler(Protocol):
    @property
    def tool(self) -> Tool: ...

    def decide(self, call: FrozenCall, approved_rule: str | None) -> Permit | Question:
        """Judge a call by its validated arguments, or raise a `FetchError` if no approval could allow it.

        If the user has just approved the call, `approved_rule` is the rule under which they were asked.
        Deciding and spending must share one `Ledger.change` block, or parallel calls could overspend.
        """
