"""Fetch a web page safely and hand it to a model as labelled, untrusted evidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from safefetch.agent.approvals import Approval as Approval
    from safefetch.agent.approvals import ask_in_terminal as ask_in_terminal
    from safefetch.agent.conversation import Conversation as Conversation
    from safefetch.agent.results import ToolResult as ToolResult
    from safefetch.api import check as check
    from safefetch.api import extract as extract
    from safefetch.api import fetch as fetch
    from safefetch.document import Document as Document
    from safefetch.errors import FetchError as FetchError
    from safefetch.evidence.model import Evidence as Evidence
    from safefetch.fetcher import AsyncFetcher as AsyncFetcher
    from safefetch.policy.models import Policy as Policy
    from safefetch.sync import Fetcher as Fetcher
    from safefetch.transport.guarded import AsyncGuardedTransport as AsyncGuardedTransport
    from safefetch.transport.guarded import GuardedTransport as GuardedTransport

__version__ = "0.1.0"

# Imported on first use: a worker or a `--help` should not pay for the whole package.
_HOMES = {
    "Approval": "agent.approvals",
    "AsyncFetcher": "fetcher",
    "AsyncGuardedTransport": "transport.guarded",
    "Conversation": "agent.conversation",
    "Document": "document",
    "Evidence": "evidence.model",
    "FetchError": "errors",
    "Fetcher": "sync",
    "GuardedTransport": "transport.guarded",
    "Policy": "policy.models",
    "ToolResult": "agent.results",
    "ask_in_terminal": "agent.approvals",
    "check": "api",
    "extract": "api",
    "fetch": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'safefetch' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"safefetch.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
