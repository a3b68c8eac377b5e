"""What the integrations share: reading a model's reply, and running the calls that it finished writing.

SDKs and frameworks complete a call's JSON when the reply is cut off, so half a call can look like a whole
one. Such a call is answered with an error, since a provider refuses a transcript with an unanswered call.
"""

import asyncio
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

from pydantic import BaseModel

from safefetch.agent.conversation import Conversation
from safefetch.agent.results import ToolResult
from safefetch.errors import FetchError

Reply = BaseModel | Mapping[str, Any]

_CUT_SHORT = re.compile(
    "length|max_|limit|exceeded|timeout|insufficient|stop_sequence"
    "|filter|refusal|safety|guardrail|prohibited|recitation"
    "|error|failed|malformed|abort|cancel|interrupted|incomplete",
    re.IGNORECASE,
)


class Call(NamedTuple):
    name: str
    arguments: Any
    finished: bool


def as_json(reply: Reply) -> dict[str, Any]:
    """The fields that the provider sent, so that a null can be told from a field that was left out."""
    # The SDKs build their objects without validation, so a dump may warn of fields that we don't read.
    return (
        reply.model_dump(warnings=False, exclude_unset=True) if isinstance(reply, BaseModel) else dict(reply)
    )


def cut_short(reason: object) -> bool:
    """Whether a reply ended early, by any provider's reason. Each has its own words for success."""
    return isinstance(reason, str) and bool(_CUT_SHORT.search(reason))


def unfinished() -> ToolResult:
    error = FetchError(
        "invalid_arguments",
        "Not run: the reply was cut off or stopped, so this call may be incomplete.",
        "If the reply was too long, make fewer or shorter calls. If it was refused, tell the user.",
    )
    return ToolResult.failure(error)


async def run_call(chat: Conversation, call: Call) -> ToolResult:
    return await chat.acall(call.name, call.arguments) if call.finished else unfinished()


async def run_calls(chat: Conversation, calls: Iterable[Call]) -> list[ToolResult]:
    # If this is cancelled, it must wait until each call has ended and set its flags. A plain gather does not.
    outcomes = await asyncio.gather(*(run_call(chat, call) for call in calls), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return cast(list[ToolResult], outcomes)
