"""One chat with one user: its tools, and the gate in front of them."""

import inspect
import os
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from safefetch.agent.approvals import Approval, Approvals, Approver
from safefetch.agent.arguments import Arguments
from safefetch.agent.calls import CallDispatcher
from safefetch.agent.fetch_handler import FetchHandler
from safefetch.agent.fetch_tool import DEFAULT_LENGTH, FETCH, RENDERING_FETCH
from safefetch.agent.function_handler import FunctionHandler
from safefetch.agent.gate import Effect
from safefetch.agent.ledger import Ledger
from safefetch.agent.reader import PageReader
from safefetch.agent.results import ToolResult
from safefetch.agent.running import finish, run_async, run_blocking
from safefetch.agent.schemas import Schema, declaration
from safefetch.agent.snapshots import Snapshots
from safefetch.agent.state import Grant, State
from safefetch.agent.tools import Function, FunctionTool, Tool, arguments_model
from safefetch.agent.typed_urls import urls_typed_in
from safefetch.audit.chain import AuditLog
from safefetch.errors import FetchError
from safefetch.policy.models import Policy, PolicySource
from safefetch.policy.urls import check_url

if TYPE_CHECKING:
    from safefetch.evidence.quotes import Quote
    from safefetch.fetching.fetcher import AsyncFetcher
    from safefetch.fetching.sync import Fetcher

F = TypeVar("F", bound=Function)


class Conversation:
    """Safe to call from parallel tasks and threads.

    `private` says whether the model's context holds data worth stealing from the start. A shared `fetcher`
    brings its policy and audit log, unless others are given. With a `window`, the limits on fetches,
    failing repeats and rejections count only that many recent seconds. Both `_ttl`s are in seconds.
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
    ) -> None:
        if not isinstance(private, bool):
            raise TypeError("private must be True or False")
        if window is not None and not window > 0:
            raise ValueError("window must be a positive number of seconds")
        shared: Any = getattr(fetcher, "asynchronous", fetcher)
        self.policy: Policy = shared.policy if shared and policy is None else Policy.load(policy)
        log = audit_log or (shared.audit_log if shared else None)
        log = log if log is None or isinstance(log, AuditLog) else AuditLog(log)
        renders = (shared.policy if shared else self.policy).rendering.when != "never"
        self._ledger = Ledger(window, renders=renders)
        self._snapshots = Snapshots(snapshot_bytes, snapshot_ttl)
        self._approvals = Approvals(self._ledger, approval_ttl)
        self._reader = PageReader(self.policy, self._ledger, self._snapshots, shared, log)
        self._calls = CallDispatcher(self._ledger, self._approvals, approver, log)
        self._calls.handlers[FETCH.name] = FetchHandler(RENDERING_FETCH if renders else FETCH, self._reader)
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
        """Pass only what the user wrote: its URLs may be fetched. Nothing else in it permits anything."""
        urls = list(urls_typed_in(text))
        with self._ledger.change() as state:
            state.note_urls(state.given, urls, whole=self._ledger.renders)
            state.rejection_times.clear()
            state.failures.clear()

    def tool(
        self,
        *,
        effect: Effect,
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

        `private` and `untrusted` describe its results. `links` says that the model cannot choose the URLs
        in them, which then count as shown; it is the default for outbound tools. `dry_run(**arguments)`
        adds to the preview, and `verify(result, **arguments)` says whether the effect is really there.
        An `idempotent` tool is retried, and is passed `idempotency_key` if it has that parameter.
        """

        def register(function: F) -> F:
            tool_name = name or getattr(function, "__name__", "")
            if tool_name in self._calls.handlers:
                raise ValueError(f"There is already a tool named {tool_name}")
            tool = FunctionTool(
                name=tool_name,
                description=description or inspect.getdoc(function) or tool_name.replace("_", " "),
                effect=effect,
                model=arguments_model(function),
                function=function,
                private=private,
                untrusted=untrusted,
                links=effect == "outbound" if links is None else links,
                idempotent=idempotent,
                dry_run=dry_run,
                verify=verify,
                max_length=max_length,
            )
            self._calls.handlers[tool_name] = FunctionHandler(tool, self._ledger)
            return function

        return register

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(handler.tool for handler in self._calls.handlers.values())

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
        """Let `uses` calls with these values run unasked. Arguments not named may be anything."""
        granted = self._calls.handler(tool).tool
        pinned = {**(values or {}), **more}
        if type(uses) is not int or uses < 1:
            raise FetchError("invalid_arguments", "A grant's uses must be a whole number, at least 1.")
        if granted.effect == "destructive":
            warnings.warn(f"{tool} is destructive and always asks: the grant has no effect", stacklevel=2)
        if tool == FETCH.name:
            if not isinstance(pinned.get("url"), str):
                raise FetchError("invalid_arguments", "A grant for fetch must name its url.")
            target = check_url(pinned["url"], self.policy)
            pinned["url"] = target.whole_url if self._ledger.renders else target.url
        grant = Grant(tool=tool, values=granted.pin(pinned), uses=uses)
        with self._ledger.change() as state:
            state.grants.append(grant)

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

        with self._ledger.read() as state:
            known = {*state.given, *state.shown, *state.citable}
        return clean(markdown, known)

    def state(self) -> dict[str, Any]:
        """Versioned JSON data for `restore`. It carries authority: keep it where clients cannot change it."""
        with self._ledger.read() as state:
            return state.model_dump(mode="json")

    def restore(self, saved: Mapping[str, Any] | str | bytes) -> None:
        """Take up a saved state. No flag is ever cleared, and nothing that was spent here comes back."""
        state = State.parse(saved)
        with self._ledger.read() as current:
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
