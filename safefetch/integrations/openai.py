"""OpenAI's Chat Completions and Responses APIs. Works on the SDK's objects or on plain JSON."""

from typing import Any, Literal

from safefetch.agent.conversation import Conversation
from safefetch.fetching import bridge
from safefetch.integrations.calls import Call, Reply, as_json, cut_short, run_calls


def tools(chat: Conversation, api: Literal["chat", "responses"] = "chat") -> list[Any]:
    """The `tools=` argument of `chat.completions.create` or `responses.create`."""
    return chat.schemas({"chat": "openai", "responses": "openai-responses"}[api])


def tool_results(chat: Conversation, response: Reply) -> list[Any]:
    """Run a response's function calls at once, and return the messages that answer them, in order.

    `response` is a `Response`, a `ChatCompletion` (its first choice is used) or one of its messages.
    The list is empty when the model called nothing. The calls of a response that was cut off are answered
    with an error, and not run. A message by itself does not say whether it was.
    """
    return bridge.run(atool_results(chat, response))


async def atool_results(chat: Conversation, response: Reply) -> list[Any]:
    """`tool_results`, for async code."""
    reply = as_json(response)
    if "output" in reply:
        return await _answer_response(chat, reply)
    choice = reply["choices"][0] if "choices" in reply else {"message": reply}
    # The reason is null in a stream that has not ended, but some servers leave it out, ended or not. Cut-off
    # arguments are then invalid JSON and refused, unless none had been written yet.
    calls = choice["message"].get("tool_calls") or ()
    has_arguments = all(call["function"]["arguments"] for call in calls if call.get("function"))
    reason = choice.get("finish_reason", "stop" if has_arguments or "choices" not in reply else None)
    return await _answer_message(chat, choice["message"], reason is not None and not cut_short(reason))


async def _answer_response(chat: Conversation, response: dict[str, Any]) -> list[Any]:
    calls = [item for item in response["output"] if item["type"] == "function_call"]
    # A response that the user steered is incomplete, but stops between items.
    steered = (response.get("incomplete_details") or {}).get("reason") == "steered"
    finished = steered or _completed(response)
    results = await run_calls(
        chat, [Call(call["name"], call["arguments"], finished and _completed(call)) for call in calls]
    )
    return [
        {"type": "function_call_output", "call_id": call["call_id"], "output": result.text}
        for call, result in zip(calls, results, strict=True)
    ]


def _completed(response_or_item: dict[str, Any]) -> bool:
    return response_or_item.get("status") in (None, "completed")


async def _answer_message(chat: Conversation, message: dict[str, Any], finished: bool) -> list[Any]:
    calls = [call for call in message.get("tool_calls") or () if call.get("function")]
    results = await run_calls(
        chat, [Call(call["function"]["name"], call["function"]["arguments"], finished) for call in calls]
    )
    return [
        {"role": "tool", "tool_call_id": call["id"], "content": result.text}
        for call, result in zip(calls, results, strict=True)
    ]
