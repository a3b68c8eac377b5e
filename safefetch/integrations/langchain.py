"""LangChain and LangGraph: `create_agent(model, tools=tools(chat))`."""

from typing import Any

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.errors import require

require("langchain", "langchain_core")

from langchain_core.tools import BaseTool, ToolException  # noqa: E402


def tools(chat: Conversation) -> list[BaseTool]:
    """The conversation's tools. A failure becomes a `ToolMessage` whose status is "error"."""

    # StructuredTool would mistake a tool's arguments named `config` or `run_manager` for its own.
    class GatedTool(BaseTool):
        def _run(self, /, **arguments: Any) -> str:
            return _output(chat.call(self.name, arguments))

        async def _arun(self, /, **arguments: Any) -> str:
            return _output(await chat.acall(self.name, arguments))

    return [
        GatedTool(
            name=tool.name, description=tool.description, args_schema=tool.schema, handle_tool_error=True
        )
        for tool in chat.tools
    ]


def _output(result: ToolResult) -> str:
    if not result.ok:
        raise ToolException(result.text)
    return result.text
