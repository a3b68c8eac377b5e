"""Asking the user: the queue of calls that wait for an answer, and the preview that a person is shown.

The queue is part of the saved state and holds the frozen call itself. The host gets only a copy, an
`Approval`, and answers by its id, so the call that runs is always the one that was previewed.
"""

import json
import secrets
import sys
import threading
import time
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from safefetch.agent.gate import REASONS
from safefetch.agent.ledger import MAX_PENDING, MAX_REJECTIONS, Ledger, Refusal
from safefetch.agent.state import FrozenCall, PendingCall
from safefetch.policy.urls import parse_url

_MAX_DRY_RUN = 20_000
_PREVIEWED_SOURCES = 10
# Unicode calls these letters, marks and symbols, but they draw nothing.
_BLANK = (
    "VARIATION SELECTOR",
    "FILLER",
    "GRAPHEME JOINER",
    "PATTERN BLANK",
    "VOWEL INHERENT",
    "NULL NOTEHEAD",
)


@dataclass(frozen=True)
class Approval:
    """A call that waits for a person. This is a copy: changing it does not change what would run."""

    id: str
    tool: str
    arguments: dict[str, Any]
    rule: str
    sources: tuple[str, ...]
    """The pages and tools whose untrusted text the model had read, oldest first."""
    expires_at: float
    dry_run: str | None = None
    note: str | None = None
    """What a plan would allow, or why the plan does not cover this call."""

    @property
    def site(self) -> str | None:
        """For a fetch, the origin that `Conversation.allow_site` would allow."""
        return parse_url(self.arguments["url"]).origin if self.tool == "fetch" else None

    @property
    def reason(self) -> str:
        return REASONS.get(self.rule, self.rule)

    @property
    def preview(self) -> str:
        """Plain text with every value in full. No value can start a line or hide a character."""
        lines = [f"Call: {self.tool}"]
        lines += [f"  {name} = {json.dumps(v, ensure_ascii=False)}" for name, v in self.arguments.items()]
        if self.dry_run is not None:
            lines += ["Dry run:", *(f"  | {line}" for line in self.dry_run.split("\n"))]
        lines.append(f"Asked because {self.reason}.")
        lines += self.note.split("\n") if self.note else []
        if self.sources:
            lines += ["Read before this call:", *(f"  {s}" for s in self.sources[-_PREVIEWED_SOURCES:])]
            if len(self.sources) > _PREVIEWED_SOURCES:
                lines.append(f"  and {len(self.sources) - _PREVIEWED_SOURCES} earlier")
        return "\n".join("".join(map(_visible, line)) for line in lines)

    def __str__(self) -> str:
        return self.preview


class SiteAnswer(Enum):
    ALLOW = "allow this fetch and its whole site"


Approver = Callable[[Approval], bool | SiteAnswer | Awaitable[bool]]


def _visible(character: str) -> str:
    if character.isprintable() and (
        character.isascii() or not any(word in unicodedata.name(character, "") for word in _BLANK)
    ):
        return character
    return character.encode("unicode_escape").decode()


_terminal = threading.Lock()


def ask_in_terminal(approval: Approval) -> bool | SiteAnswer:
    """An approver that prints the preview to stderr and reads the answer, one question at a time."""
    site = f"To allow all of {approval.site} in this conversation, answer s.\n" if approval.site else ""
    with _terminal:
        print(f"\n{approval.preview}\n{site}Allow? [y/N] ", end="", file=sys.stderr, flush=True)
        # Piped input may be untrusted text, and a line of it that says "yes" must not approve a call.
        if not (sys.stdin and sys.stdin.isatty()):
            print("no (stdin is not a terminal)", file=sys.stderr)
            return False
        reply = sys.stdin.readline().strip().lower()
    return SiteAnswer.ALLOW if site and reply in ("s", "site") else reply in ("y", "yes")


class Approvals:
    def __init__(self, ledger: Ledger, lifetime: float) -> None:
        self._ledger = ledger
        self._lifetime = lifetime

    def open(self, call: FrozenCall, rule: str, note: str | None, *, merge: bool) -> Approval:
        """Queue `call`. With `merge`, a call that is already waiting is not queued again."""
        with self._ledger.change() as state:
            self._ledger.check_rejections()
            now = time.time()
            state.pending = {
                key: pending for key, pending in state.pending.items() if pending.expires_at > now
            }
            # A framework pauses for each of its calls, so each needs an approval of its own.
            merge &= not state.framework_calls
            for approval_id, pending in state.pending.items():
                if merge and (pending.call.tool, pending.call.sent) == (call.tool, call.sent):
                    return _describe(approval_id, pending)
            if len(state.pending) >= MAX_PENDING:
                raise Refusal(
                    "too_many_pending",
                    "limit_reached",
                    f"This needs approval, and {MAX_PENDING} calls are waiting for it already.",
                    "Stop until the user has answered them.",
                )
            pending = PendingCall(
                call=call, rule=rule, note=note, sources=list(state.sources), expires_at=now + self._lifetime
            )
            approval_id = secrets.token_hex(16)
            state.pending[approval_id] = pending
            return _describe(approval_id, pending)

    def add_dry_run(self, approval: Approval, text: str | None) -> Approval:
        if text is not None and len(text) > _MAX_DRY_RUN:
            text = f"{text[:_MAX_DRY_RUN]}\n[{len(text) - _MAX_DRY_RUN} more characters]"
        with self._ledger.change() as state:
            if approval.id in state.pending:
                state.pending[approval.id].dry_run = text and text.encode(errors="backslashreplace").decode()
        return replace(approval, dry_run=text)

    def waiting(self) -> tuple[Approval, ...]:
        with self._ledger.read() as state:
            now = time.time()
            return tuple(_describe(key, held) for key, held in state.pending.items() if held.expires_at > now)

    def take(self, approval_id: str, answer: bool | None) -> PendingCall:
        """Remove a waiting call. Of any number of racing callers, one gets it."""
        with self._ledger.change() as state:
            pending = state.pending.pop(approval_id, None)
            if pending is None or pending.expires_at <= time.time():
                raise Refusal(
                    "approval_expired" if pending else "approval_unknown",
                    "approval_required",
                    "That approval has expired."
                    if pending
                    else "That approval is unknown or already settled.",
                    "Nothing was run this time. A new call asks again.",
                )
            if answer:
                state.rejection_times.clear()
            elif answer is not None:
                state.rejection_times = [*state.rejection_times, time.time()][-MAX_REJECTIONS:]
            return pending


def _describe(approval_id: str, pending: PendingCall) -> Approval:
    call, sources = pending.call, tuple(pending.sources)
    return Approval(
        approval_id,
        call.tool,
        json.loads(call.arguments),
        pending.rule,
        sources,
        pending.expires_at,
        pending.dry_run,
        pending.note,
    )
