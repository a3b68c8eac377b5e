"""The OpenAI Agents SDK: `Runner.run(protect(chat, agent), ...)`."""

from typing import Any

from safefetch.agent.approvals import Approval
from safefetch.agent.conversation import Conversation
from safefetch.agent.framework_gate import Effects, FrameworkGate, ModelCall
from safefetch.errors import require
from safefetch.integrations.calls import Call, run_call

require("openai-agents", "agents")

from agents import Agent, FunctionTool, Tool, ToolApprovalItem  # noqa: E402
from agents.tool_context import ToolContext  # noqa: E402


def protect(
    chat: Conversation, agent: Agent[Any], effects: Effects | None = None, *, user_messages: bool = True
) -> Agent[Any]:
    """A copy of `agent` with the conversation's tools added, and with all its tools behind the gate.

    So are the agents that it hands off to. `effects` declares what each tool does. A question ends the
    run with an interruption.
    """
    from safefetch.integrations._openai_agents_gate import Protector

    return Protector(FrameworkGate(chat, effects, user_messages=user_messages)).protect(agent)


def question(chat: Conversation, interruption: ToolApprovalItem) -> Approval | None:
    """The gate's question behind an interruption. None if the SDK has paused for a reason of its own."""
    call = ModelCall(interruption.call_id or "", interruption.qualified_name or "", interruption.arguments)
    return FrameworkGate(chat, None, user_messages=False).waiting(call)


def tools(chat: Conversation) -> list[Tool]:
    """The conversation's tools. A failure is returned as text, since an exception would end the run."""
    return [_tool(chat, schema) for schema in chat.schemas("openai-responses")]


class _OwnTool(FunctionTool):
    """One of the conversation's own tools."""


def _is_finished(context: ToolContext[Any]) -> bool:
    """Over Chat Completions the SDK passes on no finish reason, but nor does it complete cut-off JSON."""
    return context.tool_call is None or context.tool_call.status in (None, "completed")


def _tool(chat: Conversation, schema: dict[str, Any]) -> FunctionTool:
    async def call(context: ToolContext[Any], arguments: str) -> str:
        return (await run_call(chat, Call(schema["name"], arguments, _is_finished(context)))).text

    return _OwnTool(
        name=schema["name"],
        description=schema["description"],
        params_json_schema=schema["parameters"],
        on_invoke_tool=call,
        strict_json_schema=schema["strict"],
    )
