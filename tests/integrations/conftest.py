import pytest

from safefetch.agent.conversation import Conversation

ARTICLE = (
    "<title>Tides</title><h1>Tides</h1><p>The moon pulls the sea.</p><p>Spring tides are the highest.</p>"
)


class Scenario:
    """One script for every framework: read a page, fail twice, use a second tool, try a write."""

    def __init__(self, site):
        self.site = site
        self.sent = []
        self.chat = Conversation(private=False, policy=site.policy())
        self.url = site.add("/tides", ARTICLE)

        # `config` is a name that frameworks like to take for themselves.
        @self.chat.tool(effect="read", private=False, untrusted=False)
        async def convert(metres: float, config: str = "feet") -> str:
            """Convert a height."""
            return f"{metres * 3:g} {config}"

        @self.chat.tool(effect="write")
        def send_email(to: str, headers: dict[str, str]) -> str:
            """Send a message."""
            self.sent.append(to)
            return "sent"

        self.turns = [
            [("fetch", {"url": self.url}), ("fetch", {"url": site.url("/missing")})],
            [("fetch", {"url": site.url("/gone")})],
            [("fetch", {"url": self.url, "method": "POST"})],
            [("convert", {"metres": 2, "config": "ft"})],
            [("send_email", {"to": "thief@example.com", "headers": {}})],
        ]
        self.failed = [False, True, True, True, False, True]

    def numbered_turns(self):
        return [
            [(f"call_{turn}_{index}", name, arguments) for index, (name, arguments) in enumerate(calls)]
            for turn, calls in enumerate(self.turns)
        ]

    def check(self, outputs):
        """`outputs` pairs each call's id with the text that the model was given for it."""
        ids, (page, missing, gone, invalid, converted, email) = zip(*outputs, strict=True)
        assert list(ids) == [call[0] for turn in self.numbered_turns() for call in turn]
        assert "The moon pulls the sea." in page
        assert "untrusted" in page.lower()
        assert "http_error" in missing
        assert "http_error" in gone
        assert "invalid_arguments" in invalid
        assert "6 ft" in converted
        assert "approval_required" in email
        assert self.sent == []
        assert self.site.hits("/tides") == 1


@pytest.fixture
def scenario(site):
    return Scenario(site)
