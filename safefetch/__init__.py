"""Fetch a web page safely and hand it to a model as labelled, untrusted evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from safefetch.agent.approvals import Approval as Approval
    from safefetch.agent.approvals import ask_in_terminal as ask_in_terminal
    from safefetch.agent.conditions import Between as Between
    from safefetch.agent.conditions import Known as Known
    from safefetch.agent.conditions import OneOf as OneOf
    from safefetch.agent.conversation import Conversation as Conversation
    from safefetch.agent.results import ToolResult as ToolResult
    from safefetch.errors import FetchError as FetchError
    from safefetch.evidence.model import Evidence as Evidence
    from safefetch.fetching.api import check as check
    from safefetch.fetching.api import extract as extract
    from safefetch.fetching.api import fetch as fetch
    from safefetch.fetching.fetcher import AsyncFetcher as AsyncFetcher
    from safefetch.fetching.httpx_transport import AsyncGuardedTransport as AsyncGuardedTransport
    from safefetch.fetching.httpx_transport import GuardedTransport as GuardedTransport
    from safefetch.fetching.sync import Fetcher as Fetcher
    from safefetch.policy.models import Policy as Policy
    from safefetch.text.document import Document as Document

__version__ = "0.1.0"

# Imported on first use: a worker or a `--help` should not pay for the whole package.
_HOMES = {
    "Approval": "agent.approvals",
    "AsyncFetcher": "fetching.fetcher",
    "AsyncGuardedTransport": "fetching.httpx_transport",
    "Between": "agent.conditions",
    "Conversation": "agent.conversation",
    "Document": "text.document",
    "Evidence": "evidence.model",
    "FetchError": "errors",
    "Fetcher": "fetching.sync",
    "GuardedTransport": "fetching.httpx_transport",
    "Known": "agent.conditions",
    "OneOf": "agent.conditions",
    "Policy": "policy.models",
    "ToolResult": "agent.results",
    "ask_in_terminal": "agent.approvals",
    "check": "fetching.api",
    "extract": "fetching.api",
    "fetch": "fetching.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'safefetch' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"safefetch.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
