"""Finding the plan or the grant that covers a call of one of the host's tools."""

import json
from typing import NamedTuple

from safefetch.agent.conditions import meets
from safefetch.agent.known import KnownValues
from safefetch.agent.state import FrozenCall, Grant, Reservation, State, narrowest
from safefetch.agent.tools import HostTool


class PlanVerdict(NamedTuple):
    reservation: Reservation | None = None
    """The one that the call matches best, even if it does not cover the call."""
    shortfall: str | None = None
    """Why it does not, for the person who is asked."""

    @property
    def covers(self) -> bool:
        return self.reservation is not None and self.shortfall is None


def grant_for(state: State, tool: HostTool, call: FrozenCall, known: KnownValues) -> Grant | None:
    arguments = json.loads(call.arguments)
    return narrowest(
        grant
        for grant in state.grants
        if grant.matches(tool.name, arguments)
        and all(
            meets(tool, name, condition, arguments, known) for name, condition in grant.conditions.items()
        )
    )


def plan_for(state: State, tool: HostTool, call: FrozenCall, known: KnownValues) -> PlanVerdict:
    arguments = json.loads(call.arguments)
    best = PlanVerdict()
    shortfalls: dict[frozenset[str], str | None] = {}
    for reservation in sorted(state.reservations_for(tool.name, arguments), key=lambda r: -len(r.values)):
        fixed = frozenset(reservation.values)
        if fixed not in shortfalls:
            shortfalls[fixed] = _shortfall(tool, call, fixed, known)
        verdict = PlanVerdict(reservation, shortfalls[fixed])
        if verdict.covers:
            return verdict
        best = best if best.reservation else verdict
    return best


def _shortfall(tool: HostTool, call: FrozenCall, fixed: frozenset[str], known: KnownValues) -> str | None:
    """The fixed arguments need no check: they were chosen before any untrusted text, or were approved."""
    from safefetch.agent.free_text import holds_foreign_url

    arguments, sent = json.loads(call.arguments), json.loads(call.sent)
    for destination in tool.destinations_of(call):
        if destination.path[0] not in fixed and not destination.is_known(arguments, known):
            return f"{destination} is not a value that you wrote or that is on record"
    for name in sent:
        if name not in fixed and holds_foreign_url([sent[name], arguments.get(name)], known):
            return f"{name} holds a URL that you did not give"
    if holds_foreign_url(list(sent.keys() - fixed - set(tool.parameters.tree.names)), known):
        return "the name of an argument holds a URL that you did not give"
    return None
