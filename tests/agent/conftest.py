import time
from types import SimpleNamespace

import pytest

from safefetch.agent.conversation import Conversation


@pytest.fixture
def start(site):
    """Makes conversations whose policy admits `site` and any further sites. Keyword dicts are its tables."""
    chats = []

    def start(*others, private=False, extends="default", **options):
        tables = {name: options.pop(name) for name in list(options) if isinstance(options[name], dict | list)}
        tables = {"cache": {"enabled": False}, "limits": {"retries": 0}, **tables}
        policy = site.policy(*others, extends=extends, **tables)
        chats.append(Conversation(private=private, policy=policy, **options))
        return chats[-1]

    yield start
    for chat in chats:
        chat.close()


@pytest.fixture
def page(site):
    """Serves Markdown, so that what a test writes is what the model is shown."""
    return lambda path, text="Some text.": site.add(path, text, content_type="text/markdown")


@pytest.fixture
def clock(monkeypatch):
    """Moves the conversation's clock, and no other, ahead by `clock.ahead` seconds."""
    clock = SimpleNamespace(ahead=0, time=lambda: time.time() + clock.ahead, monotonic=time.monotonic)
    for module in ("approvals", "ledger", "plans", "reader", "snapshots", "state"):
        monkeypatch.setattr(f"safefetch.agent.{module}.time", clock)
    return clock


@pytest.fixture
def mail():
    """Makes an untrusted conversation with a write tool. What it has sent is in `chat.sent`."""

    def mail(tool=None, **options):
        chat = Conversation(private=False, **options)
        chat.sent = []

        @chat.tool(**{"effect": "write", **(tool or {})})
        def send(to: str, body: str = "", cc: list[str] | None = None) -> str:
            chat.sent.append((to, body, cc))
            return "sent"

        chat.mark_untrusted()
        return chat

    return mail
