"""OpenAI's Chat Completions and Responses APIs. Works on the SDK's objects or on plain JSON."""

from typing import Any, Literal

from safefetch.agent.conversation import Conversation
from safefetch.fetching import bridge
from safefetch.integrations.calls import Reply, as_json, run_calls


def tools(chat: Conversation, api: Literal["chat", "responses"] = "chat") -> list[Any]:
    """The `tools=` argument of `chat.completions.create` or `responses.create`."""
    return chat.schemas({"chat": "openai", "responses": "openai-responses"}[api])


def tool_results(chat: Conversation, response: Reply) -> list[Any]:
    """Run a response's function calls at once, and return the messages that answer them, in order.

    `response` is a `Response`, a `ChatCompletion` (its first choice is used) or one of its messages.
    The list is empty when the model called nothing.
    """
    return bridge.run(atool_results(chat, response))


async def atool_results(chat: Conversation, response: Reply) -> list[Any]:
    """`tool_results`, for async code."""
    reply = as_json(response)
    if "output" in reply:
        return await _answer_response(chat, reply)
    return await _answer_message(chat, reply["choices"][0]["message"] if "choices" in reply else reply)


async def _answer_response(chat: Conversation, response: dict[str, Any]) -> list[Any]:
    calls = [item for item in response["output"] if item["type"] == "function_call"]
    results = await run_calls(chat, [(call["name"], call["arguments"]) for call in calls])
    return [
        {"type": "function_call_output", "call_id": call["call_id"], "output": result.text}
        for call, result in zip(calls, results, strict=True)
    ]


async def _answer_message(chat: Conversation, message: dict[str, Any]) -> list[Any]:
    calls = [call for call in message.get("tool_calls") or () if call.get("function")]
    results = await run_calls(
        chat, [(call["function"]["name"], call["function"]["arguments"]) for call in calls]
    )
    return [
        {"role": "tool", "tool_call_id": call["id"], "content": result.text}
        for call, result in zip(calls, results, strict=True)
    ]
