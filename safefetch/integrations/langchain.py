"""LangChain and LangGraph: `create_agent(model, middleware=[middleware(chat, your_tools)])`."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import create_model

from safefetch.agent.conversation import Conversation
from safefetch.agent.framework_gate import Effects, FrameworkGate
from safefetch.agent.results import ToolResult
from safefetch.agent.schemas import with_string_enums_only
from safefetch.errors import require
from safefetch.integrations.calls import cut_short, unfinished

require("langchain", "langchain_core")

from langchain_core.messages import AIMessage  # noqa: E402
from langchain_core.tools import BaseTool, ToolException  # noqa: E402

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware

_STATE = "safefetch_graph_state"
_REASONS = ("stop_reason", "finish_reason", "stopReason", "done_reason", "status")


def middleware(
    chat: Conversation,
    tools: Sequence[BaseTool | Callable[..., Any]] = (),
    effects: Effects | None = None,
    *,
    user_messages: bool = True,
) -> "AgentMiddleware[Any, Any]":
    """Gives an agent the conversation's tools and `tools`, and puts all of its tools behind the gate.

    `effects` declares what each tool does. A question pauses the run with LangGraph's `interrupt`.
    Put it last in the list, so that no other middleware can change a call after it was judged.
    """
    require("langchain", "langchain")
    from safefetch.integrations._langchain_middleware import GateMiddleware

    return GateMiddleware(FrameworkGate(chat, effects, user_messages=user_messages), tools)


def tools(chat: Conversation) -> list[BaseTool]:
    """The conversation's tools. A failure becomes a `ToolMessage` whose status is "error"."""

    # StructuredTool would mistake a tool's arguments named `config` or `run_manager` for its own.
    class GatedTool(_ToolWithState):
        def _run(self, /, **arguments: Any) -> str:
            _refuse_if_cut_off(arguments.pop(_STATE, None))
            return _output(chat.call(self.name, arguments))

        async def _arun(self, /, **arguments: Any) -> str:
            _refuse_if_cut_off(arguments.pop(_STATE, None))
            return _output(await chat.acall(self.name, arguments))

    return [
        GatedTool(
            name=tool.name,
            description=tool.description,
            args_schema=with_string_enums_only(tool.schema),  # LangChain's Gemini model takes no others.
            handle_tool_error=True,
        )
        for tool in chat.tools
    ]


class _ToolWithState(BaseTool):
    """Has LangGraph pass its state along with the arguments. Only the state says how a reply ended."""

    def get_input_schema(self, config: Any = None) -> Any:
        if find_spec("langgraph") is None:
            return super().get_input_schema(config)
        from langgraph.prebuilt import InjectedState

        fields: dict[str, Any] = {_STATE: (Annotated[Any, InjectedState], None)}
        return create_model(self.name, __config__={"extra": "allow"}, **fields)

    @property
    def _injected_args_keys(self) -> frozenset[str]:
        """Keeps the state out of callbacks and traces."""
        return frozenset([_STATE])


def _messages(state: Any) -> list[Any]:
    messages = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    return messages if isinstance(messages, list) else []


def _is_cut_off(state: Any) -> bool:
    replies = [sent for sent in _messages(state) if isinstance(sent, AIMessage)]
    return bool(replies) and any(cut_short(replies[-1].response_metadata.get(name)) for name in _REASONS)


def _refuse_if_cut_off(state: Any) -> None:
    if _is_cut_off(state):
        raise ToolException(unfinished().text)


def _output(result: ToolResult) -> str:
    if not result.ok:
        raise ToolException(result.text)
    return result.text
