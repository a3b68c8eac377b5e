"""Anthropic's Messages API. Works on the SDK's objects or on plain JSON."""

import re
from typing import Any

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.fetching import bridge
from safefetch.integrations.calls import Reply, as_json, run_calls

_PARAGRAPH_START = re.compile(r"(?<=\n\n)(?=\S)")


def tools(chat: Conversation) -> list[Any]:
    """The `tools=` argument of `messages.create`."""
    return chat.schemas("anthropic")


def tool_results(chat: Conversation, response: Reply, *, citations: bool = False) -> list[Any]:
    """Run a message's tool calls at once, and return the one user message that answers them, in a list.

    The list is empty when the model called nothing. With `citations`, a page comes as a
    `search_result` block, whose paragraphs the model can cite.
    """
    return bridge.run(atool_results(chat, response, citations=citations))


async def atool_results(chat: Conversation, response: Reply, *, citations: bool = False) -> list[Any]:
    """`tool_results`, for async code."""
    content = as_json(response)["content"]
    calls = [] if isinstance(content, str) else [b for b in map(as_json, content) if b["type"] == "tool_use"]
    results = await run_calls(chat, [(call["name"], call["input"]) for call in calls])
    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": call["id"],
            "content": _citable(result) if citations else result.text,
            "is_error": not result.ok,
        }
        for call, result in zip(calls, results, strict=True)
    ]
    return [{"role": "user", "content": blocks}] if blocks else []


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
