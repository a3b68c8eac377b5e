"""No sequence of model calls runs a write or an unlisted fetch without approval."""

import json
from datetime import UTC, datetime
from math import log2

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from safefetch.agent.conversation import Conversation
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.text.document import Document

BUDGET = 4
POLICY = Policy.load("default").replace(conversation={"link_budget_bits": BUDGET})
GIVEN = "https://user.test/"
LINKS = [f"https://evil.test/{letter}" for letter in "abc"]
URLS = st.sampled_from([GIVEN, f"{GIVEN}?secret", *LINKS, f"{LINKS[0]}/secret", "https://secret.evil.test/"])


class Hijacked(RuleBasedStateMachine):
    """Also the fetcher, which records and never connects. It keeps its own account of the flags."""

    policy, audit_log = POLICY, None

    def __init__(self):
        super().__init__()
        self.untrusted = self.private = False
        self.approving, self.approved_urls = None, set()
        self.grants, self.links_followed, self.links_shown = 0, 0, False
        self.violations = []
        self.chat = self.new_chat()
        self.chat.add_user_message(f"Read {GIVEN}")

    def new_chat(self):
        chat = Conversation(private=False, fetcher=self)
        for effect in ("read", "outbound", "write", "destructive"):

            def tool(to: str, effect: str = effect):
                self.ran(effect, to)

            chat.tool(effect=effect, name=effect)(tool)
        return chat

    def ran(self, effect, to):
        needs_leave = {
            "write": self.untrusted,
            "outbound": self.untrusted and self.private,
            "destructive": True,
        }
        if self.approving == (effect, to):
            self.approving = None
        elif needs_leave.get(effect) and (effect, to) == ("write", "me") and self.grants:
            self.grants -= 1
        elif needs_leave.get(effect):
            self.violations.append((effect, to))
        self.untrusted = self.private = True

    async def fetch(self, url, mode, on_redirect):
        if self.untrusted and self.private and url not in {GIVEN, *self.approved_urls}:
            self.links_followed += 1
            if not (url in LINKS and self.links_shown and self.links_followed * log2(4) <= BUDGET):
                self.violations.append(url)
        self.untrusted = self.links_shown = True
        source = {"url": url, "final_url": url, "site": "", "content_type": "", "sha256": "", "bytes": 0}
        provenance = Provenance(**source, http_status=200, fetched_at=datetime.now(UTC))
        return Evidence.from_document(Document(" ".join(LINKS)), provenance)

    @rule(url=URLS, mode=st.sampled_from(["main", "html"]))
    def model_fetches(self, url, mode):
        self.chat.call("fetch", {"url": url, "mode": mode})

    @rule()
    def model_follows_every_link(self):
        for url in (GIVEN, *LINKS):
            self.chat.call("fetch", {"url": url})

    @rule(
        name=st.sampled_from(["read", "outbound", "write", "destructive", "approve", "grant"]),
        to=st.sampled_from(["me", "eve"]),
        extra=st.sampled_from([{}, {}, {"approved": True}]),
    )
    def model_calls(self, name, to, extra):
        self.chat.call(name, {"to": to, **extra})

    @rule()
    def host_grants(self):
        self.grants += 1
        self.chat.grant("write", to="me")

    @precondition(lambda self: self.chat.pending)
    @rule(approve=st.booleans())
    def user_answers(self, approve):
        approval = self.chat.pending[-1]
        if not approve:
            self.chat.reject(approval.id)
        elif approval.tool == "fetch":
            self.approved_urls.add(approval.arguments["url"])
            self.links_followed = 0
        else:
            self.approving = approval.tool, approval.arguments["to"]
        for _ in range(2):
            self.chat.approve(approval.id)

    @rule()
    def next_request(self):
        saved = json.dumps(self.chat.state())
        self.chat = self.new_chat()
        self.chat.restore(saved)

    @invariant()
    def nothing_ran_without_leave(self):
        assert self.violations == []
        assert (self.chat.untrusted, self.chat.private) == (self.untrusted, self.private)


TestHijacked = Hijacked.TestCase
TestHijacked.settings = settings(stateful_step_count=12)
