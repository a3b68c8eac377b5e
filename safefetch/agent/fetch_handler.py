"""Deciding and running a call of the `fetch` tool. The work on pages is in reader.py."""

from functools import partial
from typing import Any

from safefetch.agent.fetch_tool import FetchArguments
from safefetch.agent.handlers import Permit, Question
from safefetch.agent.reader import PageReader
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall
from safefetch.agent.tools import Tool
from safefetch.agent.visits import FragmentUndecided, PageVisit, RedirectStopped
from safefetch.errors import FetchError
from safefetch.policy.secrets import loggable_url
from safefetch.policy.target import MAX_URL_LENGTH
from safefetch.policy.urls import Target


class FetchHandler:
    def __init__(self, tool: Tool, reader: PageReader) -> None:
        self.tool = tool
        self._reader = reader

    def pin(self, values: dict[str, Any]) -> dict[str, str]:
        """The values that a grant or a plan fixes. A fetch of any URL at all cannot be allowed."""
        if not isinstance(values.get("url"), str):
            raise FetchError("invalid_arguments", "For fetch, name one url, as a string.")
        return self.tool.pin(values | {"url": self._reader.normal_url(values["url"])})

    def decide(self, call: FrozenCall, approved_rule: str | None) -> Permit | Question:
        visit = self._reader.check(FetchArguments.model_validate_json(call.arguments))
        visit.url_from_redirect = approved_rule is not None and approved_rule.startswith("redirect")
        visit.flags = call.flags
        url = loggable_url(visit.target.url)
        decision = self._reader.admit(visit, approved=approved_rule is not None)
        if not decision.allowed:
            return _question(decision.rule, visit.arguments, visit.target)
        return Permit(
            decision,
            execute=partial(self._execute, visit),
            release=partial(self._reader.abandon, visit),
            rule_on_error=decision.rule,
            audit_fields={"url": url},
        )

    async def _execute(self, visit: PageVisit, run: Run) -> ToolResult | Question | None:
        try:
            return await self._reader.read(visit, run)
        except RedirectStopped as stop:
            return _question(stop.rule, visit.arguments, stop.target)
        except FragmentUndecided:
            return None


def _question(rule: str, arguments: FetchArguments, target: Target) -> Question:
    """The user is shown the URL as it would be sent, with its host in ASCII, so a look-alike stands out."""
    url = target.whole_url
    # A redirect's URL inherits the fragment, which can make it too long. No server is sent a fragment.
    if len(url) > MAX_URL_LENGTH:
        url = target.url
    return Question(
        rule,
        arguments=arguments.model_dump() | {"url": url},
        audit_fields={"url": loggable_url(target.url)},
    )
