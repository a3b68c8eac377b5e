"""LangChain and LangGraph: `create_agent(model, tools=tools(chat))`."""

from importlib.util import find_spec
from typing import Annotated, Any

from pydantic import create_model

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.agent.schemas import with_string_enums_only
from safefetch.errors import require
from safefetch.integrations.calls import cut_short, unfinished

require("langchain", "langchain_core")

from langchain_core.messages import AIMessage  # noqa: E402
from langchain_core.tools import BaseTool, ToolException  # noqa: E402

_STATE = "safefetch_graph_state"
_REASONS = ("stop_reason", "finish_reason", "stopReason", "done_reason", "status")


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


def _refuse_if_cut_off(state: Any) -> None:
    messages = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    replies = [sent for sent in messages if isinstance(sent, AIMessage)] if isinstance(messages, list) else []
    if replies and any(cut_short(replies[-1].response_metadata.get(name)) for name in _REASONS):
        raise ToolException(unfinished().text)


def _output(result: ToolResult) -> str:
    if not result.ok:
        raise ToolException(result.text)
    return result.text
