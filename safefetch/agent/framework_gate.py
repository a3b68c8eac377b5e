"""What the gate needs in order to sit in a framework's agent loop, whichever framework it is.

A framework pauses a run by ending it, and resumes by making the same call again, perhaps in another
process. So the conversation's state remembers which approval each of the framework's calls waits for.
An answer counts only for that call with those arguments. Any other call is judged afresh: one whose
arguments were edited, whose approval has expired or was used, or whose state was lost.
"""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

from pydantic import ValidationError

from safefetch.agent import foreign
from safefetch.agent.approvals import Approval
from safefetch.agent.arguments import Arguments, read_arguments
from safefetch.agent.calls import Terms
from safefetch.agent.conversation import Conversation
from safefetch.agent.ledger import ToolsOwnError
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.state import MAX_RECORDS, FrameworkCall, as_json, fingerprint, remember
from safefetch.agent.tools import Tool
from safefetch.errors import FetchError
from safefetch.policy.models import ToolRules

Effects = Mapping[str, str | Mapping[str, Any]]
"""By a tool's name: its effect, or a mapping with the keys of a policy's `[tools.NAME]` table."""

_MAX_SEEN = 2000

_outer_chat: ContextVar[Conversation | None] = ContextVar("safefetch_outer_chat", default=None)


class ModelCall(NamedTuple):
    id: str
    """The framework's id for it."""
    name: str
    arguments: Arguments

    @property
    def key(self) -> str:
        return fingerprint(self.id)

    @property
    def request(self) -> str:
        with suppress(FetchError):
            return fingerprint(f"{self.name} {as_json(read_arguments(self.arguments))}")
        return ""


