"""A call in a reply that was cut off is answered, so the transcript stays valid, but it does not run."""

import asyncio
import json
from typing import get_args

import httpx2
import pytest
from anthropic import Anthropic
from anthropic.types.beta import BetaStopReason
from openai import OpenAI
from openai.types.responses import ResponseStatus

from safefetch.agent.conversation import Conversation
from safefetch.integrations import anthropic as for_anthropic
from safefetch.integrations import openai as for_openai

HALF = {"folder": "/home"}
TOOL_USE = {"type": "tool_use", "id": "call_1", "name": "clear", "input": HALF}


@pytest.fixture
def chat():
    chat = Conversation(private=False)
    chat.cleared = []

    @chat.tool(effect="write")
    def clear(folder: str = "/", only: str = "*") -> str:
        chat.cleared.append(folder)
        return "cleared"

    return chat


def client(sdk, **reply):
    transport = httpx2.MockTransport(lambda request: httpx2.Response(200, **reply))
    return sdk(api_key="none", http_client=httpx2.Client(transport=transport))


def check(chat, answer, runs):
    assert len(chat.cleared) == runs
    assert ("cleared" if runs else "cut off") in answer


@pytest.mark.parametrize("reason", [*get_args(BetaStopReason), None, "a_future_reason"])
def test_anthropic(chat, reason):
    sent = {"role": "assistant", "content": [TOOL_USE], "stop_reason": reason}
    reply = client(Anthropic, json=sent).messages.create(model="m", max_tokens=9, messages=[])
    ((answer,),) = (message["content"] for message in for_anthropic.tool_results(chat, reply))
    runs = reason in ("tool_use", "end_turn")
    assert (answer["tool_use_id"], answer["is_error"]) == ("call_1", not runs)
    check(chat, answer["content"], runs)


@pytest.mark.parametrize("reason", ["max_tokens", None])
def test_an_anthropic_stream_whose_half_call_the_sdk_completes(chat, reason):
    usage = {"input_tokens": 1, "output_tokens": 1}
    delta = {"type": "input_json_delta", "partial_json": '{"folder": "/home", "only": "*.t'}
    events = [
        {"type": "message_start", "message": {"content": [], "stop_reason": None, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": TOOL_USE | {"input": {}}},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        *([{"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}] if reason else []),
    ]
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    with client(Anthropic, text=text).messages.stream(model="m", max_tokens=9, messages=[]) as stream:
        for event in stream:
            if event.type == events[-1]["type"]:
                break
        reply = stream.current_message_snapshot
    assert reply.content[0].input == HALF
    check(chat, for_anthropic.tool_results(chat, reply)[0]["content"][0]["content"], runs=False)


@pytest.mark.parametrize(("resumable", "answered"), [(None, ["call_1", "call_2"]), ([], ["call_2"])])
def test_the_call_of_a_model_that_refused_before_another_took_over(chat, resumable, answered):
    content = [TOOL_USE, {"type": "fallback"}, TOOL_USE | {"id": "call_2", "input": {"folder": "/tmp"}}]
    reply = {"content": content, "stop_reason": "tool_use", "incomplete_content": resumable}
    (message,) = for_anthropic.tool_results(chat, reply)
    assert [block["tool_use_id"] for block in message["content"]] == answered
    assert chat.cleared == ["/tmp"]


@pytest.mark.parametrize("reason", ["tool_calls", "stop", "eos", "length", "content_filter", "error", None])
def test_chat_completions(chat, reason):
    call = {"id": "call_1", "type": "function", "function": {"name": "clear", "arguments": ""}}
    sent = {"choices": [{"finish_reason": reason, "message": {"role": "assistant", "tool_calls": [call]}}]}
    reply = client(OpenAI, json=sent).chat.completions.create(model="m", messages=[])
    (answer,) = for_openai.tool_results(chat, reply)
    assert answer["tool_call_id"] == "call_1"
    check(chat, answer["content"], reason in ("tool_calls", "stop", "eos"))


@pytest.mark.parametrize(
    ("status", "reason", "item_status", "runs"),
    [
        *((status, None, "completed", status == "completed") for status in get_args(ResponseStatus)),
        ("completed", None, "incomplete", False),
        ("incomplete", "max_output_tokens", None, False),
        ("incomplete", "steered", "completed", True),
        ("incomplete", "steered", "in_progress", False),
    ],
)
def test_responses(chat, status, reason, item_status, runs):
    call = {
        "type": "function_call",
        "call_id": "call_1",
        "name": "clear",
        "arguments": "",
        "status": item_status,
    }
    sent = {"status": status, "incomplete_details": reason and {"reason": reason}, "output": [call]}
    (answer,) = for_openai.tool_results(chat, client(OpenAI, json=sent).responses.create(model="m", input=[]))
    assert answer["call_id"] == "call_1"
    check(chat, answer["output"], runs)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    ("metadata", "runs"),
    [
        ({"stop_reason": "tool_use"}, True),
        ({"finish_reason": "STOP"}, True),
        ({"stop_reason": "max_tokens"}, False),
        ({"stop_reason": "refusal"}, False),
        ({"finish_reason": "length"}, False),
        ({"status": "incomplete"}, False),
    ],
    ids=str,
)
def test_langchain(chat, metadata, runs, asynchronous, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    from langchain.agents import create_agent
    from langchain_core.callbacks import BaseCallbackHandler
    from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
    from langchain_core.messages import AIMessage, AIMessageChunk

    from safefetch.integrations.langchain import tools

    class Scripted(FakeMessagesListChatModel):
        def bind_tools(self, tools, **options):
            return self

    traced = []

    class Tracer(BaseCallbackHandler):
        def on_tool_start(self, serialized, input_str, *, inputs, **details):
            traced.append(inputs)

    # LangChain closes the string and the object of a streamed call.
    streamed = AIMessageChunk(
        "", tool_call_chunks=[{"id": "1", "name": "clear", "args": '{"folder": "/home'}]
    )
    replies = [AIMessage("", tool_calls=streamed.tool_calls, response_metadata=metadata), AIMessage("done")]
    agent = create_agent(Scripted(responses=replies), tools=tools(chat))
    question = {"messages": [("user", "Tidy up.")]}, {"callbacks": [Tracer()]}
    state = asyncio.run(agent.ainvoke(*question)) if asynchronous else agent.invoke(*question)
    check(chat, state["messages"][-2].content, runs)
    assert traced == [HALF]


@pytest.mark.parametrize("reason", ["tool_call", "length", "content_filter", "error"])
def test_pydantic_ai(chat, reason):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from safefetch.integrations.pydantic_ai import tools

    replies = [
        ModelResponse([ToolCallPart("clear", HALF)], finish_reason=reason),
        ModelResponse([TextPart("ok")]),
    ]
    agent = Agent(FunctionModel(lambda messages, info: replies.pop(0)), tools=tools(chat))
    run = asyncio.run(agent.run("Tidy up."))
    check(chat, run.all_messages()[-2].parts[0].content, reason == "tool_call")


@pytest.mark.parametrize("status", ["completed", "incomplete"])
def test_openai_agents(chat, status):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ScriptedModel, assistant_message, function_call

    from safefetch.integrations.openai_agents import tools

    call = function_call("clear", HALF, call_id="call_1").model_copy(update={"status": status})
    model = ScriptedModel([[call], [assistant_message("done")]])
    agent = Agent(name="tidier", model=model, tools=tools(chat))
    asyncio.run(Runner.run(agent, "Tidy up.", run_config=RunConfig(tracing_disabled=True)))
    check(chat, model.last_call.input[-1]["output"], status == "completed")
