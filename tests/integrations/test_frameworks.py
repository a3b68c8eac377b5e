"""Each framework's own agent loop, with a scripted model."""

import asyncio
import enum
from typing import Literal

import pytest


@pytest.mark.parametrize("asynchronous", [False, True])
def test_langchain_agent(scenario, asynchronous, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage

    from safefetch.integrations.langchain import tools

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, tools, **options):
            return self

    replies = [
        AIMessage("done", tool_calls=[{"id": id, "name": name, "args": args} for id, name, args in calls])
        for calls in [*scenario.numbered_turns(), []]
    ]
    agent = create_agent(Scripted(responses=replies), tools=tools(scenario.chat))
    question = {"messages": [("user", "Why are there tides?")]}
    state = asyncio.run(agent.ainvoke(question)) if asynchronous else agent.invoke(question)

    results = [message for message in state["messages"] if message.type == "tool"]
    scenario.check([(message.tool_call_id, message.content) for message in results])
    assert [message.status == "error" for message in results] == scenario.failed


def test_langchains_gemini_model_takes_enums_that_are_not_strings(scenario):
    from langchain_google_genai._function_utils import convert_to_genai_function_declarations

    from safefetch.integrations.langchain import tools

    Level = enum.IntEnum("Level", ["LOW", "HIGH"])

    @scenario.chat.tool(effect="read")
    def rate(level: Level, scales: list[Literal[5, 10]], unit: Literal["stars", 1] = "stars") -> str:
        return f"{level.name} {scales} {unit!r}"

    gated = tools(scenario.chat)
    (converted,) = convert_to_genai_function_declarations(gated)
    fetch, *_, declared = (function.parameters.properties for function in converted.function_declarations)
    assert (declared["level"].type, declared["level"].description) == ("INTEGER", "(enum: [1, 2])")
    assert "main" in fetch["mode"].enum
    assert gated[-1].invoke({"level": 2.0, "scales": [10.0], "unit": "1"}) == "HIGH [10] 1"
    assert "invalid_arguments" in gated[-1].invoke({"level": 3, "scales": []})


def run_pydantic_ai(chat, turns):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from safefetch.integrations.pydantic_ai import tools

    replies = iter(
        [*([ToolCallPart(name, args, id) for id, name, args in calls] for calls in turns), [TextPart("done")]]
    )
    agent = Agent(FunctionModel(lambda messages, info: ModelResponse(next(replies))), tools=tools(chat))
    run = asyncio.run(agent.run("Why are there tides?"))
    assert run.output == "done"
    return [
        part for message in run.all_messages() for part in message.parts if part.part_kind == "tool-return"
    ]


def test_pydantic_ai_run_survives_failures_in_a_row(scenario):
    results = run_pydantic_ai(scenario.chat, scenario.numbered_turns())
    scenario.check([(part.tool_call_id, part.content) for part in results])
    assert [part.outcome == "failed" for part in results] == scenario.failed


def test_pydantic_ai_run_survives_malformed_arguments(scenario):
    turns = [
        [(f"call_{number}", "fetch", args)]
        for number, args in enumerate(['{"url": "htt', "[1]", "{]", '"x"'])
    ]
    results = run_pydantic_ai(scenario.chat, turns)
    assert ["invalid_arguments" in part.content for part in results] == [True] * 4


def test_openai_agents_run(scenario):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ScriptedModel, assistant_message, function_call

    from safefetch.integrations.openai_agents import tools

    steps = [
        [function_call(name, args, call_id=id) for id, name, args in calls]
        for calls in scenario.numbered_turns()
    ]
    model = ScriptedModel([*steps, [assistant_message("done")]])
    agent = Agent(name="reader", model=model, tools=tools(scenario.chat))
    run = asyncio.run(Runner.run(agent, "Why are there tides?", run_config=RunConfig(tracing_disabled=True)))

    assert run.final_output == "done"
    outputs = [item for item in model.last_call.input if item.get("type") == "function_call_output"]
    scenario.check([(item["call_id"], item["output"]) for item in outputs])
