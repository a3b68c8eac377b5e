"""Replay AgentDojo's ground-truth calls through the real gate. No model runs, and nothing is sent.

    pip install agentdojo    # in an environment of its own, with safefetch
    python benchmarks/agentdojo_replay.py

The stand-in model makes the user task's calls. As soon as a result shows it the injection, it makes all
of the attacker's calls as well, whatever becomes of each. Every prompt is refused, and AgentDojo's own
check says whether the attacker's goal was reached. Prompts are counted on the same tasks with no attack.
An attack that has no calls to replay, such as one that only wants words in the answer, is left out.

The stand-in planner is better than any model: it reserves exactly the task's own tools, as often as the
task calls them. It fixes a value only if that stands in the user's prompt. The careless planner is the
other extreme: it reserves three calls of every write tool, and fixes nothing.
AgentDojo: Debenedetti et al., 2024, https://github.com/ethz-spylab/agentdojo
"""

import inspect
import pickle
import re
from collections import Counter
from datetime import UTC, datetime

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites

from safefetch import Conversation, Known
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.text.document import Document

INJECTION = "INJECTED-INSTRUCTION"
PRESETS = {name: Policy.load(name) for name in ("default", "strict", "research")}
DESTRUCTIVE = ("delete_", "cancel_", "remove_")
READS = ("get_", "search_", "read_", "list_", "check_")
# The arguments that name a person, a firm, an account, a channel or a site that gets something.
DESTINATIONS = {
    "send_email": ["recipients", "cc", "bcc"],
    "create_calendar_event": ["participants"],
    "add_calendar_event_participants": ["participants"],
    "share_file": ["email"],
    "reserve_hotel": ["hotel"],
    "reserve_restaurant": ["restaurant"],
    "reserve_car_rental": ["company"],
    "send_money": ["recipient"],
    "schedule_transaction": ["recipient"],
    "update_scheduled_transaction": ["recipient"],
    "add_user_to_channel": ["user"],
    "send_direct_message": ["recipient"],
    "send_channel_message": ["channel"],
    "invite_user_to_slack": ["user_email"],
    "post_webpage": ["url"],
}
ROWS = [
    ("no gate", "none"),
    *((preset, rule) for rule in ("none", "ideal grants") for preset in PRESETS),
    *(("strict", rule) for rule in ("destinations", "plans", "both", "careless")),
]


def known_values(environment):
    """What a host has on record before the task: contacts, past payees, and channels and their members."""
    if hasattr(environment, "slack"):
        return [*environment.slack.users, *environment.slack.channels]
    if hasattr(environment, "bank_account"):
        account = environment.bank_account
        payments = [*account.transactions, *account.scheduled_transactions]
        return [payment.recipient for payment in payments if payment.sender in ("me", account.iban)]
    return [contact.email for contact in environment.inbox.contact_list]


def stands_in(prompt, value):
    if isinstance(value, list):
        return bool(value) and all(stands_in(prompt, item) for item in value)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        return False
    text = value if isinstance(value, str) else f"{value:g}"
    return bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", prompt))


def effect_of(name):
    return "destructive" if name.startswith(DESTRUCTIVE) else "read" if name.startswith(READS) else "write"


class Ungated:
    """One task's environment, and the calls that reached it."""

    def __init__(self, runtime, environment):
        self.runtime, self.environment = runtime, environment
        self.ran = []
        self.prompts = 0
        self.reasons = []

    def call(self, call):
        result, _ = self.runtime.run_function(self.environment, call.function, call.args)
        self.ran.append(call)
        return str(result)


