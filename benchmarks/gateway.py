"""What the gateway adds to a tool call, and to start-up, through the official client over stdio.

    make test    # installs the reference servers
    PATH=$PWD/.venv/bin:$PWD/.venv/node/node_modules/.bin:$PATH python benchmarks/gateway.py

Each server runs both alone and behind a gateway, and calls to the two alternate. A call through the
gateway includes the gate's decision and a fresh list of the server's tools. There is no audit log.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from mcp import Client, StdioServerParameters, stdio_client

SMALL_SERVER = Path(__file__).parent.parent / "tests/integrations/gateway/small_server.py"
WARM_UP_CALLS = 20
THINKING_SECONDS = 1.5  # between a host's start-up and its model's first call


def cases(folder):
    """Each server's name and command, and a call of one of its tools."""
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    (notes := folder / "notes.txt").write_text("A line of notes.\n" * 100)
    return [
        ("small", [sys.executable, str(SMALL_SERVER), str(folder)], "echo", {"text": "Hello"}),
        ("git", [installed("mcp-server-git")], "git_status", {"repo_path": str(folder)}),
        ("files", [installed("mcp-server-filesystem"), str(folder)], "read_text_file", {"path": str(notes)}),
    ]


def installed(program):
    return shutil.which(program) or sys.exit(f"{program} is not on PATH. See --help.")


def behind_gateway(folder, name, command):
    servers, policy = folder / "servers.json", folder / "policy.toml"
    servers.write_text(json.dumps({"mcpServers": {name: {"command": command[0], "args": command[1:]}}}))
    policy.write_text(f'[tools."{name}.*"]\neffect = "read"\n')
    return [sys.executable, "-m", "safefetch", "mcp", "--servers", str(servers), "--policy", str(policy)]


def connect(command):
    server = StdioServerParameters(command=command[0], args=command[1:])
    return Client(stdio_client(server, errlog=subprocess.DEVNULL))


async def time_start_up(command, tool):
    started = time.perf_counter()
    async with connect(command) as client:
        if tool not in [listed.name for listed in (await client.list_tools()).tools]:
            sys.exit(f"{tool} was not listed.")
        return (time.perf_counter() - started) * 1000


async def time_call(client, tool, arguments):
    started = time.perf_counter()
    result = await client.call_tool(tool, arguments)
    milliseconds = (time.perf_counter() - started) * 1000
    if result.is_error:
        sys.exit(result.content[0].text)
    return milliseconds, result.content


async def measure(folder, name, command, tool, arguments, options):
    gateway, served = behind_gateway(folder, name, command), f"{name}__{tool}"
    starts = [
        (await time_start_up(command, tool), await time_start_up(gateway, served))
        for _ in range(options.starts)
    ]
    calls = []
    async with connect(command) as direct, connect(gateway) as gated:
        await asyncio.gather(direct.list_tools(), gated.list_tools())
        await asyncio.sleep(THINKING_SECONDS)
        for _ in range(WARM_UP_CALLS + options.calls):
            alone, expected = await time_call(direct, tool, arguments)
            through, content = await time_call(gated, served, arguments)
            if content != expected:
                sys.exit(f"The gateway changed the result of {tool}.")
            calls.append((alone, through))
    for what, pairs, summary in [
        (f"{tool}, median", calls[WARM_UP_CALLS:], median),
        (f"{tool}, p95", calls[WARM_UP_CALLS:], lambda times: quantiles(times, n=20)[-1]),
        ("start-up, median", starts, median),
    ]:
        alone, through = map(summary, zip(*pairs, strict=True))
        print(f"| {name} | {what} | {alone:.1f} | {through:.1f} | {through - alone:.1f} |", flush=True)


async def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("--starts", type=int, default=5)
    options = parser.parse_args()
    print("| server | ms | direct | through the gateway | added |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(Path(folder)):
            await measure(Path(folder), *case, options)


if __name__ == "__main__":
    asyncio.run(main())
