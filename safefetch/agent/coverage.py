"""Finding the plan or the grant that covers a call of one of the host's tools."""

import json
from collections.abc import Iterator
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
    reservations = state.reservations_for(tool.name, json.loads(call.arguments))
    if not reservations:
        return PlanVerdict()
    # A fixed argument needs no check: it was chosen before any untrusted text was read, or was approved.
    always_fixed = set.intersection(*(set(each.values) for each in reservations))
    shortfalls = dict(_shortfalls(tool, call, always_fixed, known))
    verdicts = [
        PlanVerdict(each, next((why for name, why in shortfalls.items() if name not in each.values), None))
        for each in reservations
    ]
    return max(
        verdicts, key=lambda verdict: (verdict.covers, verdict.reservation and verdict.reservation.narrowness)
    )


def _shortfalls(
    tool: HostTool, call: FrozenCall, fixed: set[str], known: KnownValues
) -> Iterator[tuple[str, str]]:
    """Each argument that no plan covers unless it fixes it, with the reason."""
    from safefetch.agent.free_text import holds_foreign_url

    arguments, sent, tree = json.loads(call.arguments), json.loads(call.sent), tool.parameters.tree
    unknown = {
        each.path[0]: f"{each} is not a value that you wrote or that is on record"
        for each in tool.destinations_of(call)
        if each.path[0] not in fixed and not each.is_known(arguments, known)
    }
    yield from unknown.items()
    for name in (name for name in sent if name not in fixed and name not in unknown):
        # JSON Schema lets such a name pass, and the tool may take it for one more recipient.
        if tree.has_unnamed_key([{name: sent[name]}], [tree.root]):
            yield name, f"{name} is or holds an argument that the tool does not declare"
        elif holds_foreign_url([sent[name], arguments.get(name), *{name} - set(tree.names)], known):
            yield name, f"{name} holds a URL that you did not give"
