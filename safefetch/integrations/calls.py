"""What the provider helpers share: reading a model's reply, and running its calls together."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult

Reply = BaseModel | Mapping[str, Any]


def as_json(reply: Reply) -> dict[str, Any]:
    # The SDKs build their objects without validation, so a dump may warn of fields that we don't read.
    return reply.model_dump(warnings=False) if isinstance(reply, BaseModel) else dict(reply)


async def run_calls(chat: Conversation, calls: Iterable[tuple[str, Any]]) -> list[ToolResult]:
    return await asyncio.gather(*(chat.acall(name, arguments) for name, arguments in calls))
