"""The OpenAI Agents SDK: `Agent(name=..., tools=tools(chat))`."""

from typing import Any

from safefetch.agent.conversation import Conversation
from safefetch.errors import require
from safefetch.integrations.calls import Call, run_call

require("openai-agents", "agents")

from agents import FunctionTool, Tool  # noqa: E402
from agents.tool_context import ToolContext  # noqa: E402


def tools(chat: Conversation) -> list[Tool]:
    """The conversation's tools. A failure is returned as text, since an exception would end the run."""
    return [_tool(chat, schema) for schema in chat.schemas("openai-responses")]


def _tool(chat: Conversation, schema: dict[str, Any]) -> FunctionTool:
    async def call(context: ToolContext[Any], arguments: str) -> str:
        # Over Chat Completions the SDK passes on no finish reason, but nor does it complete cut-off JSON.
        finished = context.tool_call is None or context.tool_call.status in (None, "completed")
        return (await run_call(chat, Call(schema["name"], arguments, finished))).text

    return FunctionTool(
        name=schema["name"],
        description=schema["description"],
        params_json_schema=schema["parameters"],
        on_invoke_tool=call,
        strict_json_schema=schema["strict"],
    )
