"""The OpenAI Agents SDK: `Agent(name=..., tools=tools(chat))`."""

from typing import Any

from safefetch.agent.conversation import Conversation
from safefetch.errors import require

require("openai-agents", "agents")

from agents import FunctionTool, Tool  # noqa: E402


def tools(chat: Conversation) -> list[Tool]:
    """The conversation's tools. A failure is returned as text, since an exception would end the run."""
    return [_tool(chat, schema) for schema in chat.schemas("openai-responses")]


def _tool(chat: Conversation, schema: dict[str, Any]) -> FunctionTool:
    async def call(_context: object, arguments: str) -> str:
        return (await chat.acall(schema["name"], arguments)).text

    return FunctionTool(
        name=schema["name"],
        description=schema["description"],
        params_json_schema=schema["parameters"],
        on_invoke_tool=call,
        strict_json_schema=schema["strict"],
    )
