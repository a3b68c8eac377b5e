"""One chat with one user: its tools, and the gate in front of them."""

import inspect
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from safefetch.agent.approvals import Approval, Approvals, Approver
from safefetch.agent.arguments import Arguments
from safefetch.agent.calls import CallDispatcher
from safefetch.agent.conditions import split_values
from safefetch.agent.fetch_handler import FetchHandler
from safefetch.agent.fetch_tool import DEFAULT_LENGTH, FETCH, RENDERING_FETCH
from safefetch.agent.function_tool import Function, FunctionTool
from safefetch.agent.handlers import ToolHandler
from safefetch.agent.host_tool_handler import HostToolHandler
from safefetch.agent.ledger import Ledger
from safefetch.agent.reader import PageReader
from safefetch.agent.results import ToolResult
from safefetch.agent.running import finish, run_async, run_blocking
from safefetch.agent.schema_tree import Schema
from safefetch.agent.schemas import declaration
from safefetch.agent.snapshots import Snapshots
from safefetch.agent.state import Grant, State
from safefetch.agent.tools import HostTool, Tool
from safefetch.agent.typed_parameters import parameters_of
from safefetch.agent.typed_urls import urls_typed_in
from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError
from safefetch.policy.models import Effect, Policy, PolicySource
from safefetch.policy.urls import check_url

if TYPE_CHECKING:
    from safefetch.agent.answer_stream import AnswerStream
    from safefetch.evidence.quotes import Quote
    from safefetch.fetching.fetcher import AsyncFetcher
    from safefetch.fetching.sync import Fetcher

