"""Deciding and running a call of one of the host's own functions."""

import json
from functools import partial

from safefetch.agent import gate
from safefetch.agent.gate import Decision
from safefetch.agent.handlers import Permit, Question
from safefetch.agent.ledger import Ledger
from safefetch.agent.links import urls_not_echoed
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall, remember
from safefetch.agent.tools import FunctionTool
from safefetch.errors import FetchError


class FunctionHandler:
    def __init__(self, tool: FunctionTool, ledger: Ledger) -> None:
        self.tool = tool
        self._ledger = ledger

    def decide(self, call: FrozenCall, approved_rule: str | None) -> Permit | Question:
        with self._ledger.change() as state:
            # Once the model has read untrusted text, an outsider may have chosen the arguments. A tool
            # that transforms its input could then turn any URL into a shown link, which is cheap to fetch.
            counts_links = self.tool.links or not state.untrusted
            if approved_rule is not None:
                decision = Decision(True, "approved")
            else:
                grant = state.grant_for(self.tool.name, json.loads(call.arguments))
                decision = gate.decide_tool(self.tool.effect, state.flags, grant is not None)
                if grant and decision.rule == "granted":
                    state.use(grant)
        if not decision.allowed:
            return Question(decision.rule, dry_run=partial(self.tool.preview, call))
        return Permit(decision, execute=partial(self._execute, call, counts_links))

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
