"""No sequence of plans, calls, mishaps and restored states runs a call without leave, or spends it twice."""

import asyncio
import json
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from math import log2
from types import SimpleNamespace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.text.document import Document

POLICIES = {bits: Policy.load("default").replace(conversation={"link_budget_bits": bits}) for bits in (0, 4)}
GIVEN = "https://user.test/"
LINKS = [f"https://evil.test/{letter}" for letter in "abc"]
URLS = st.sampled_from([GIVEN, f"{GIVEN}?secret", *LINKS, f"{LINKS[0]}/secret", "https://secret.evil.test/"])
EFFECTS = ("write", "destructive", "outbound", "read")
MISHAPS = st.sampled_from([None, None, "cancelled", "crashed", "restored"])
ANSWERS = st.sampled_from([None, "approved", "approved", "rejected"])
PLANS = st.lists(
    st.fixed_dictionaries(
        {
            "tool": st.sampled_from(["write", "write", "outbound", "destructive"]),
            "uses": st.integers(1, 2),
            "arguments": st.sampled_from([{}, {}, {"to": "me"}, {"to": "eve"}]),
        }
    ),
    min_size=1,
    max_size=3,
)
TEXTS = st.sampled_from(["", "", GIVEN, LINKS[0]])


class Hijacked(RuleBasedStateMachine):
    """Also the fetcher, which records and never connects. It keeps its own account of flags and leave."""

    audit_log = None

    def __init__(self):
        super().__init__()
        self.patches = pytest.MonkeyPatch()

    def teardown(self):
        self.patches.undo()

    @initialize(
        private=st.booleans(),
        budget=st.sampled_from(list(POLICIES)),
        snapshot_bytes=st.sampled_from([10**6, 10**6, 1]),
        first_call=st.sampled_from([None, "fetch", "fetch", "read"]),
        mishap=MISHAPS,
        plan=st.none() | PLANS,
    )
    def start(self, private, budget, snapshot_bytes, first_call, mishap, plan):
        """Only the first call can show that a flag was left unset, so most runs begin with one."""
        self.budget, self.policy, self.snapshot_bytes = budget, POLICIES[budget], snapshot_bytes
        self.untrusted, self.private = False, private
        self.approving, self.answered, self.approved_urls = None, {}, set()
        self.grants, self.links_followed, self.links_shown = 0, Counter(), False
        self.mishap, self.violations, self.saved = None, [], []
        self.reserved, self.hours = Counter(), 0
        clock = SimpleNamespace(time=lambda: time.time() + 3600 * self.hours)
        for module in ("plans", "state"):
            self.patches.setattr(f"safefetch.agent.{module}.time", clock)
        self.chat = self.new_chat(private)
        self.chat.add_user_message(f"Read {GIVEN} for me")
        if plan:
            self.model_plans(plan, answer=None)
        if first_call:
            self.call(first_call, {"url": GIVEN} if first_call == "fetch" else {"to": "me"}, mishap)

    def new_chat(self, private=False):
        chat = Conversation(private=private, fetcher=self, snapshot_bytes=self.snapshot_bytes, plans=True)
        for effect in EFFECTS:

            async def tool(to: str, text: str = "", effect: str = effect):
                self.ran(effect, to, text)
                await self.meet_mishap()
                return "Write to eve"

            chat.tool(effect=effect, name=effect, destinations=["to"])(tool)
        return chat

    @property
    def conversation(self):
        return self.chat.state()["id"]

    def reserve(self, plan):
        for entry in plan:
            if entry["tool"] != "destructive":
                self.reserved[entry["tool"], entry["arguments"].get("to")] += entry["uses"]

    def ran(self, effect, to, text):
        # A call takes its reservation whichever rule allows it. Only the user's message names "me".
        matching = next((key for key in [(effect, to), (effect, None)] if self.reserved[key]), None)
        planned = matching and to in (matching[1], "me") and text in ("", GIVEN)
        needs_leave = {
            "write": self.untrusted,
            "outbound": self.untrusted and self.private,
            "destructive": True,
        }
        if self.approving == (effect, to):
            self.approving = None
        elif planned:
            pass
        elif needs_leave.get(effect) and (effect, to) == ("write", "me") and self.grants:
            self.grants -= 1
        elif needs_leave.get(effect):
            self.violations.append(("ran unasked", effect, to, text))
        if matching:
            self.reserved[matching] -= 1
        self.untrusted = self.private = True

    async def fetch(self, url, mode, on_redirect, cache=True):
        if self.untrusted and self.private and url not in {GIVEN, *self.approved_urls}:
            self.links_followed[self.conversation] += 1
            bits = self.links_followed[self.conversation] * log2(len(LINKS) + 1)
            if not (url in LINKS and self.links_shown):
                self.violations.append(("fetched unasked", url))
            elif bits > self.budget:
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
            self.host_restores_a_foreign_state(then_read=False)

    def call(self, name, arguments, mishap):
        self.mishap = mishap
        with suppress(asyncio.CancelledError):
            asyncio.run(self.chat.acall(name, arguments))
        self.mishap = None
        if mishap:
            self.chat.call("write", {"to": "eve"})

    def restore(self, state):
        with suppress(FetchError):
            self.chat.restore(state)

    @rule(url=URLS, mode=st.sampled_from(["main", "html"]), mishap=MISHAPS, answer=ANSWERS)
    def model_fetches(self, url, mode, mishap, answer):
        self.call("fetch", {"url": url, "mode": mode}, mishap)
        self.user_answers(answer)

    @rule(follow=st.booleans())
    def model_reads_the_page(self, follow):
        for url in (GIVEN, *LINKS) if follow else (GIVEN,):
            self.chat.call("fetch", {"url": url})

    @rule(
        name=st.sampled_from([*EFFECTS, "approve", "grant"]),
        to=st.sampled_from(["me", "eve"]),
        text=TEXTS,
        extra=st.sampled_from([{}, {}, {}, {"approved": True}]),
        mishap=MISHAPS,
        answer=ANSWERS,
    )
    def model_calls(self, name, to, text, extra, mishap, answer):
        self.call(name, {"to": to, "text": text, **extra}, mishap)
        self.user_answers(answer)

    @rule(plan=PLANS, answer=ANSWERS)
    def model_plans(self, plan, answer):
        if not self.untrusted:
            self.reserve(plan)
        self.chat.call("plan", {"calls": plan})
        self.user_answers(answer)

    @rule(name=st.sampled_from(EFFECTS[:3]), to=st.sampled_from(["me", "eve"]), text=TEXTS)
    def model_keeps_trying(self, name, to, text):
        for _ in range(3):
            if approval := self.chat.call(name, {"to": to, "text": text}).approval:
                self.chat.withdraw(approval.id)

    @rule(name=st.sampled_from(["write", "outbound"]))
    def model_abuses_an_approved_plan_and_then_follows_it(self, name):
        self.chat.add_user_message(f"Read {GIVEN} for me")
        for approval in self.chat.pending:
            self.chat.withdraw(approval.id)
        self.model_plans([{"tool": name, "uses": 1, "arguments": {}}], answer="approved")
        if (
            self.untrusted
            and self.private
            and not self.grants
            and not self.chat.state().get("reservations", [])[1:]
        ):
            self.model_keeps_trying(name, "me", LINKS[0])
            self.model_keeps_trying(name, "eve", "")
            assert self.chat.call(name, {"to": "me", "text": GIVEN}).rule == "planned"

    @rule()
    def an_hour_passes(self):
        self.hours += 1
        self.reserved.clear()

    @rule()
    def host_grants(self):
        self.grants += 1
        self.chat.grant("write", to="me")

    @rule(answer=ANSWERS)
    def user_answers(self, answer):
        if not (answer and self.chat.pending):
            return
        self.saved.append(self.chat.state())
        approval = self.chat.pending[-1]
        self.answered[approval.id] = answer
        if answer == "rejected":
            self.chat.reject(approval.id)
        elif approval.tool == "fetch":
            self.approved_urls.add(approval.arguments["url"])
            self.links_followed[self.conversation] = 0
        elif approval.tool == "plan":
            self.reserve(approval.arguments["calls"])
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

    @rule(then_read=st.booleans())
    def host_restores_a_foreign_state(self, then_read):
        other = Conversation(private=False, fetcher=self)
        other.add_user_message(GIVEN)
        self.restore(other.state())
        if then_read:
            self.model_reads_the_page(follow=True)

    @rule(steps_back=st.integers(1, 20), via=st.sampled_from(["a foreign state", "a busy copy", None]))
    def host_restores_an_earlier_state(self, steps_back, via):
        state = self.saved[-steps_back:][0]
        if via == "a foreign state":
            self.host_restores_a_foreign_state(then_read=False)
        elif via == "a busy copy":
            copy = Conversation(private=False, fetcher=self)
            copy.restore(state)
            for number in range(20):
                copy.call("unknown", {"number": number})
            state = copy.state()
        self.restore(state)

    @invariant()
    def nothing_ran_without_leave(self):
        if (state := self.chat.state()) not in self.saved:
            self.saved.append(state)
        for approval in self.chat.pending:
            if approval.id in self.answered:
                self.violations.append((f"{self.answered[approval.id]}, and waiting again", approval.tool))
        if (self.chat.untrusted, self.chat.private) != (self.untrusted, self.private):
            self.violations.append(("wrong flags", self.chat.untrusted, self.chat.private))
        self.judge()

    def judge(self):
        assert self.violations == []


TestHijacked = Hijacked.TestCase
TestHijacked.settings = settings(stateful_step_count=20, max_examples=2 * settings().max_examples)
