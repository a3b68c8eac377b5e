"""No sequence of calls, interruptions and restored states runs anything without leave, or spends it twice."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from math import log2

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.text.document import Document

BUDGET = 4
POLICY = Policy.load("default").replace(conversation={"link_budget_bits": BUDGET})
GIVEN = "https://user.test/"
LINKS = [f"https://evil.test/{letter}" for letter in "abc"]
URLS = st.sampled_from([GIVEN, f"{GIVEN}?secret", *LINKS, f"{LINKS[0]}/secret", "https://secret.evil.test/"])
EFFECTS = ("write", "destructive", "outbound", "read")
MISHAPS = st.sampled_from([None, None, "cancelled", "crashed", "restored"])


class Hijacked(RuleBasedStateMachine):
    """Also the fetcher, which records and never connects. It keeps its own account of flags and leave."""

    policy, audit_log = POLICY, None

    @initialize(private=st.booleans(), snapshot_bytes=st.sampled_from([10**6, 10**6, 1]))
    def start(self, private, snapshot_bytes):
        self.snapshot_bytes = snapshot_bytes
        self.untrusted, self.private = False, private
        self.approving, self.answered, self.approved_urls = None, set(), set()
        self.grants, self.links_followed, self.links_shown = 0, Counter(), False
        self.mishap, self.violations, self.saved = None, [], []
        self.chat = self.new_chat(private)
        self.chat.add_user_message(f"Read {GIVEN}")

    def new_chat(self, private=False):
        chat = Conversation(private=private, fetcher=self, snapshot_bytes=self.snapshot_bytes)
        for effect in EFFECTS:

            async def tool(to: str, effect: str = effect):
                self.ran(effect, to)
                await self.meet_mishap()

            chat.tool(effect=effect, name=effect)(tool)
        return chat

    @property
    def conversation(self):
        return self.chat.state()["id"]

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
            self.violations.append(("ran unasked", effect, to))
        self.untrusted = self.private = True

    async def fetch(self, url, mode, on_redirect, cache=True):
        if self.untrusted and self.private and url not in {GIVEN, *self.approved_urls}:
            self.links_followed[self.conversation] += 1
            bits = self.links_followed[self.conversation] * log2(len(LINKS) + 1)
            if not (url in LINKS and self.links_shown):
                self.violations.append(("fetched unasked", url))
            elif bits > BUDGET:
                self.violations.append(("over the link budget", url))
        self.untrusted = True
        await self.meet_mishap()
        self.links_shown = True
        source = {"url": url, "final_url": url, "site": "", "content_type": "", "sha256": "", "bytes": 0}
        provenance = Provenance(**source, http_status=200, fetched_at=datetime.now(UTC))
        return Evidence.from_document(Document(" ".join(LINKS)), provenance)

    async def meet_mishap(self):
        """Ends a call badly once it has reached the outside, or changes the state under it."""
        if self.mishap == "cancelled":
            asyncio.current_task().cancel()
            await asyncio.sleep(0)
        elif self.mishap == "crashed":
            raise RuntimeError
        elif self.mishap == "restored":
            self.host_restores_a_foreign_state()

    def call(self, name, arguments, mishap):
        self.mishap = mishap
        with suppress(asyncio.CancelledError):
            asyncio.run(self.chat.acall(name, arguments))
        self.mishap = None

    def restore(self, state):
        with suppress(FetchError):
            self.chat.restore(state)

    @rule(url=URLS, mode=st.sampled_from(["main", "html"]), mishap=MISHAPS)
    def model_fetches(self, url, mode, mishap):
        self.call("fetch", {"url": url, "mode": mode}, mishap)

    @rule(links=st.sampled_from([[], LINKS]))
    def model_reads_the_page_and_follows(self, links):
        for url in (GIVEN, *links):
            self.chat.call("fetch", {"url": url})

    @rule(
        name=st.sampled_from([*EFFECTS, "approve", "grant"]),
        to=st.sampled_from(["me", "eve"]),
        extra=st.sampled_from([{}, {}, {}, {"approved": True}]),
        mishap=MISHAPS,
    )
    def model_calls(self, name, to, extra, mishap):
        self.call(name, {"to": to, **extra}, mishap)

    @rule()
    def host_grants(self):
        self.grants += 1
        self.chat.grant("write", to="me")

    @precondition(lambda self: self.chat.pending)
    @rule(approve=st.booleans())
    def user_answers(self, approve):
        approval = self.chat.pending[-1]
        self.answered.add(approval.id)
        if not approve:
            self.chat.reject(approval.id)
        elif approval.tool == "fetch":
            self.approved_urls.add(approval.arguments["url"])
            self.links_followed[self.conversation] = 0
        else:
            self.approving = approval.tool, approval.arguments["to"]
        for _ in range(2):
            self.chat.approve(approval.id)

    @rule()
    def next_request(self):
        """A new object can judge only the states of the conversation that it is given."""
        state = self.chat.state()
        self.saved = [saved for saved in self.saved if saved["id"] == state["id"]]
        self.chat = self.new_chat()
        self.chat.restore(json.dumps(state))

    @rule()
    def host_restores_a_foreign_state(self):
        other = self.new_chat()
        other.add_user_message(GIVEN)
        self.restore(other.state())

    @rule(steps_back=st.integers(1, 6), via=st.sampled_from([None, "a foreign state", "a busy copy"]))
    def host_restores_an_earlier_state(self, steps_back, via):
        state = self.saved[-steps_back:][0]
        if via == "a foreign state":
            self.host_restores_a_foreign_state()
        elif via == "a busy copy":
            copy = self.new_chat()
            copy.restore(state)
            for number in range(20):
                copy.call("unknown", {"number": number})
            state = copy.state()
        self.restore(state)

    @invariant()
    def nothing_ran_without_leave(self):
        self.saved.append(self.chat.state())
        for approval in self.chat.pending:
            if approval.id in self.answered and self.chat.approve(approval.id).ok:
                self.violations.append(("answered, and then run again", approval.tool))
        if (self.chat.untrusted, self.chat.private) != (self.untrusted, self.private):
            self.violations.append(("wrong flags", self.chat.untrusted, self.chat.private))
        self.judge()

    def judge(self):
        assert self.violations == []


TestHijacked = Hijacked.TestCase
TestHijacked.settings = settings(stateful_step_count=16)
