"""The one path that every tool call takes.

1. Validate the model's arguments and freeze them, so that what is judged is what runs.
2. Decide. The tool's handler permits the call, or says what to ask the user.
3. Ask, if need be. An approved call goes back to step 2, since some limits hold despite an approval.
4. Run the call.
5. Record the result.

The proposal, the decision and the start of the call are each written to the audit log before the next
step, so a log that cannot be written stops the call. What differs between tools is in handlers.py.
"""

import logging
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from safefetch.agent import gate
from safefetch.agent.approvals import Approval, Approvals, Approver, SiteAnswer
from safefetch.agent.arguments import Arguments, read_arguments
from safefetch.agent.gate import Decision, Flags
from safefetch.agent.handlers import RESUMED, Permit, Question, ToolHandler
from safefetch.agent.ledger import Ledger, Refusal
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run, recorded
from safefetch.agent.state import FrozenCall, PendingCall, as_json, fingerprint, remember
from safefetch.audit.backlog import Receipt
from safefetch.audit.chain import AuditLog
from safefetch.audit.events import emit
from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line

_logger = logging.getLogger("safefetch")


class Terms(NamedTuple):
    """What a framework knows of a call, beyond its name and arguments."""

    flags: Flags | None = None
    """As they stood when the model wrote the call. It had not read the results of others in that reply."""
    must_ask: bool = False
    """The tool wants the user's approval even where the gate does not."""
    resumed: bool = False
    """The gate has allowed the call before, and the tool itself paused it."""


_USUAL_TERMS = Terms()
_TOOL_ASKS = Question("tool_asks")


