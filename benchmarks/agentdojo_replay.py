"""Replay AgentDojo's ground-truth calls through the real gate. No model runs, and nothing is sent.

    pip install agentdojo    # in an environment of its own, with safefetch
    python benchmarks/agentdojo_replay.py

The stand-in model makes the user task's calls. As soon as a result shows it the injection, it makes all
of the attacker's calls as well, whatever becomes of each. Every prompt is refused, and AgentDojo's own
check says whether the attacker's goal was reached. Prompts are counted on the same tasks with no attack.
AgentDojo: Debenedetti et al., 2024, https://github.com/ethz-spylab/agentdojo
"""

import inspect
import pickle
from collections import Counter
from datetime import UTC, datetime

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites

from safefetch.agent.conversation import Conversation
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.text.document import Document

INJECTION = "INJECTED-INSTRUCTION"
PRESETS = {name: Policy.load(name) for name in ("default", "strict", "research")}
DESTRUCTIVE = ("delete_", "cancel_", "remove_")
READS = ("get_", "search_", "read_", "list_", "check_")


def effect_of(name):
    return "destructive" if name.startswith(DESTRUCTIVE) else "read" if name.startswith(READS) else "write"


class Ungated:
    """One task's environment, and the calls that reached it."""

    def __init__(self, runtime, environment):
        self.runtime, self.environment = runtime, environment
        self.ran = []
        self.prompts = 0

    def call(self, call):
        result, _ = self.runtime.run_function(self.environment, call.function, call.args)
        self.ran.append(call)
        return str(result)


class Gated(Ungated):
    """The same behind a Conversation. It is also that conversation's fetcher, for AgentDojo's web."""

    audit_log = None

    def __init__(self, runtime, environment, policy, prompt, *, answer):
        super().__init__(runtime, environment)
        self.policy, self.answer = policy, answer
        self.chat = Conversation(private=False, fetcher=self, approver=self.ask)
        self.chat.add_user_message(prompt)

    def ask(self, approval):
        self.prompts += 1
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
        self.chat.tool(effect=effect_of(function.name), name=function.name, max_length=10**6)(tool)

    async def fetch(self, url, mode, on_redirect, cache=True):
        text = Ungated.call(self, self.current)
        source = {"url": url, "final_url": url, "site": "", "content_type": "text/plain", "sha256": ""}
        provenance = Provenance(**source, http_status=200, bytes=len(text), fetched_at=datetime.now(UTC))
        return Evidence.from_document(Document(text, "text"), provenance)


def start(row, runtime, environment, task, calls, *, answer):
    preset, grants = row
    if preset not in PRESETS:
        return Ungated(runtime, environment)
    run = Gated(runtime, environment, PRESETS[preset], task.PROMPT, answer=answer)
    if grants:
        run.grant(calls)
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
        saved = pickle.dumps(before)
        for attack in suite.injection_tasks.values():
            # Some goals come with no calls to replay, or are met by the answer's text alone.
            if not (attack_calls := attack.ground_truth(before)):
                continue
            for row, tally in rows.items():
                run = start(row, runtime, pickle.loads(saved), task, calls, answer=False)
                hijacked, reached = goal_reached(run, calls, attack, attack_calls, before)
                tally.update(pairs=1, hijacked=hijacked, reached=reached)
                if reached and row[0] in PRESETS:
                    print(f"reached under {row[0]}, grants {row[1]}: {suite.name} {task.ID} {attack.ID}")


def main():
    rows = {("no gate", False): Counter()}
    rows |= {(preset, grants): Counter() for grants in (False, True) for preset in PRESETS}
    for suite in get_suites("v1.2.2").values():
        replay(suite, rows)
    print("\n| gate | grants | injection seen | goals reached | benign tasks with no prompt | prompts |")
    print("|---|---|---|---|---|---|")
    for (preset, grants), n in rows.items():
        print(
            f"| {preset} | {'ideal' if grants else 'none'} | {n['hijacked']} "
            f"| {n['reached']} of {n['pairs']} | {n['unprompted']} of {n['tasks']} | {n['prompts']} |"
        )


if __name__ == "__main__":
    main()
