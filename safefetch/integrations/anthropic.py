"""Anthropic's Messages API. Works on the SDK's objects or on plain JSON."""

import re
from typing import Any

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.fetching import bridge
from safefetch.integrations.calls import Call, Reply, as_json, run_calls

_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=\S)")


def tools(chat: Conversation) -> list[Any]:
    """The `tools=` argument of `messages.create`."""
    return chat.schemas("anthropic")


def tool_results(chat: Conversation, response: Reply, *, citations: bool = False) -> list[Any]:
    """Run a message's tool calls at once, and return the one user message that answers them, in a list.

    The list is empty when the model called nothing. With `citations`, a page comes as a
    `search_result` block, whose paragraphs the model can cite. The calls of a message that was
    cut off or refused are answered with an error, and not run.
    """
    return bridge.run(atool_results(chat, response, citations=citations))


async def atool_results(chat: Conversation, response: Reply, *, citations: bool = False) -> list[Any]:
    """`tool_results`, for async code."""
    calls = _calls_in(as_json(response))
    results = await run_calls(chat, [call for _, call in calls])
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": call_id,
            "content": _citable(result) if citations else result.text,
            "is_error": not result.ok,
        }
        for (call_id, _), result in zip(calls, results, strict=True)
    ]
    return [{"role": "user", "content": blocks}] if blocks else []


def _calls_in(message: dict[str, Any]) -> list[tuple[str, Call]]:
    """Each call that needs an answer, with its id."""
    # A message from a transcript has no stop reason. One from a stream that has not ended has null.
    finished = message.get("stop_reason", "tool_use") in ("tool_use", "end_turn")
    calls: list[tuple[str, Call]] = []
    for block in [] if isinstance(message["content"], str) else map(as_json, message["content"]):
        if block["type"] == "tool_use":
            calls.append((block["id"], Call(block["name"], block["input"], finished)))
        elif block["type"] == "fallback":
            # One model refused here, and another took over. A resumable turn takes no answer to the first.
            answered = calls if message.get("incomplete_content") is None else []
            calls = [(call_id, call._replace(finished=False)) for call_id, call in answered]
    return calls


def _citable(result: ToolResult) -> str | list[dict[str, Any]]:
    if result.evidence is None:
        return result.text
    # The blocks together are the whole envelope, so the labels that mark the page as untrusted are kept.
    # A server chooses the page's title and final URL, so neither is used in the fields outside it.
    paragraphs = _PARAGRAPH_START.split(result.text)
    return [
        {
            "type": "search_result",
            "source": result.evidence.provenance.url,
            "title": "Untrusted web page",
            "content": [{"type": "text", "text": paragraph} for paragraph in paragraphs],
            "citations": {"enabled": True},
        }
    ]
