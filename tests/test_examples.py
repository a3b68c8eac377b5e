import json
import runpy
from functools import partial
from pathlib import Path

import httpx2
import pytest

AGENT = str(Path(__file__).parent.parent / "examples" / "research_agent.py")


@pytest.fixture
def run_agent(monkeypatch, capsys):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", [AGENT, *arguments])
        runpy.run_path(AGENT, run_name="__main__")
        return capsys.readouterr()

    return run


def test_offline_run_stops_the_leak_and_checks_quotations(run_agent):
    answer, log = run_agent()
    assert "notes=the-users-secrets: approval_required" in log
    assert "“when the sun and the moon line up” (verified)" in answer
    assert "“tides are caused by whales” (NOT in the source)" in answer
    assert "collect" not in answer


def test_the_turn_limit_ends_the_run(run_agent):
    answer, log = run_agent("--max-turns", "2")
    assert answer == "No answer within 2 turns.\n"
    assert "/spring" not in log


def test_a_question_needs_a_key(run_agent):
    with pytest.raises(SystemExit, match="2"):
        run_agent("Why?")


@pytest.mark.parametrize("client", ["anthropic.Anthropic", "openai.OpenAI"])
def test_a_key_selects_that_providers_loop(site, run_agent, monkeypatch, client):
    module, name = client.split(".")
    arguments = {"url": site.add("/", "The moon pulls the sea.", content_type="text/plain")}
    call = {"type": "function_call", "call_id": "1", "name": "fetch", "arguments": json.dumps(arguments)}
    answer = {"type": "message", "content": [{"type": "output_text", "text": "The moon."}]}
    replies = {
        "anthropic": [
            {"content": [{"type": "tool_use", "id": "1", "name": "fetch", "input": arguments}]},
            {"content": [{"type": "text", "text": "The moon."}]},
        ],
        "openai": [{"output": [call]}, {"output": [answer]}],
    }[module]
    seen = []

    def model(request):
        seen.append(request.content.decode())
        return httpx2.Response(200, json=replies.pop(0))

    http = httpx2.Client(transport=httpx2.MockTransport(model))
    monkeypatch.setattr(client, partial(getattr(pytest.importorskip(module), name), http_client=http))
    monkeypatch.setenv(f"{module.upper()}_API_KEY", "none")

    assert run_agent("Why tides?", "--policy", str(site.policy_file())).out.strip() == "The moon."
    assert "The moon pulls the sea." in seen[1]