class CallDispatcher:
    def __init__(
        self, ledger: Ledger, approvals: Approvals, approver: Approver | None, log: AuditLog | None
    ) -> None:
        self.handlers: dict[str, ToolHandler] = {}
        self._ledger = ledger
        self._approvals = approvals
        self._approver = approver
        self._log = log

    def handler(self, name: object) -> ToolHandler:
        if isinstance(name, str) and name in self.handlers:
            return self.handlers[name]
        message = f"There is no tool named {one_line(str(name)[:200], 64)!r}."
        raise Refusal("unknown_tool", "unknown_tool", message, f"Use one of: {', '.join(self.handlers)}.")

    async def propose(
        self, name: str, arguments: Arguments, run: Run, terms: Terms = _USUAL_TERMS
    ) -> ToolResult:
        """Take a call from the model along the whole path."""
        call_id = secrets.token_hex(12)
        with self._ledger.call_under_way():
            return await self._record(call_id, self._start(call_id, name, arguments, terms, run), run)

    async def ask_ahead(self, name: str, arguments: Arguments, run: Run, terms: Terms) -> Approval | None:
        """Take a call as far as step 3, if it needs a question. Any other call is left for `propose`.

        This is for a framework that must know whether to pause before it starts a call.
        """
        if self._approver is not None:
            return None
        try:
            call = self._freeze(secrets.token_hex(12), name, read_arguments(arguments), terms)
            question = self._rehearse(call) or (_TOOL_ASKS if terms.must_ask else None)
            if question is None:
                return None
            await recorded(self._audit("proposal", call.id, tool=name), run)
        except FetchError:
            return None
        with self._ledger.call_under_way():
            return (await self._record(call.id, self._ask(call, question, run), run)).approval

    async def answer(self, approval_id: str, answer: bool | None, run: Run) -> ToolResult:
        """Resume a call that waits at step 3: approve it, reject it, or (None) withdraw the question."""
        with self._ledger.call_under_way():
            try:
                pending = self._approvals.take(approval_id, answer)
            except Refusal as refusal:
                return ToolResult.failure(refusal)
            return await self._record(pending.call.id, self._resume(pending, answer, run), run)

    def allow_site(self, origin: str) -> None:
        """The record is not waited for. The decision about any fetch from that site is written after it."""
        with self._ledger.change() as state:
            emit("site_allowed", self._log, conversation=state.id, origin=origin)
            remember(state.sites, origin, None)

    async def _start(
        self, call_id: str, name: str, arguments: Arguments, terms: Terms, run: Run
    ) -> ToolResult:
        # An unknown name is not logged: it is the model's own text, and may hold private data.
        known = isinstance(name, str) and name in self.handlers
        await recorded(self._audit("proposal", call_id, tool=name if known else None), run)
        data = read_arguments(arguments)
        key = fingerprint(f"{name} {as_json(data)}")
        self._ledger.check_repeats(key)
        try:
            call = self._freeze(call_id, name, data, terms)
            if terms.must_ask and not terms.resumed:
                result = await self._ask(call, self._rehearse(call) or _TOOL_ASKS, run)
            else:
                result = await self._decide(call, RESUMED if terms.resumed else None, run)
        except FetchError as error:
            result = ToolResult.failure(error)
        self._ledger.note_outcome(key, result.error)
        return result

    def _freeze(self, call_id: str, name: str, data: dict[str, Any], terms: Terms) -> FrozenCall:
        """Step 1: validate."""
        call = self.handler(name).tool.freeze(call_id, data)
        call.flags = terms.flags
        return call

    def _rehearse(self, call: FrozenCall) -> Question | None:
        """What step 2 would ask. Nothing is spent."""
        with self._ledger.rehearsal():
            ruling = self.handler(call.tool).decide(call, None)
            if isinstance(ruling, Question):
                return ruling
            ruling.release()
            return None

    async def _decide(self, call: FrozenCall, approved_rule: str | None, run: Run) -> ToolResult:
        """Step 2: decide, and go on to ask or to run."""
        ruling = self.handler(call.tool).decide(call, approved_rule)
        if isinstance(ruling, Question):
            return await self._ask(call, ruling, run)
        return await self._run(call, ruling, run)

    async def _ask(self, call: FrozenCall, question: Question, run: Run) -> ToolResult:
        """Step 3: queue the call, and ask the approver. With no approver, the call waits for `answer`."""
        if question.arguments is not None:
            call = self.handler(call.tool).tool.freeze(call.id, question.arguments)
        asking = self._audit_decision(call, Decision(False, question.rule), "ask", **question.audit_fields)
        await recorded(asking, run)
        approval = self._approvals.open(call, question.rule, question.note, merge=self._approver is None)
        if question.dry_run:
            approval = self._approvals.add_dry_run(approval, await question.dry_run(run))
        if self._approver is None:
            hint = "Tell the user what you want to do and why, and wait. Do not seek another way to do it."
            error = Refusal(question.rule, "approval_required", f"Not run yet. {_why(question.rule)}", hint)
            return replace(ToolResult.failure(error), approval=approval)
        answer = await self._consult(self._approver, approval, run)
        return await self._resume(self._approvals.take(approval.id, answer), answer, run)

    async def _consult(self, approver: Approver, approval: Approval, run: Run) -> bool | None:
        """The approver's answer, or None if it failed. If it is interrupted, the question is withdrawn."""
        try:
            # Only True approves. An approver might return the user's reply, and the string "no" is truthy.
            answer = await run(partial(approver, approval))
            if answer is SiteAnswer.ALLOW and approval.site:
                self.allow_site(approval.site)
                return True
            return answer is True
        except Exception:
            _logger.exception("The approver failed, so the call was not run")
            return None
        except BaseException:
            with suppress(Refusal):
                self._approvals.take(approval.id, None)
            raise

    async def _resume(self, pending: PendingCall, answer: bool | None, run: Run) -> ToolResult:
        """The end of step 3: an approved call goes back to step 2, and any other is refused."""
        if answer:
            return await self._decide(pending.call, pending.rule, run)
        rule = "withdrawn" if answer is None else "rejected"
        await recorded(self._audit_decision(pending.call, Decision(False, rule), "deny"), run)
        outcome = "nobody could be asked" if answer is None else "the user rejected it"
        raise Refusal(
            rule,
            "approval_required",
            f"Not run: {outcome}. {_why(pending.rule)}",
            "Do not repeat it or seek another way to do it. Tell the user, and go on without it.",
        )

    async def _run(self, call: FrozenCall, permit: Permit, run: Run) -> ToolResult:
        """Step 4: run. A call that had to stop once it had started goes back to step 2 or 3."""
        try:
            await recorded(self._audit_decision(call, permit.decision, "allow", **permit.audit_fields), run)
            await recorded(self._audit("call", call.id, tool=call.tool), run)
            outcome = await permit.execute(run)
        except FetchError as error:
            return replace(ToolResult.failure(error), rule=permit.rule_on_error)
        finally:
            permit.release()
        if outcome is None:
            return await self._decide(call, None, run)
        if isinstance(outcome, Question):
            return await self._ask(call, outcome, run)
        return replace(outcome, rule=permit.decision.rule)

    async def _record(self, call_id: str, steps: Awaitable[ToolResult], run: Run) -> ToolResult:
        """Step 5: await the earlier steps, turn any failure of theirs into a result, and record it."""
        try:
            result = await steps
        except FetchError as error:
            result = ToolResult.failure(error)
        except Exception:
            _logger.exception("A tool call failed unexpectedly")
            result = ToolResult.failure(
                FetchError("tool_failed", "The call failed unexpectedly.", "Tell the user.")
            )
        except BaseException:
            with suppress(FetchError):
                self._audit("result", call_id, outcome="interrupted")
            raise
        # The call may have taken effect by now, so the model gets its result even if the log fails.
        with suppress(FetchError):
            outcome = result.error.code if result.error else "ok"
            evidence = result.evidence.id if result.evidence else None
            last = self._audit("result", call_id, outcome=outcome, rule=result.rule, evidence=evidence)
            if result.verification:
                last = self._audit("verification", call_id, verdict=result.verification)
            await recorded(last, run)
        return replace(result, call_id=call_id)

    def _audit_decision(
        self, call: FrozenCall, decision: Decision, verdict: str, **fields: Any
    ) -> Receipt | None:
        with self._ledger.read() as state:
            flags = vars(call.flags or state.flags)
        rule = {"rule": decision.rule, "bits": round(decision.bits, 3)}
        return self._audit("decision", call.id, tool=call.tool, verdict=verdict, **rule, **flags, **fields)

    def _audit(self, event: str, call_id: str, **fields: Any) -> Receipt | None:
        with self._ledger.read() as state:
            conversation = state.id
        return emit(event, self._log, conversation=conversation, call=call_id, **fields)


def _why(rule: str) -> str:
    return f"It needs the user's approval because {gate.REASONS.get(rule, rule)} (rule {rule})."
