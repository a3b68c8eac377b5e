"""The providers' real clients, with a scripted model behind a mock HTTP transport."""

import asyncio
import json
import signal
import sys
import threading
import time

import httpx2
import pytest
from openai.types.chat import ChatCompletion

from safefetch.agent.conversation import Conversation
from safefetch.agent.schemas import PROVIDERS
from safefetch.cli import main
from safefetch.integrations import anthropic as for_anthropic
from safefetch.integrations import openai as for_openai


def scripted(replies):
    """An HTTP client that answers with `replies` in turn, and the request bodies that it saw."""
    seen, replies = [], iter(replies)

    def answer(request):
        seen.append(json.loads(request.content))
        return httpx2.Response(200, json=next(replies))

    return httpx2.Client(transport=httpx2.MockTransport(answer)), seen


def completion(calls):
    tool_calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id, name, arguments in calls
    ]
    return {
        "choices": [{"message": {"role": "assistant", "content": "ok", "tool_calls": tool_calls or None}}]
    }


def response(calls):
    items = [
        {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
        for id, name, arguments in calls
    ]
    return {"output": [{"type": "reasoning", "id": "r", "summary": []}, *items]}


def message(calls):
    blocks = [
        {"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls
    ]
    return {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "ok"}, *blocks]}


def test_chat_completions_loop(scenario):
    from openai import OpenAI

    http, seen = scripted(map(completion, [*scenario.numbered_turns(), []]))
    client, messages = OpenAI(api_key="none", http_client=http), []
    while True:
        reply = client.chat.completions.create(
            model="m", messages=messages, tools=for_openai.tools(scenario.chat)
        )
        if not (results := for_openai.tool_results(scenario.chat, reply)):
            break
        messages += [reply.choices[0].message, *results]

    scenario.check([(m["tool_call_id"], m["content"]) for m in seen[-1]["messages"] if m["role"] == "tool"])
    assert [tool["function"]["name"] for tool in seen[0]["tools"]] == ["fetch", "convert", "send_email"]


def test_responses_loop(scenario):
    from openai import OpenAI

    http, seen = scripted(map(response, [*scenario.numbered_turns(), []]))
    client, items = OpenAI(api_key="none", http_client=http), []
    while True:
        reply = client.responses.create(
            model="m", input=items, tools=for_openai.tools(scenario.chat, "responses")
        )
        if not (results := for_openai.tool_results(scenario.chat, reply)):
            break
        items += [*reply.output, *results]

    scenario.check(
        [(i["call_id"], i["output"]) for i in seen[-1]["input"] if i["type"] == "function_call_output"]
    )
    assert [tool["name"] for tool in seen[0]["tools"]] == ["fetch", "convert", "send_email"]


def test_strict_schemas_need_no_repair_by_the_sdk(scenario):
    from agents.strict_schema import ensure_strict_json_schema

    strict = [tool for tool in for_openai.tools(scenario.chat, "responses") if tool["strict"]]
    assert [tool["name"] for tool in strict] == ["fetch", "convert"]
    for tool in strict:
        assert ensure_strict_json_schema(json.loads(json.dumps(tool["parameters"]))) == tool["parameters"]


def test_anthropic_loop(scenario):
    from anthropic import Anthropic

    http, seen = scripted(map(message, [*scenario.numbered_turns(), []]))
    client, messages = Anthropic(api_key="none", http_client=http), []
    while True:
        tools = for_anthropic.tools(scenario.chat)
        reply = client.messages.create(model="m", max_tokens=100, messages=messages, tools=tools)
        if not (results := for_anthropic.tool_results(scenario.chat, reply)):
            break
        messages += [{"role": "assistant", "content": reply.content}, *results]

    answers = [m["content"] for m in seen[-1]["messages"] if m["role"] == "user"]
    assert len(answers) == len(scenario.turns)
    blocks = [block for answer in answers for block in answer]
    scenario.check([(block["tool_use_id"], block["content"]) for block in blocks])
    assert [block["is_error"] for block in blocks] == scenario.failed


def test_citable_blocks_keep_the_whole_envelope(scenario):
    from anthropic.types import SearchResultBlockParam
    from pydantic import TypeAdapter

    reply = message(scenario.numbered_turns()[0])
    page, missing = for_anthropic.tool_results(scenario.chat, reply, citations=True)[0]["content"]
    (block,) = page["content"]

    assert TypeAdapter(SearchResultBlockParam).validate_python(block)["citations"] == {"enabled": True}
    assert block["source"] == scenario.url
    paragraphs = [part["text"] for part in block["content"]]
    assert "The moon pulls the sea.\n\n" in paragraphs
    assert all(paragraph.strip() for paragraph in paragraphs)
    assert "untrusted" in paragraphs[0].lower()
    assert missing["is_error"]
    assert "http_error" in missing["content"]


def test_gemini_accepts_the_schemas(scenario):
    from google.genai import types

    tool = types.Tool(function_declarations=scenario.chat.schemas("gemini"))
    assert [declaration.name for declaration in tool.function_declarations] == [
        "fetch",
        "convert",
        "send_email",
    ]


@pytest.mark.parametrize(
    ("module", "reply"), [(for_openai, completion), (for_openai, response), (for_anthropic, message)]
)
def test_one_replys_calls_run_together(scenario, module, reply):
    all_running = threading.Barrier(3)

    @scenario.chat.tool(effect="read")
    def meet(name: str) -> str:
        """Return only once three calls are running."""
        all_running.wait(timeout=10)
        return f"met {name}"

    calls = reply([(name, "meet", {"name": name}) for name in "abc"])
    text = json.dumps(asyncio.run(module.atool_results(scenario.chat, calls)))
    assert text.index("met a") < text.index("met b") < text.index("met c")


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("fetch", '{"url": "https://exa', "invalid_arguments"),
        ("fetch", "[]", "invalid_arguments"),
        ("shell", "{}", "unknown_tool"),
    ],
)
def test_a_malformed_call_is_answered(scenario, name, arguments, code):
    call = {"id": "1", "type": "function", "function": {"name": name, "arguments": arguments}}
    (answer,) = for_openai.tool_results(scenario.chat, {"role": "assistant", "tool_calls": [call]})
    assert code in answer["content"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_schema_command(capsys, provider):
    assert main(["schema", provider.upper()]) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed) == Conversation(private=False).schemas(provider)
    assert "exclusiveMinimum" not in printed
    assert '"format"' not in printed


@pytest.mark.skipif(sys.platform == "win32", reason="It signals the main thread")
def test_ctrl_c_returns_only_once_the_flags_are_set(site):
    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(2)

    block = {"type": "tool_use", "id": "1", "name": "fetch", "input": {"url": site.route("/", interrupt)}}
    with Conversation(private=False, policy=site.policy()) as chat:
        with pytest.raises(KeyboardInterrupt):
            for_anthropic.tool_results(chat, {"content": [block]})
        assert chat.state()["untrusted"]


def test_a_stream_that_never_sent_its_finish_reason_runs_no_call():
    call = {"id": "1", "type": "function", "function": {"name": "fetch", "arguments": ""}}
    dropped = ChatCompletion.construct(choices=[{"message": {"role": "assistant", "tool_calls": [call]}}])
    assert "cut off" in for_openai.tool_results(Conversation(private=False), dropped)[0]["content"]
