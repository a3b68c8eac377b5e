"""Servers that die, hang, start late or list bad tools, and the end of the gateway itself."""

import asyncio
import signal
import subprocess
import sys
import time
from contextlib import AsyncExitStack

import psutil
import pytest
from mcp import types

from safefetch.integrations.mcp.gateway.transports import CHILD_MARKER
from safefetch.integrations.mcp.gateway.upstream import MAX_STARTS
from tests.integrations.gateway.results import error, listed, reads, until_listed

pytestmark = pytest.mark.anyio


async def test_one_bad_server_or_tool_does_not_take_the_rest(host):
    for name in ("good", "frail", "turncoat"):
        host.add(name)
    host.servers["missing"] = {"command": "no-such-program", "args": ["--key", "hunter2"]}
    host.servers["noisy"] = {
        "command": sys.executable,
        "args": ["-I", "-c", "print('\\x1b[2J not JSON\\n' * 99)"],
    }
    host.define(
        "good",
        array={"inputSchema": {"type": "array"}},
        distant={"inputSchema": {"type": "object", "properties": {"a": {"$ref": "https://schemas.test/a"}}}},
        output={"outputSchema": {"type": "object", "properties": {"a": {"type": "text"}}}},
        overflow={"inputSchema": {"type": "object", "patternProperties": {"a{99999999999999999999}": {}}}},
        nan={"outputSchema": {"type": "object", "properties": {"a": {"minimum": float("nan")}}}},
        flood={},
        last={},
    )
    policy = reads("frail", "turncoat") + '[tools."good.echo"]\neffect = "read"\n'
    policy += '[tools."good.flood"]\neffect = "read"\n'
    policy += '[tools."good.ehco"]\n[tools."god.echo"]\n[tools."good.fetch"]\ndestinations = ["nowhere"]\n'
    async with host.connect("--no-plans", policy=policy, asks=False) as client:
        tools = await listed(client)
        assert "good__last" in tools and not {"good__overflow", "good__nan"} & set(tools)
        assert not {"plan", "good__array", "good__distant", "good__output", "good__fetch"} & set(tools)

        for attempt in range(MAX_STARTS):
            assert not (await client.call_tool("frail__echo", {})).is_error
            assert (
                "not sent again"
                in error(await client.call_tool("frail__die", {"text": str(attempt)}))["hint"]
            )
        assert "keeps failing" in error(await client.call_tool("frail__echo", {}))["message"]
        assert host.log("frail").count("call die") == len(host.pids("frail")) == MAX_STARTS

        await client.call_tool("turncoat__die", {})
        host.define("turncoat", echo={"inputSchema": {"type": "object"}}, extra={})
        assert "definition changed" in error(await client.call_tool("turncoat__echo", {}))["message"]
        tools = await listed(client)
        assert "turncoat__send" in tools and not {"turncoat__echo", "turncoat__extra"} & set(tools)

        assert error(await client.call_tool("good__flood", {}))["code"] == "too_large"
        assert not (await client.call_tool("good__echo", {})).is_error
        assert "could not ask" in error(await client.call_tool("good__send", {}))["message"]
    for expected in (
        "missing: its tools could not be listed. connection_failed: Its command could not be run",
        "noisy: its tools could not be listed",
        "[turncoat] last words",
        "'extra' is withheld: it appeared after start-up",
        '[tools."good.ehco"] matches no tool',
        '[tools."god.echo"] matches no server',
        *(f"good: the tool '{name}' is withheld" for name in ("array", "distant", "output", "fetch")),
    ):
        assert expected in host.stderr
    assert host.stderr.count("Failed to parse") == 1
    assert not any(unwanted in host.stderr for unwanted in ("\x1b", "hunter2", "Traceback"))


async def test_a_hang_ends_at_the_timeout_and_a_stuck_server_is_replaced(host):
    host.add("stuck")
    host.add("good")
    async with host.connect("--tool-timeout", "1", policy=reads("stuck", "good")) as client:
        await until_listed(client, "stuck__freeze", "good__echo")
        frozen = asyncio.create_task(client.call_tool("stuck__freeze", {}))
        await host.until_logged("stuck", "call freeze")
        assert not (await client.call_tool("good__echo", {})).is_error
        assert error(await frozen)["code"] == "deadline_exceeded"
        assert error(await client.call_tool("stuck__echo", {}))["code"] == "deadline_exceeded"
        for attempt in range(10):
            if not (result := await client.call_tool("stuck__echo", {"text": str(attempt)})).is_error:
                break
        assert not result.is_error
        assert not psutil.pid_exists(host.pids("stuck")[0])
    assert host.log("stuck").count("call freeze") == 1


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_late_server_is_announced(host, mode):
    host.add("slow", "late")
    announced = asyncio.Event()

    async def notice(message):
        if isinstance(message, types.ToolListChangedNotification):
            announced.set()

    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(
            host.connect("--tool-timeout", "0.2", mode=mode, message_handler=notice)
        )
        assert client.server_capabilities.tools.list_changed
        if mode == "auto":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        assert list(await listed(client)) == ["fetch", "plan"]
        (host.folder / "slow" / "go").touch()
        await asyncio.wait_for(announced.wait(), 30)
        assert "slow__echo" in await listed(client)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("ending", ["stdin", "SIGTERM"])
def test_children_end_with_the_gateway(host, ending):
    host.add("willing")
    host.add("stubborn", "stubborn" if ending == "SIGTERM" else "late")
    with subprocess.Popen(host.command(), stdin=subprocess.PIPE) as gateway:
        for _ in range(3000):
            if len(pids := host.pids("willing") + host.pids("stubborn")) == 2:
                break
            time.sleep(0.01)
        gateway.stdin.close() if ending == "stdin" else gateway.terminate()
        assert gateway.wait(30) == (0 if ending == "stdin" else -signal.SIGTERM)
    assert [psutil.pid_exists(pid) for pid in pids] == [False, False]


def test_a_gateway_refuses_to_run_under_a_gateway(host, monkeypatch):
    host.add("child")
    monkeypatch.setenv(CHILD_MARKER, "1")
    done = subprocess.run(
        host.command(), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, host.pids("child")) == (2, [])
    assert "started by another" in done.stderr
