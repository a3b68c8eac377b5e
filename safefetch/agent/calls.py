"""The path of one call: validate, decide, ask if need be, run. Every step is audited before the next."""

import json
import logging
import secrets
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from safefetch.agent import gate
from safefetch.agent.approvals import Approvals, Approver
from safefetch.agent.arguments import Arguments, read_arguments
from safefetch.agent.fetch_tool import FETCH, FetchArguments
from safefetch.agent.gate import Decision
from safefetch.agent.ledger import Ledger, Refusal
from safefetch.agent.links import urls_not_echoed
from safefetch.agent.reader import Reader, RedirectStopped
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import Call, Pending, as_json, fingerprint, remember
from safefetch.agent.tools import FunctionTool, Tool
from safefetch.audit.chain import AuditLog
from safefetch.audit.events import emit
from safefetch.errors import FetchError
from safefetch.policy.secrets import loggable_url
from safefetch.text.neutralise import one_line

_logger = logging.getLogger("safefetch")


class Calls:
    def __init__(
        self,
        ledger: Ledger,
        reader: Reader,
        approvals: Approvals,
        approver: Approver | None,
        log: AuditLog | None,
    ) -> None:
        self.tools: dict[str, Tool] = {FETCH.name: FETCH}
        self._ledger = ledger
        self._reader = reader
        self._approvals = approvals
        self._approver = approver
        self._log = log

    def tool(self, name: object) -> Tool:
        if isinstance(name, str) and name in self.tools:
            return self.tools[name]
        message = f"There is no tool named {one_line(str(name)[:200], 64)!r}."
        raise Refusal("unknown_tool", "unknown_tool", message, f"Use one of: {', '.join(self.tools)}.")

    async def propose(self, name: str, arguments: Arguments, run: Run) -> ToolResult:
        call_id = secrets.token_hex(12)
        return await self._conclude(call_id, self._proposed(call_id, name, arguments, run))

    async def answer(self, approval_id: str, answer: bool | None, run: Run) -> ToolResult:
        """Approve a waiting call, reject it, or (None) withdraw the question."""
        try:
            pending = self._approvals.take(approval_id, answer)
        except Refusal as refusal:
            return ToolResult.failure(refusal)
        return await self._conclude(pending.call.id, self._answered(pending, answer, run))

    async def _conclude(self, call_id: str, steps: Awaitable[ToolResult]) -> ToolResult:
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
        # What has run has run: a log that fails now must not hide that from the model.
        with suppress(FetchError):
            outcome = result.error.code if result.error else "ok"
            evidence = result.evidence.id if result.evidence else None
            self._audit("result", call_id, outcome=outcome, rule=result.rule, evidence=evidence)
            if result.verification:
                self._audit("verification", call_id, verdict=result.verification)
        return replace(result, call_id=call_id)

    async def _proposed(self, call_id: str, name: str, arguments: Arguments, run: Run) -> ToolResult:
        # An unknown name is the model's own text, which may be a payload.
        self._audit("proposal", call_id, tool=name if isinstance(name, str) and name in self.tools else None)
        data = read_arguments(arguments)
        key = fingerprint(f"{name} {as_json(data)}")
        self._ledger.check_repeats(key)
        try:
            result = await self._gated(self.tool(name).freeze(call_id, data), None, run)
        except FetchError as error:
            result = ToolResult.failure(error)
        self._ledger.note_outcome(key, result.error)
        return result

    async def _answered(self, pending: Pending, answer: bool | None, run: Run) -> ToolResult:
        if answer:
            return await self._gated(pending.call, pending, run)
        rule = "withdrawn" if answer is None else "rejected"
        self._decided(pending.call, Decision(False, rule), "deny")
        outcome = "nobody could be asked" if answer is None else "the user rejected it"
        raise Refusal(
            rule,
            "approval_required",
            f"Not run: {outcome}. {_why(pending.rule)}",
            "Do not repeat it or seek another way to do it. Tell the user, and go on without it.",
        )

    async def _gated(self, call: Call, approved: Pending | None, run: Run) -> ToolResult:
        tool = self.tool(call.tool)
        if isinstance(tool, FunctionTool):
            return await self._call_function(tool, call, approved, run)
        return await self._fetch(call, approved, run)

    async def _fetch(self, call: Call, approved: Pending | None, run: Run) -> ToolResult:
        visit = self._reader.check(FetchArguments.model_validate_json(call.arguments))
        visit.url_is_a_servers = approved is not None and approved.rule.startswith("redirect")
        url = loggable_url(visit.target.url)
        decision = self._reader.admit(visit, approved=approved is not None)
        if decision.allowed:
            try:
                self._decided(call, decision, "allow", url=url)
                self._audit("call", call.id, tool=call.tool)
                return replace(await self._reader.read(visit, run), rule=decision.rule)
            except RedirectStopped as stop:
                decision, visit.target = Decision(False, stop.rule), stop.target
            except FetchError as error:
                return replace(ToolResult.failure(error), rule=decision.rule)
            finally:
                self._reader.abandon(visit)
        # The user judges the URL that would be sent, with its host in ASCII.
        fragment = f"#{visit.target.fragment}" if visit.target.fragment else ""
        frozen = FETCH.freeze(call.id, visit.arguments.model_dump() | {"url": visit.target.url + fragment})
        return await self._ask(frozen, decision, run, url=loggable_url(visit.target.url))

    async def _call_function(
        self, tool: FunctionTool, call: Call, approved: Pending | None, run: Run
    ) -> ToolResult:
        with self._ledger.change() as state:
            steerable = state.untrusted
            if approved:
                decision = Decision(True, "approved")
            else:
                grant = state.grant_for(tool.name, json.loads(call.arguments))
                decision = gate.decide_tool(tool.effect, state.flags, grant is not None)
                if grant and decision.rule == "granted":
                    state.use(grant)
        if not decision.allowed:
            return await self._ask(call, decision, run)
        self._decided(call, decision, "allow")
        self._audit("call", call.id, tool=call.tool)
        try:
            result = await tool.execute(call, run)
        except FetchError as error:
            result = ToolResult.failure(error)
        finally:
            with self._ledger.change() as state:
                state.mark(untrusted=tool.untrusted, private=tool.private)
                if tool.untrusted:
                    remember(state.sources, f"tool {tool.name}", None)
        # A steered tool that transforms its input would turn any URL of the model's into a shown link.
        if result.ok and (tool.links or not steerable):
            self._note_links(call, result.text)
        return replace(result, rule=decision.rule)

    def _note_links(self, call: Call, text: str) -> None:
        links = list(urls_not_echoed(text, call.arguments))
        with self._ledger.change() as state:
            state.offer(links)
            state.note_urls(state.shown, links)

    async def _ask(self, call: Call, decision: Decision, run: Run, **fields: Any) -> ToolResult:
        self._decided(call, decision, "ask", **fields)
        approval = self._approvals.open(call, decision.rule, merge=self._approver is None)
        tool = self.tools[call.tool]
        if isinstance(tool, FunctionTool):
            approval = self._approvals.add_dry_run(approval, await tool.preview(call, run))
        if self._approver is None:
            hint = "Tell the user what you want to do and why, and wait. Do not seek another way to do it."
            error = Refusal(decision.rule, "approval_required", f"Not run yet. {_why(decision.rule)}", hint)
            return replace(ToolResult.failure(error), approval=approval)
        answer: bool | None = None
        try:
            # Only True approves: a careless approver's "no" is truthy.
            answer = await run(partial(self._approver, approval)) is True
        except Exception:
            _logger.exception("The approver failed, so the call was not run")
        except BaseException:
            with suppress(Refusal):
                self._approvals.take(approval.id, None)
            raise
        return await self._answered(self._approvals.take(approval.id, answer), answer, run)

    def _decided(self, call: Call, decision: Decision, verdict: str, **fields: Any) -> None:
        with self._ledger.read() as state:
            flags = vars(state.flags)
        rule = {"rule": decision.rule, "bits": round(decision.bits, 3)}
        self._audit("decision", call.id, tool=call.tool, verdict=verdict, **rule, **flags, **fields)

    def _audit(self, event: str, call_id: str, **fields: Any) -> None:
        with self._ledger.read() as state:
            conversation = state.id
        emit(event, self._log, conversation=conversation, call=call_id, **fields)


def _why(rule: str) -> str:
    return f"It needs the user's approval because {gate.REASONS.get(rule, rule)} (rule {rule})."
