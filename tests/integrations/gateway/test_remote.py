"""Servers built with the official SDK, over TLS on loopback."""

import asyncio
import json
import socket
import threading
from contextlib import contextmanager

import anyio
import pytest
import trustme
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.transport_security import TransportSecuritySettings

from tests.integrations.gateway.results import listed, reads, text

pytestmark = pytest.mark.anyio
ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


class Remote:
    def __init__(self, protocol):
        self.cancelled, self.tokens = threading.Event(), set()
        server = MCPServer("remote", log_level="CRITICAL")

        @server.tool(structured_output=False)
        def letters(count: int) -> str:
            return "x" * count

        @server.tool()
        async def wait(ctx: Context) -> str:
            await ctx.report_progress(1)
            try:
                await anyio.sleep(60)
            finally:
                self.cancelled.set()
            return "late"

        make = server.sse_app if protocol == "sse" else server.streamable_http_app
        self._app = make(transport_security=ANY_HOST)
        self._sessions, self._forgotten = set(), set()

    def forget(self):
        self._forgotten |= self._sessions

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            self.tokens.add(headers.get(b"authorization"))
            session = headers.get(b"mcp-session-id") or scope["query_string"]
            self._sessions.update(filter(None, [session]))
            if session in self._forgotten:
                await send({"type": "http.response.start", "status": 404})
                return await send({"type": "http.response.body"})
        return await self._app(scope, receive, send)


@contextmanager
def serving(app, certificate):
    config = uvicorn.Config(app, ssl_certfile=certificate, log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join(30)


async def check_streaming(client, name, remote):
    for _ in range(4):  # Together these are over the cap, which holds for each message.
        assert len(text(await client.call_tool(f"{name}__letters", {"count": 40_000}))) == 40_000
    reported = asyncio.Event()

    async def note(*_):
        reported.set()

    waiting = asyncio.create_task(client.call_tool(f"{name}__wait", {}, progress_callback=note))
    await asyncio.wait_for(reported.wait(), 30)
    waiting.cancel()
    assert await asyncio.to_thread(remote.cancelled.wait, 30)
    assert (await client.call_tool(f"{name}__letters", {"count": 300_000})).is_error
    assert text(await client.call_tool(f"{name}__letters", {"count": 1})) == "x"


async def test_remote_servers_are_reached_through_the_guard(host, site, other_site, tmp_path):
    authority, certificate, roots = trustme.CA(), tmp_path / "server.pem", tmp_path / "roots.pem"
    authority.issue_cert("mcp.test").private_key_and_cert_chain_pem.write_to_path(certificate)
    roots.write_bytes(authority.cert_pem.bytes() + site.ca_file.read_bytes())
    http, sse, token = Remote("http"), Remote("sse"), {"headers": {"Authorization": "Bearer hunter2"}}
    with serving(http, certificate) as http_port, serving(sse, certificate) as sse_port:
        host.servers = {
            "http": {"type": "http", "url": f"https://mcp.test:{http_port}/mcp/", **token},
            "sse": {"url": f"https://mcp.test:{sse_port}/sse", **token},
            "moved": {"url": site.redirect("/moved", other_site.url("/hunter2/mcp"), 307), **token},
            "locked": {"url": site.add("/locked", "", 401) + "?key=hunter2", **token},
            "plain": {"url": f"http://mcp.test:{http_port}/mcp"},
            "inner": {"url": f"https://127.0.0.1:{http_port}/mcp"},
        }
        network = json.loads(
            site.policy(other_site).network.model_dump_json(include={"private_hosts", "resolve"})
        )
        network["private_hosts"].append(
            {
                "host": "mcp.test",
                "networks": ["127.0.0.1/32"],
                "ports": [http_port, sse_port],
                "confidential": False,
            }
        )
        network["resolve"]["mcp.test"] = ["127.0.0.1"]
        base = site.policy_file(network={**network, "ca_file": roots}, limits={"max_bytes": 100_000})
        async with host.connect(
            policy=f"extends = {json.dumps(str(base))}\n{reads('http', 'sse')}"
        ) as client:
            assert {name.split("__")[0] for name in await listed(client)} == {"fetch", "plan", "http", "sse"}
            await check_streaming(client, "http", http)
            await check_streaming(client, "sse", sse)
            for name, remote in (("http", http), ("sse", sse)):
                remote.forget()
                assert text(await client.call_tool(f"{name}__letters", {"count": 2})) == "xx"
    assert http.tokens == sse.tokens == {b"Bearer hunter2"}
    assert site.hits("/moved") and other_site.connections == 0
    for name, code in {
        "locked": "unauthorized",
        "plain": "https_required",
        "inner": "private_address",
    }.items():
        assert f"{name}: its tools could not be listed. {code}" in host.stderr
    assert "hunter2" not in host.stderr