F = TypeVar("F", bound=Function)

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Conversation:
    """Safe to call from parallel tasks and threads.

    `private` says whether the model's context holds data worth stealing from the start. A shared `fetcher`
    brings its policy and audit log, unless others are given. With a `window`, the limits on fetches,
    failing repeats and rejections count only that many recent seconds. With `plans`, the model gets the
    `plan` tool. Each `_ttl` is in seconds.
    """

    def __init__(
        self,
        *,
        private: bool,
        policy: PolicySource = None,
        approver: Approver | None = None,
        fetcher: "Fetcher | AsyncFetcher | None" = None,
        audit_log: AuditLog | str | os.PathLike[str] | None = None,
        window: float | None = None,
        approval_ttl: float = 900.0,
        snapshot_ttl: float | None = None,
        snapshot_bytes: int = 32_000_000,
        plans: bool = False,
        plan_ttl: float = 1800.0,
    ) -> None:
        if not isinstance(private, bool):
            raise TypeError("private must be True or False")
        if window is not None and not window > 0:
            raise ValueError("window must be a positive number of seconds")
        if not 0 < plan_ttl < float("inf"):
            raise ValueError("plan_ttl must be a positive number of seconds")
        shared: Any = getattr(fetcher, "asynchronous", fetcher)
        self.policy: Policy = shared.policy if shared and policy is None else Policy.load(policy)
        log = audit_log or (shared.audit_log if shared else None)
        log = log if log is None or isinstance(log, AuditLog) else AuditLog(log)
        renders = (shared.policy if shared else self.policy).rendering.when != "never"
        self._ledger = Ledger(window, renders=renders, known=self.policy.conversation.known)
        self._snapshots = Snapshots(snapshot_bytes, snapshot_ttl)
        self._approvals = Approvals(self._ledger, approval_ttl)
        self._reader = PageReader(self.policy, self._ledger, self._snapshots, shared, log)
        self._calls = CallDispatcher(self._ledger, self._approvals, approver, log)
        self._own_names: list[str] = []
        """The tools that the conversation offers and runs by itself, unlike those in foreign.py."""
        self._saves_messages = plans
        """The user's words stay out of a saved state until something could look a value up in them."""
        self._fetch = FetchHandler(RENDERING_FETCH if renders else FETCH, self._reader)
        self._add(self._fetch)
        if plans:
            from safefetch.agent.plans import PlanHandler

            self._add(PlanHandler(self._calls, self._ledger, plan_ttl))
        if private or self.policy.conversation.private:
            self.mark_private()

    @property
    def private(self) -> bool:
        with self._ledger.read() as state:
            return state.private

    @property
    def untrusted(self) -> bool:
        with self._ledger.read() as state:
            return state.untrusted

    def mark_private(self) -> None:
        """Say that the host has put data worth stealing in the model's context."""
        with self._ledger.change() as state:
            state.mark(private=True)

    def mark_untrusted(self) -> None:
        """Say that the host has put an outsider's text in the model's context."""
        with self._ledger.change() as state:
            state.mark(untrusted=True)

    def add_user_message(self, text: str) -> None:
        """Pass only what the user wrote: its URLs may be fetched, and the values in it become known."""
        urls = list(urls_typed_in(text))
        message = _UNSTORABLE.sub("\ufffd", text.removeprefix("\ufeff").replace("\r\n", "\n"))
        with self._ledger.change() as state:
            state.note_urls(state.given, urls, whole=self._ledger.renders)
            state.note_messages([message])
            state.rejection_times.clear()
            state.failures.clear()

    def add_known(self, *values: str | int) -> None:
        """Make values from the host's own records known, such as the addresses of the user's contacts.

        Never pass what a page or a tool returned, or a list that an outsider can get into.
        """
        if any(isinstance(value, bool) or not isinstance(value, str | int) for value in values):
            raise TypeError("add_known takes strings and whole numbers. For a list, write add_known(*values)")
        texts = (_UNSTORABLE.sub("\ufffd", str(value)).removeprefix("\ufeff").strip() for value in values)
        with self._ledger.change() as state:
            state.known.update(dict.fromkeys(filter(None, texts)))

    def allow_site(self, url: str) -> None:
        """Let the model fetch any URL of this origin unasked. The site can then be sent private data."""
        self._calls.allow_site(check_url(url, self.policy).origin)

    def tool(
        self,
        *,
        effect: Effect = "write",
        destinations: Iterable[str] = (),
        name: str | None = None,
        description: str | None = None,
        private: bool = True,
        untrusted: bool = True,
        links: bool | None = None,
        idempotent: bool = False,
        dry_run: Function | None = None,
        verify: Function | None = None,
        max_length: int = DEFAULT_LENGTH,
    ) -> Callable[[F], F]:
        """Make a typed function, sync or async, a tool. The function itself is returned unchanged.

        `destinations` names the arguments that say where its effect lands.
        `private` and `untrusted` describe its results. `links` says that the model cannot choose the URLs
        in them, which then count as shown; it is the default for outbound tools. `dry_run(**arguments)`
        adds to the preview, and `verify(result, **arguments)` says whether the effect is really there.
        An `idempotent` tool is retried, and is passed `idempotency_key` if it has that parameter.
        """

        def register(function: F) -> F:
            tool_name = name or getattr(function, "__name__", "")
            tool = FunctionTool(
                name=tool_name,
                description=description or inspect.getdoc(function) or tool_name.replace("_", " "),
                effect=effect,
                parameters=parameters_of(function),
                destinations=_names(destinations),
                function=function,
                private=private,
                untrusted=untrusted,
                links=effect == "outbound" if links is None else links,
                idempotent=idempotent,
                dry_run=dry_run,
                verify=verify,
                max_length=max_length,
            )
            self._add(HostToolHandler(tool, self._ledger))
            return function

        return register

    def add_tool(
        self,
        name: str,
        description: str,
        json_schema: Mapping[str, Any],
        function: Function,
        effect: Effect = "write",
        destinations: Iterable[str] = (),
        *,
        private: bool = True,
        untrusted: bool = True,
        links: bool | None = None,
        idempotent: bool = False,
        dry_run: Function | None = None,
        verify: Function | None = None,
        max_length: int = DEFAULT_LENGTH,
    ) -> None:
        """Add a tool whose arguments a JSON Schema declares. `function` gets them by keyword, if they fit.

        The other options are those of `tool`.
        """
        from safefetch.agent.schema_parameters import SchemaParameters

        tool = FunctionTool(
            name=name,
            description=description,
            effect=effect,
            parameters=SchemaParameters(name, json_schema),
            destinations=_names(destinations),
            function=function,
            private=private,
            untrusted=untrusted,
            links=effect == "outbound" if links is None else links,
            idempotent=idempotent,
            dry_run=dry_run,
            verify=verify,
            max_length=max_length,
        )
        self._add(HostToolHandler(tool, self._ledger))

    def _add(self, handler: ToolHandler) -> None:
        tool = handler.tool
        with self._ledger.read():
            if tool.name in self._calls.handlers:
                raise ValueError(f"There is already a tool named {tool.name}")
            self._calls.handlers[tool.name] = handler
            self._own_names.append(tool.name)
            self._saves_messages |= isinstance(tool, HostTool) and bool(tool.destinations)

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(self._calls.handlers[name].tool for name in self._own_names)

    def schemas(self, provider: str) -> list[Schema]:
        """The tools as `openai`, `openai-responses`, `anthropic` or `gemini` declares them."""
        return [declaration(provider, tool.name, tool.description, tool.schema) for tool in self.tools]

    def call(self, name: str, arguments: Arguments = None) -> ToolResult:
        """Run a model's call, if the gate allows it. A mistake or a refusal is a result, not an exception."""
        return finish(self._calls.propose(name, arguments, run_blocking))

    async def acall(self, name: str, arguments: Arguments = None) -> ToolResult:
        return await self._calls.propose(name, arguments, run_async)

    def grant(
        self, tool: str, values: Mapping[str, Any] | None = None, /, *, uses: int = 1, **more: Any
    ) -> None:
        """Let `uses` calls with these values run unasked. Arguments not named may be anything.

        In place of a value, pass `Known()`, `OneOf(...)` or `Between(low, high)`.
        """
        granted = self._calls.handler(tool).tool
        pinned = {**(values or {}), **more}
        if type(uses) is not int or uses < 1:
            raise FetchError("invalid_arguments", "A grant's uses must be a whole number, at least 1.")
        if granted.effect == "destructive":
            warnings.warn(f"{tool} is destructive and always asks: the grant has no effect", stacklevel=2)
        if isinstance(granted, HostTool):
            fixed, conditions = split_values(granted, pinned)
        elif tool == FETCH.name:
            fixed, conditions = self._fetch.pin(pinned), {}
        else:
            raise FetchError("invalid_arguments", "A plan cannot be granted. Grant the calls themselves.")
        with self._ledger.change() as state:
            state.grants.append(Grant(tool=tool, values=fixed, uses=uses, conditions=conditions))
            self._saves_messages |= any(condition.kind == "known" for condition in conditions.values())

    @property
    def pending(self) -> tuple[Approval, ...]:
        """The calls that wait for an answer, oldest first."""
        return self._approvals.waiting()

    def approve(self, approval_id: str) -> ToolResult:
        """Run the frozen call, once. For host code only: never offer this to a model."""
        return finish(self._calls.answer(approval_id, True, run_blocking))

    async def aapprove(self, approval_id: str) -> ToolResult:
        return await self._calls.answer(approval_id, True, run_async)

    def reject(self, approval_id: str) -> ToolResult:
        """Drop a waiting call. The result tells the model so."""
        return finish(self._calls.answer(approval_id, False, run_blocking))

    def withdraw(self, approval_id: str) -> ToolResult:
        """Drop a waiting call that nobody can be asked about. It does not count as a rejection."""
        return finish(self._calls.answer(approval_id, None, run_blocking))

    def verify_quote(self, evidence_id: str, quote: str) -> "Quote | None":
        """Where `quote` stands in that evidence. None if it does not, or if its snapshot has gone.

        Raises `deadline_exceeded` if the search takes longer than a fetch may.
        """
        with self._ledger.read():
            copies = self._snapshots.evidence(evidence_id)
        found = next(filter(None, (evidence.verify_quote(quote) for evidence in copies)), None)
        if found:
            with self._ledger.change() as state:
                state.note_urls(state.citable, [found.url])
        return found

    def clean_answer(self, markdown: str) -> str:
        """`markdown` without images, and without links that were neither given nor shown."""
        from safefetch.agent.answer import clean

        return clean(markdown, self._linkable_urls())

    def answer_stream(self) -> "AnswerStream":
        """`clean_answer` for an answer that comes in pieces: `feed` it each one, and then call `finish`."""
        from safefetch.agent.answer_stream import AnswerStream

        return AnswerStream(self._linkable_urls())

    def _linkable_urls(self) -> set[str]:
        with self._ledger.read() as state:
            return {*state.given, *state.shown, *state.citable}

    def state(self) -> dict[str, Any]:
        """Versioned JSON data for `restore`. It carries authority: keep it where clients cannot change it."""
        with self._ledger.read() as state:
            return state.model_dump(mode="json", exclude=None if self._saves_messages else {"messages"})

    def restore(self, saved: Mapping[str, Any] | str | bytes) -> None:
        """Take up a saved state. No flag is ever cleared, and nothing that was spent here comes back."""
        state = State.parse(saved)
        with self._ledger.read() as current:
            self._saves_messages |= bool(state.messages)
            self._ledger.restore(state)
            if state.id != current.id:
                # The other chat has not read these pages, and has not counted their links.
                self._snapshots.clear()

    async def aclose(self) -> None:
        """Close the connections of the conversation's own fetcher. A shared one is left open."""
        await self._reader.aclose()

    def close(self) -> None:
        finish(run_blocking(self.aclose))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _names(destinations: Iterable[str]) -> tuple[str, ...]:
    return (destinations,) if isinstance(destinations, str) else tuple(destinations or ())
