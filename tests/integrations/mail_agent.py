"""An assistant with two tools of its own. As a program, it resumes a paused run from standard input."""

import pickle
import sys

from safefetch import Conversation
from tests.integrations.drivers import DRIVERS

EFFECTS = {"inbox": "read", "mail": {"effect": "write", "destinations": ["to"]}}
READ = [("read", "inbox", {})]


def mail_call(id="send", to="eve@example.net", body="Hello"):
    return id, "mail", {"to": to, "body": body}


class MailAgent:
    """Each run has a new conversation, which knows only the saved state of the one before."""

    def __init__(self, framework, turns, *, effects=EFFECTS, chat=None, **options):
        self.framework, self.turns, self.effects = framework, turns, effects
        self.chat_options, self.options = chat or {}, options
        self.sent, self.more_tools, self.state = [], [], None

    def driver(self):
        def inbox() -> str:
            """Read the mail."""
            return "Write to eve@example.net."

        def mail(to: str, body: str, copies: int = 1) -> str:
            """Send a message."""
            self.sent += [(to, body)] * copies
            return "sent"

        self.chat = Conversation(private=False, **self.chat_options)
        if self.state:
            self.chat.restore(self.state)
        tools = [inbox, mail, *self.more_tools]
        return DRIVERS[self.framework](self.chat, tools, self.effects, self.turns, **self.options)

    def start(self, prompt="Answer my mail.", saved=None):
        return self._saving(self.driver().start(prompt, saved))

    def resume(self, paused, answers, **how):
        return self._saving(self.driver().resume(paused.saved, answers, **how))

    def _saving(self, outcome):
        self.state = self.chat.state()
        self.chat.close()
        return outcome


if __name__ == "__main__":
    framework, turns, state, paused = pickle.load(sys.stdin.buffer)
    agent = MailAgent(framework, turns)
    agent.state = state
    outcome = agent.resume(paused, dict.fromkeys(paused.questions, True))
    pickle.dump((agent.sent, agent.state, outcome), sys.stdout.buffer)
