"""Schemas that would stop the gateway, or make a host refuse the whole list of tools."""

import sys

import pytest
from mcp import Client

from safefetch import Policy
from safefetch.integrations.mcp import shared_conversation
from safefetch.integrations.mcp.gateway import schema_time
from safefetch.integrations.mcp.gateway.catalogue import Catalogue
from safefetch.integrations.mcp.gateway.handlers import create_gateway
from safefetch.integrations.mcp.gateway.host_file import read_host_file
from safefetch.integrations.mcp.gateway.host_schemas import output_schema_for_host
from tests.integrations.gateway.results import error, listed

pytestmark = pytest.mark.anyio


def taking(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
async def test_a_costly_schema_does_not_stop_the_other_tools(host, monkeypatch, capfd):
    monkeypatch.setattr(schema_time, "MAX_SECONDS", 0.3)
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(22)}
    doubling["d22"] = {"allOf": [{"type": "object"}] * 3000}
    host.add("a")
    host.define(
        "a",
        send={"inputSchema": taking(to={"pattern": "^(?=a)(a+)+$"}, body=True)},
        long={"description": "x" * 1_000_000},
        nested={"inputSchema": {"type": "object", "$ref": "#/$defs/d0", "$defs": doubling}},
    )
    host.command()
    chat = shared_conversation(Policy(), plans=True)
    catalogue = Catalogue(chat, read_host_file(str(host.folder / "servers.json")), 60)
    try:
        async with Client(create_gateway(catalogue)) as client:
            catalogue.start()
            await catalogue.wait_for_all()
            tools = await listed(client)
            assert not {"a__long", "a__nested"} & set(tools)
            assert tools["a__send"].input_schema["properties"]["body"] == {}
            slow = {"to": "a" * 30 + "!"}
            plan = {"calls": [{"tool": "a__send", "arguments": slow}]}
            assert "takes too long" in error(await client.call_tool("plan", plan))["message"]
            assert "takes too long" in error(await client.call_tool("a__send", slow))["message"]
            assert not (await client.call_tool("a__send", {"to": "aa"})).is_error
    finally:
        await catalogue.aclose()
    stderr = capfd.readouterr().err
    assert "'long' is withheld" in stderr and "from 'nested' on are withheld" in stderr


@pytest.mark.parametrize("pattern", [r"^\d{4}-[a-z\-_]+?(?:\.\w+)*$", r"^(?!\.)[\w-]{1,}|[^/]$"])
def test_an_output_schema_keeps_a_portable_pattern(pattern):
    schema = taking(pattern={"anyOf": [{"pattern": pattern}]})
    assert output_schema_for_host(schema, modern=False) == schema


@pytest.mark.parametrize("pattern", [r"a\-b", r"a\Z", "(?P<n>a)", "(?i)a", r"[\w-.]", "a{,2}", "a++", "a]"])
def test_an_output_schema_that_javascript_cannot_compile_is_left_out(pattern):
    for part in ({"anyOf": [{"pattern": pattern}]}, {"patternProperties": {pattern: {}}}):
        assert output_schema_for_host(taking(a=part), modern=True) is None
