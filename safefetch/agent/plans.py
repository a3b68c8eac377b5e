"""The `plan` tool, with which a model reserves the calls that its task needs.

Before anything untrusted is read, a write or an outbound call would run unasked. A plan made then gives
the model nothing new: it only puts off calls that the model could make at once. A plan made later may be
an attacker's, so the user is asked about it, once. coverage.py matches later calls to the reservations.
"""

import time
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from safefetch.agent import gate
from safefetch.agent.calls import CallDispatcher
from safefetch.agent.fetch_handler import FetchHandler
from safefetch.agent.gate import Decision
from safefetch.agent.handlers import Permit, Question
from safefetch.agent.ledger import Ledger, Refusal
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import FrozenCall, Reservation, as_json
from safefetch.agent.tools import HostTool, Tool
from safefetch.agent.typed_parameters import TypedParameters
from safefetch.errors import FetchError

MAX_ENTRIES = 32
MAX_USES = 100
MAX_RESERVATIONS = 200
MAX_RESERVED_CHARACTERS = 1_000_000


class PlannedCall(BaseModel):
    tool: str = Field(description="The tool's name.")
    uses: int = Field(1, ge=1, le=MAX_USES, description="How many calls of it the task needs.")
    arguments: dict[str, Any] | None = Field(
        None, description="The argument values that you already know exactly. Leave out all others."
    )


class PlanArguments(BaseModel):
    calls: list[PlannedCall] = Field(min_length=1, max_length=MAX_ENTRIES)


PLAN = Tool(
    "plan",
    "Reserve the calls that the user's request needs and that change or send something, searches included. "
    "Call this first, before any other tool. Once you have read a page or a tool's result, such a call "
    "interrupts the user for approval unless it was reserved. A reserved call runs unasked if it has the "
    "values that you fixed here, goes only to recipients that you fixed or the user named, and its text has "
    "no URL that the user did not give. Reserve only what the user asked for. A later plan asks once.",
    "read",
    TypedParameters(PlanArguments),
)


class PlanHandler:
    tool = PLAN

    def __init__(self, calls: CallDispatcher, ledger: Ledger, lifetime: float) -> None:
        self._calls = calls
        self._ledger = ledger
        self._lifetime = lifetime

    def decide(self, call: FrozenCall, approved_rule: str | None) -> Permit | Question:
        reservations, notes = [], []
        for entry in PlanArguments.model_validate_json(call.arguments).calls:
            tool = self._tool_of(entry)
            if reason := _why_not_reserved(tool, entry):
                notes.append(f"Not reserved: {tool.name}, because {reason}.")
            else:
                reservations.append(self._reservation(call, tool, entry))
        with self._ledger.read() as state:
            self._check_room([*state.live_reservations(), *reservations])
            decision = gate.decide_plan(call.flags or state.flags, reserves=bool(reservations))
        # The values are left out, as all arguments are: they may be private.
        reserved = [{"tool": r.tool, "uses": r.uses, "fixed": len(r.values)} for r in reservations]
        audit_fields = {"reserved": reserved, "lifetime": self._lifetime}
        if approved_rule is not None:
            decision = Decision(True, "approved")
        if not decision.allowed:
            return Question(decision.rule, note=self._summary(reservations), audit_fields=audit_fields)
        return Permit(decision, partial(self._reserve, reservations, notes), audit_fields=audit_fields)

    def _tool_of(self, entry: PlannedCall) -> Tool:
        try:
            return self._calls.handler(entry.tool.strip()).tool
        except Refusal as unknown:
            # It is the plan that is wrong. `unknown_tool` would say that there is no tool named `plan`.
            raise FetchError(
                "invalid_arguments", f"Nothing was reserved. {unknown.message}", unknown.hint
            ) from None

    def _reservation(self, call: FrozenCall, tool: Tool, entry: PlannedCall) -> Reservation:
        handler = self._calls.handler(tool.name)
        # A model writes null for a value that it does not know yet.
        fixed = {name: value for name, value in (entry.arguments or {}).items() if value is not None}
        try:
            values = (handler if isinstance(handler, FetchHandler) else tool).pin(fixed)
        except FetchError as error:
            message = f"Nothing was reserved. For {tool.name}: {error.message}"
            raise FetchError("invalid_arguments", message, "Correct that value, or leave it out.") from None
        expires_at = time.time() + self._lifetime
        return Reservation(
            tool=tool.name, values=values, uses=entry.uses, plan=call.id, expires_at=expires_at
        )

    def _check_room(self, reservations: list[Reservation]) -> None:
        size = sum(len(name) + len(value) for each in reservations for name, value in each.values.items())
        if len(reservations) > MAX_RESERVATIONS or size > MAX_RESERVED_CHARACTERS:
            message = "Nothing was reserved: the plans that are still open are too many or too long."
            raise Refusal("too_many_plans", "limit_reached", message, "Make the calls without a plan.")

    async def _reserve(self, reservations: list[Reservation], notes: list[str], _run: Run) -> ToolResult:
        with self._ledger.change() as state:
            kept = [*state.live_reservations(), *reservations]
            self._check_room(kept)
            state.reservations = kept
        lines = [f"Reserved: {each.tool}, {_times(each.uses)}." for each in reservations]
        return ToolResult("\n".join([*lines, *notes, "Nothing has run yet. Go on with the task."]))

    def _summary(self, reservations: list[Reservation]) -> str:
        lines = [f"If you allow this plan, these calls run unasked for {self._lifetime / 60:.3g} minutes:"]
        for each in reservations:
            tool = self._calls.handler(each.tool).tool
            terms = [
                f"{name if name.isidentifier() else as_json(name)} = {value}"
                for name, value in each.values.items()
            ]
            if isinstance(tool, HostTool):
                names = [str(to) for to in tool.declared_destinations if to.path[0] not in each.values]
                names += ["any other argument"] * (tool.destinations is None)
                terms += [f"{name} as you wrote it or as on record" for name in names]
            lines.append(f"  {each.tool}, {_times(each.uses)}{', with ' if terms else ''}{'; '.join(terms)}")
        return "\n".join([*lines, "The model chooses all other values."])


def _why_not_reserved(tool: Tool, entry: PlannedCall) -> str | None:
    if tool.effect == "read":
        return "it needs no approval"
    if tool.effect == "destructive":
        return "it always asks the user"
    if not isinstance(tool, HostTool) and not (entry.arguments or {}).get("url"):
        return "a fetch is reserved only with its url. The user's URLs, and some shown links, need no plan"
    return None


def _times(uses: int) -> str:
    return "once" if uses == 1 else f"up to {uses} times"
