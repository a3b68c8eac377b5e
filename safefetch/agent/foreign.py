"""Tools that another program runs: a framework's own tools, and other MCP servers'.

They take the same path through the gate as any tool. Only the last step differs. The way to run such a
tool belongs to one request, with its context and its connection, so the caller supplies it for each call.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from safefetch.agent.conversation import Conversation
from safefetch.agent.host_tool_handler import HostToolHandler
from safefetch.agent.ledger import ToolsOwnError
from safefetch.agent.results import ToolResult
from safefetch.agent.running import Run
from safefetch.agent.schema_parameters import SchemaParameters
from safefetch.agent.state import FrozenCall
from safefetch.agent.tools import HostTool, Tool
from safefetch.errors import FetchError
from safefetch.policy.models import ToolRules
from safefetch.text.neutralise import one_line


class Output(NamedTuple):
    value: Any
    """The result in the other program's own form. It becomes `ToolResult.value`, unchanged."""
    text: str
    """What the model will read of it. The gate looks here for the links that the model is shown."""
    failed: bool = False


Invoke = Callable[[dict[str, Any]], Output | Awaitable[Output]]

_invocation: ContextVar[tuple[str, Invoke | None] | None] = ContextVar("safefetch_invocation", default=None)


@dataclass(frozen=True)
class ForeignTool(HostTool):
    async def execute(self, call: FrozenCall, run: Run) -> ToolResult:
        name, invoke = _invocation.get() or ("", None)
        if invoke is None or name != self.name:
            message = f"Not run: {self.name} belongs to a framework or a server, and runs only through it."
            raise FetchError("tool_failed", message, "Answer the question in the framework's own way.")
        arguments = self.parameters.thaw(call)
        cleared = _invocation.set(None)  # The tool may make calls of its own, which must not run it again.
        try:
            output: Output = await run(partial(invoke, arguments))
        except FetchError:
            raise
        except Exception as error:
            message = f"{self.name} failed with {one_line(type(error).__name__, 60)}."
            raise ToolsOwnError(message) from error
        finally:
            _invocation.reset(cleared)
        result = ToolResult(output.text, value=output.value)
        return (
            replace(result, error=ToolsOwnError(f"{self.name} reported an error."))
            if output.failed
            else result
        )


def register(
    chat: Conversation, name: str, description: str, schema: Mapping[str, Any], rules: ToolRules | None
) -> Tool:
    """Put a tool behind the gate, in place of any earlier one of that name that was registered here."""
    effect = (rules and rules.effect) or "write"
    declared = rules or ToolRules()
    tool = ForeignTool(
        name=name,
        description=description,
        effect=effect,
        parameters=SchemaParameters(name, schema),
        private=declared.private,
        untrusted=declared.untrusted,
        links=effect == "outbound" if declared.links is None else declared.links,
        destinations=declared.destinations if declared.effect or declared.destinations else None,
    )
    with chat._ledger.read():
        if name in chat._own_names:
            raise ValueError(f"The conversation already has a tool named {name}")
        chat._calls.handlers[name] = HostToolHandler(tool, chat._ledger)
    return tool


@contextmanager
def invoking(name: str, invoke: Invoke | None) -> Iterator[None]:
    """Within the block, a call of the tool `name` that the gate allows is run by `invoke`."""
    token = _invocation.set((name, invoke))
    try:
        yield
    finally:
        _invocation.reset(token)
