"""Pydantic AI: `Agent(model, toolsets=[toolset(chat, your_tools)])`."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from safefetch.agent.conversation import Conversation
from safefetch.agent.framework_gate import Effects, FrameworkGate
from safefetch.errors import require
from safefetch.integrations.calls import Call, cut_short, run_call

require("pydantic-ai", "pydantic_ai")

from pydantic_ai import AbstractToolset, ModelResponse, RunContext, Tool, ToolCallPart, ToolFailed  # noqa: E402


def toolset(
    chat: Conversation,
    tools: Sequence[Tool[Any] | AbstractToolset[Any] | Callable[..., Any]] = (),
    effects: Effects | None = None,
    *,
    user_messages: bool = True,
) -> AbstractToolset[Any]:
    """The conversation's tools and `tools`, all behind the gate. `tools` may hold whole toolsets.

    `effects` declares what each tool does. A question ends the run with `DeferredToolRequests`, so list
    that among the agent's output types.
    """
    from safefetch.integrations._pydantic_ai_toolset import GatedToolset

    return GatedToolset.around(FrameworkGate(chat, effects, user_messages=user_messages), tools)


def tools(chat: Conversation) -> list[Tool[Any]]:
    """The conversation's tools. A failure is shown to the model, and the run goes on."""
    return [_tool(chat, tool.name, tool.description, tool.schema) for tool in chat.tools]


def _tool(chat: Conversation, name: str, description: str, schema: dict[str, Any]) -> Tool[Any]:
    async def call(context: RunContext[Any], /, **arguments: Any) -> str:
        result = await run_call(chat, Call(name, arguments, _reply_finished(context)))
        if not result.ok:
            # A second ModelRetry in a row would end the run. The conversation limits repeats itself.
            raise ToolFailed(result.text)
        return result.text

    tool = Tool.from_schema(call, name, description, schema, takes_ctx=True)
    tool.function_schema.validator = cast(Any, _AlwaysValid())
    return tool


def _reply_finished(context: RunContext[Any]) -> bool:
    reply = next((sent for sent in reversed(context.messages) if isinstance(sent, ModelResponse)), None)
    return reply is None or not (cut_short(reply.finish_reason) or cut_short(reply.state))


class _AlwaysValid:
    """Leaves validation to the conversation. Pydantic AI would spend one of the run's retries on bad JSON."""

    def validate_json(self, arguments: str, **_options: object) -> dict[str, Any]:
        return ToolCallPart("", arguments).args_as_dict()

    def validate_python(self, arguments: dict[str, Any], **_options: object) -> dict[str, Any]:
        return arguments