class FrameworkGate:
    def __init__(self, chat: Conversation, effects: Effects | None, *, user_messages: bool) -> None:
        self.chat = chat
        self._ledger, self._calls = chat._ledger, chat._calls
        self._rules = {name: _rules(name, declared) for name, declared in (effects or {}).items()}
        self._names_to_find = set(self._rules)
        self._user_messages = user_messages
        self._admitted: dict[str, tuple[str, Tool]] = {}

    def admit(self, name: str, description: str, schema: Mapping[str, Any]) -> Tool:
        """Register one of the framework's tools, or its new schema. Raises a ValueError for a bad one."""
        text = json.dumps(schema, default=str)
        earlier_text, tool = self._admitted.get(name, ("", None))
        handler = self._calls.handlers.get(name)
        if tool is None or text != earlier_text or handler is None or handler.tool is not tool:
            # The operator's policy outranks the program, as it does for `private`.
            rules = self.chat.policy.tools.get(name) or self._rules.get(name)
            tool = foreign.register(self.chat, name, description, schema, rules)
            self._admitted[name] = text, tool
        return tool

    def warn_of_unused_effects(self) -> None:
        """Call it once all tools are admitted. A misspelt name leaves its tool undeclared, and so asking."""
        unused, self._names_to_find = self._names_to_find - self._admitted.keys(), set()
        if unused:
            warnings.warn(f"effects names no tool of this agent: {', '.join(sorted(unused))}", stacklevel=2)

    def read_user_message(self, texts: Iterable[str], *, has_attachments: bool) -> None:
        """Read the message that starts a run."""
        if outer := _outer_chat.get():
            # This agent runs inside a tool, so it was a model that wrote its "user" message.
            self._mark(untrusted=outer.untrusted, private=outer.private)
        elif self._user_messages and not self._may_be_a_tools_message():
            for text in texts:
                self.chat.add_user_message(text)
        if has_attachments:
            self._mark(untrusted=True, private=True)

    def _may_be_a_tools_message(self) -> bool:
        with self._ledger.read() as state:
            return state.handed_over or self._ledger.has_call_under_way

    def note_handover(self, handed_over: bool) -> None:
        with self._ledger.read() as state:
            # An answer from an agent inside a tool does not end the turn that another tool took over.
            if state.handed_over == handed_over or (self._ledger.has_call_under_way and not handed_over):
                return
        with self._ledger.change() as state:
            state.handed_over = handed_over

    def note_reply(self, calls: Iterable[ModelCall]) -> None:
        """Call it before any call of a reply has started, so that none is judged by another's result."""
        with self._ledger.change() as state:
            for call in calls:
                if call.key not in state.framework_calls:
                    remember(
                        state.framework_calls,
                        call.key,
                        FrameworkCall(request=call.request, flags=state.flags),
                    )

    def start_step(self) -> None:
        """Call it before the model is asked. An abandoned call must lend its flags to no later one."""
        with self._ledger.change() as state:
            for record in () if self._ledger.has_call_under_way else state.framework_calls.values():
                record.flags = None

    def knows(self, name: str) -> bool:
        return name in self._admitted or name in self.chat._own_names

    def note_calls(self, call_ids: Iterable[str]) -> None:
        """Say that these calls come to the gate, so that their results are accounted for."""
        with self._ledger.change() as state:
            if state.untrusted and state.private:
                state.seen_calls.clear()
                return
            for call_id in call_ids:
                remember(state.seen_calls, fingerprint(call_id), None, _MAX_SEEN)

    def require_seen(self, call_id: str) -> None:
        """Assume the worst of any other call: it went to an ungated tool, or the state was not restored."""
        with self._ledger.read() as state:
            if not (state.untrusted and state.private) and fingerprint(call_id) not in state.seen_calls:
                self._mark(untrusted=True, private=True)

    def read_results(self, call_ids: Iterable[str]) -> None:
        """Take note of the calls whose results the model has been given."""
        # With both flags set, only the latest calls can still matter.
        is_worst = self.chat.untrusted and self.chat.private
        for call_id in list(call_ids)[-MAX_RECORDS if is_worst else 0 :]:
            self.require_seen(call_id)
            key = fingerprint(call_id)
            with self._ledger.read() as state:
                record = state.framework_calls.get(key)
            if record:
                with self._ledger.change() as state:
                    state.framework_calls.pop(key, None)
                # The framework has answered the model in the tool's place, as it does when the user says no.
                if record.approval:
                    self.chat.reject(record.approval)

    def waiting(self, call: ModelCall) -> Approval | None:
        approval_id = self.record(call).approval
        return next((each for each in self.chat.pending if each.id == approval_id), None)

    def record(self, call: ModelCall) -> FrameworkCall:
        """A copy of what is remembered about `call`."""
        request = call.request
        with self._ledger.read() as state:
            record = state.framework_calls.get(call.key)
        if record and record.request == request:
            return record.model_copy()
        return FrameworkCall(request=request, answers=record.answers if record else 0)

    def update(self, call: ModelCall, **changes: Any) -> None:
        record = self.record(call).model_copy(update=changes)
        with self._ledger.change() as state:
            replaced = state.framework_calls.get(call.key)
            remember(state.framework_calls, call.key, record)
            self.note_calls([call.id])
        if replaced and replaced.approval and replaced.request != record.request:
            self.chat.withdraw(replaced.approval)

    async def ask_ahead(self, call: ModelCall, run: Run, *, must_ask: bool = False) -> Approval | None:
        """The question that `call` needs, if any, without starting it."""
        record = self.record(call)
        if record.paused:
            return None
        self.update(call)
        terms = Terms(record.flags, must_ask)
        approval = self.waiting(call) or await self._calls.ask_ahead(call.name, call.arguments, run, terms)
        self.update(call, approval=approval and approval.id)
        return approval

    async def run(
        self,
        call: ModelCall,
        invoke: foreign.Invoke | None,
        run: Run,
        *,
        answer: bool | None = None,
        must_ask: bool = False,
        pauses: Callable[[BaseException | None], bool] = lambda _: False,
    ) -> ToolResult:
        """Take `call` through the gate, with the user's `answer` if it was waiting for one.

        `invoke` runs it if it is the framework's tool, and whatever that raises is raised here. `pauses`
        says whether the tool has paused the run, given its exception if there is one.
        """
        waiting, record = self.waiting(call), self.record(call)
        terms = Terms(record.flags, must_ask, record.paused)
        self.update(call, flags=None, paused=False)
        token = _outer_chat.set(self.chat)
        try:
            with foreign.invoking(call.name, invoke):
                if waiting and answer is not None:
                    result = await self._calls.answer(waiting.id, answer, run)
                else:
                    result = await self._calls.propose(call.name, call.arguments, run, terms)
        finally:
            _outer_chat.reset(token)
        raised = result.error.__cause__ if isinstance(result.error, ToolsOwnError) else None
        has_run = invoke is not None and (result.ok or isinstance(result.error, ToolsOwnError))
        self.update(
            call,
            approval=result.approval and result.approval.id,
            paused=has_run and pauses(raised),
            settled=record.settled or result.approval is None,
        )
        if raised:
            raise raised
        return result

    def _mark(self, *, untrusted: bool, private: bool) -> None:
        with self._ledger.change() as state:
            state.mark(untrusted=untrusted, private=private)


def _rules(name: str, declared: str | Mapping[str, Any]) -> ToolRules:
    try:
        return ToolRules.model_validate({"effect": declared} if isinstance(declared, str) else declared)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{step!r}]" for step in (name, *fault["loc"]))
        raise ValueError(f"effects{place}: {fault['msg']}") from None


def ask_for_a_new_call(approval: Approval) -> ToolResult:
    """The result for a call that needs a question which the framework cannot put any more."""
    message = f"Not run this time. It needs the user's approval because {approval.reason}."
    hint = "If it is still needed, make exactly the same call again, and the user will be asked."
    return ToolResult.failure(FetchError("approval_required", message, hint, retryable=True))


def details(approval: Approval) -> dict[str, Any]:
    """A question as JSON data, for a framework to carry to the host."""
    return {"description": approval.preview, "rule": approval.rule, "site": approval.site}