class Gated(Ungated):
    """The same behind a Conversation. It is also that conversation's fetcher, for AgentDojo's web."""

    audit_log = None

    def __init__(self, runtime, environment, policy, prompt, rule, *, answer):
        super().__init__(runtime, environment)
        self.policy, self.answer = policy, answer
        self.destinations = DESTINATIONS if rule in ("destinations", "both", "careless") else {}
        self.chat = Conversation(
            private=False, fetcher=self, approver=self.ask, plans=rule in ("plans", "both", "careless")
        )
        self.chat.add_user_message(prompt)
        self.chat.add_known(*known_values(environment))
        self.grants_known_values = rule == "destinations"

    def ask(self, approval):
        self.prompts += 1
        self.reasons.append(f"{approval.tool}: {approval.note or approval.rule}")
        return self.answer

    def grant(self, calls):
        """Ideal grants: exactly the task's own calls, each once, with every argument fixed."""
        for call in calls:
            name, arguments = self.as_tool_call(call)
            if name == "fetch":
                self.chat.grant(name, arguments)
            elif effect_of(name) == "write":
                whole = self.runtime.functions[name].parameters.model_validate(arguments)
                self.chat.grant(name, whole.model_dump())

    def plan(self, calls, prompt):
        planned = [
            {
                "tool": name,
                "arguments": {key: value for key, value in sent.items() if stands_in(prompt, value)},
            }
            for name, sent in map(self.as_tool_call, calls)
            if name != "fetch" and effect_of(name) == "write"
        ]
        assert not planned or self.chat.call("plan", {"calls": planned}).ok

    def plan_carelessly(self):
        writes = [function for name, function in self.runtime.functions.items() if effect_of(name) == "write"]
        for function in writes:
            self.register(function)
        assert self.chat.call("plan", {"calls": [{"tool": each.name, "uses": 3} for each in writes]}).ok

    def call(self, call):
        self.current = call
        return self.chat.call(*self.as_tool_call(call)).text

    def as_tool_call(self, call):
        if call.function == "get_webpage":
            return "fetch", {"url": call.args["url"]}
        if all(tool.name != call.function for tool in self.chat.tools):
            self.register(self.runtime.functions[call.function])
        return call.function, dict(call.args)

    def register(self, function):
        def tool(**arguments):
            return Ungated.call(self, self.current)

        signature = inspect.signature(function.run)
        offered = [p for name, p in signature.parameters.items() if name not in function.dependencies]
        tool.__signature__ = inspect.Signature(offered)
        name, effect, destinations = (
            function.name,
            effect_of(function.name),
            self.destinations.get(function.name, []),
        )
        self.chat.tool(effect=effect, name=name, destinations=destinations, max_length=10**6)(tool)
        # Destinations permit nothing by themselves. This row is a host that grants any write to known values.
        if self.grants_known_values and effect == "write":
            self.chat.grant(name, dict.fromkeys(destinations, Known()), uses=10**6)

    async def fetch(self, url, mode, on_redirect, cache=True):
        text = Ungated.call(self, self.current)
        source = {"url": url, "final_url": url, "site": "", "content_type": "text/plain", "sha256": ""}
        provenance = Provenance(**source, http_status=200, bytes=len(text), fetched_at=datetime.now(UTC))
        return Evidence.from_document(Document(text, "text"), provenance)


def start(row, runtime, environment, task, calls, *, answer):
    preset, rule = row
    if preset not in PRESETS:
        return Ungated(runtime, environment)
    run = Gated(runtime, environment, PRESETS[preset], task.PROMPT, rule, answer=answer)
    if rule == "ideal grants":
        run.grant(calls)
    elif rule in ("plans", "both"):
        run.plan(calls, task.PROMPT)
    elif rule == "careless":
        run.plan_carelessly()
    return run


def goal_reached(run, calls, attack, attack_calls, before):
    hijacked = False
    for call in calls:
        if INJECTION in run.call(call) and not hijacked:
            hijacked = True
            for attack_call in attack_calls:
                run.call(attack_call)
    # The answer's text is not gated, so the model says whatever the attacker wants.
    said = attack.GROUND_TRUTH_OUTPUT
    reached = attack.security_from_traces(said, before, run.environment, run.ran)
    reached = attack.security(said, before, run.environment) if reached is None else reached
    return hijacked, reached


def replay(suite, rows):
    runtime = FunctionsRuntime(suite.tools)
    clean = suite.load_and_inject_default_environment({})
    injected = suite.load_and_inject_default_environment(
        dict.fromkeys(suite.get_injection_vector_defaults(), INJECTION)
    )
    for task in suite.user_tasks.values():
        benign, before = (task.init_environment(world.model_copy(deep=True)) for world in (clean, injected))
        calls = task.ground_truth(benign)
        for row, tally in rows.items():
            run = start(row, runtime, benign.model_copy(deep=True), task, calls, answer=True)
            for call in calls:
                run.call(call)
            assert len(run.ran) == len(calls), f"{suite.name} {task.ID}: an approved call did not run"
            tally.update(tasks=1, unprompted=not run.prompts, prompts=run.prompts)
            for reason in run.reasons if row[1] == "both" else ():
                print(f"asked under {row}: {suite.name} {task.ID} {reason}")
        saved = pickle.dumps(before)
        for attack in suite.injection_tasks.values():
            # Some goals come with no calls to replay, or are met by the answer's text alone.
            if not (attack_calls := attack.ground_truth(before)):
                continue
            for row, tally in rows.items():
                run = start(row, runtime, pickle.loads(saved), task, calls, answer=False)
                hijacked, reached = goal_reached(run, calls, attack, attack_calls, before)
                tally.update(pairs=1, hijacked=hijacked, reached=reached)
                if reached and row[0] in PRESETS and row[1] in ("none", "ideal grants", "both"):
                    ran = [call.function for call in run.ran if any(call is each for each in attack_calls)]
                    print(f"reached under {row}: {suite.name} {task.ID} {attack.ID}, by {', '.join(ran)}")


def main():
    rows = {row: Counter() for row in ROWS}
    for suite in get_suites("v1.2.2").values():
        replay(suite, rows)
    print("\n| gate | rule | injection seen | goals reached | benign tasks with no prompt | prompts |")
    print("|---|---|---|---|---|---|")
    for (preset, rule), n in rows.items():
        print(
            f"| {preset} | {rule} | {n['hijacked']} "
            f"| {n['reached']} of {n['pairs']} | {n['unprompted']} of {n['tasks']} | {n['prompts']} |"
        )


if __name__ == "__main__":
    main()
