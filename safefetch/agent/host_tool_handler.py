"""Deciding and running a call of one of the host's tools."""

from functools import partial

from safefetch.agent import gate
from safefetch.agent.coverage import grant_for, plan_for
from safefetch.agent.gate import Decision
from safefetch.agent.handlers import RESUMED, Permit, Question
from safefetch.agent.ledger import Ledger
from safefetch.agent.links import urls_not_echoed
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall, remember
from safefetch.agent.tools import HostTool
from safefetch.errors import FetchError
from safefetch.text.neutralise import one_line


class HostToolHandler:
    def __init__(self, tool: HostTool, ledger: Ledger) -> None:
        self.tool = tool
        self._ledger = ledger

    def decide(self, call: FrozenCall, approved_rule: str | None) -> Permit | Question:
        with self._ledger.change() as state:
            flags = call.flags or state.flags
            # Once the model has read untrusted text, an outsider may have chosen the arguments. A tool
            # that transforms its input could then turn any URL into a shown link, which is cheap to fetch.
            counts_links = self.tool.links or not flags.untrusted
            execute = partial(self._execute, call, counts_links)
            if approved_rule == RESUMED:
                return Permit(Decision(True, RESUMED), execute)
            known = self._ledger.known_values()
            plan, grant = plan_for(state, self.tool, call, known), grant_for(state, self.tool, call, known)
            decision = gate.decide_tool(self.tool.effect, flags, grant is not None, plan.covers)
            if approved_rule is not None:
                decision = Decision(True, "approved")
            if not decision.allowed:
                note = plan.shortfall and f"The plan does not cover it: {one_line(plan.shortfall, 300)}."
                return Question(decision.rule, dry_run=partial(self.tool.preview, call), note=note)
            if grant and decision.rule == "granted":
                state.use(grant)
            # Whichever rule allows the call, it is the one that was planned. Its reservation must not be
            # left over for a hijacked model.
            if plan.reservation:
                state.use(plan.reservation)
        audit_fields = {"plan": plan.reservation.plan} if plan.reservation else {}
        return Permit(decision, execute, audit_fields=audit_fields)

    async def _execute(self, call: FrozenCall, counts_links: bool, run: Run) -> ToolResult:
        tool = self.tool
        try:
            result = await tool.execute(call, run)
        except FetchError as error:
            result = ToolResult.failure(error)
        finally:
            with self._ledger.change() as state:
                state.mark(untrusted=tool.untrusted, private=tool.private)
                if tool.untrusted:
                    remember(state.sources, f"tool {tool.name}", None)
        if result.ok and counts_links:
            # A long result can hold many URLs, so `acall` parses them off the event loop.
            links = await run(lambda: list(urls_not_echoed(result.text, call.arguments)))
            with self._ledger.change() as state:
                state.offer(links, whole=self._ledger.renders)
                state.note_urls(state.shown, links, whole=self._ledger.renders)
        return result
