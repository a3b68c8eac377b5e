"""`safefetch mcp` beside mcp-server-fetch, through the official client, against nginx on loopback.

    python -m venv peer && peer/bin/pip install mcp-server-fetch
    python benchmarks/mcp_peer.py peer /usr/share/doc/python3.11/html

Both run with an empty PATH, which puts mcp-server-fetch in its fast mode (no Node). Both obey
robots.txt. Our pacing is off, and every timed call has a URL not seen before. A session's first call also
has no connection, robots.txt or stylesheets to reuse.
"""

import argparse
import asyncio
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import nginx
from mcp import Client, StdioServerParameters, stdio_client

DOCS_PAGE = "library/json.html"
ROUNDS, CALLS = 5, 5
THINKING_SECONDS = 1.5  # between a host's start-up and its model's first call
LONG_PAGE = [f"Paragraph {number:03} " + "of a long and plain page, " * 3 + "ended." for number in range(460)]


def connect(server):
    return Client(stdio_client(server, errlog=subprocess.DEVNULL))


async def read(client, url, **arguments):
    result = await client.call_tool("fetch", {"url": url, "max_length": 5000, **arguments})
    if result.is_error:
        sys.exit(result.content[0].text)
    return result.content[0].text


async def time_one_session(server, origin, samples):
    started = time.perf_counter()
    async with connect(server) as client:
        await client.list_tools()
        samples["start-up, to the list of tools"].append(time.perf_counter() - started)
        await asyncio.sleep(THINKING_SECONDS)
        for call in range(CALLS):
            started = time.perf_counter()
            text = await read(client, origin.url(f"docs.html?n={time.time_ns()}"))
            samples["later calls" if call else "first call"].append(time.perf_counter() - started)
            if "JSON" not in text:
                sys.exit("The docs page was not read.")


async def read_in_slices(server, origin):
    before, slices, start = len(origin.requests()), [], 0
    async with connect(server) as client:
        await client.list_tools()
        for _ in range(50):
            slices.append(await read(client, origin.url("long.html"), start_index=start))
            if not (more := re.search(r"start_index(?:=| of )(\d+)", slices[-1])):
                break
            start = int(more[1])
    if "Paragraph 459" not in slices[-1]:
        sys.exit("The long page was not read to its end.")
    paths = Counter(path for _, _, path in origin.requests()[before:])
    return {
        "slices": len(slices),
        "page requests": paths["/long.html"],
        "robots.txt requests": paths["/robots.txt"],
    }


async def compare(peer, origin, folder):
    environment = {"PATH": str(folder), "SSL_CERT_FILE": str(origin.ca_file)}
    ours = ["-m", "safefetch", "mcp", "--policy", str(origin.policy_file())]
    theirs = ["-m", "mcp_server_fetch", "--allow-private-ips"]
    servers = [
        StdioServerParameters(command=python, args=arguments, env=environment)
        for python, arguments in ((sys.executable, ours), (str(peer.absolute() / "bin/python"), theirs))
    ]
    # First, so that both have compiled their modules before any timing.
    counts = [await read_in_slices(server, origin) for server in servers]
    samples = [defaultdict(list) for _ in servers]
    for _ in range(ROUNDS):
        for server, sample in zip(servers, samples, strict=True):
            await time_one_session(server, origin, sample)
    for sample in samples:
        sample["all calls"] = sample["first call"] + sample["later calls"]

    (release,) = peer.glob("lib/*/site-packages/mcp_server_fetch-*.dist-info")
    print(f"| | safefetch | {release.stem} | ratio |\n|---|---|---|---|")
    for name in samples[0]:
        us, them = (median(sample[name]) * 1000 for sample in samples)
        print(
            f"| {name} (median of {len(samples[0][name])}) | {us:.0f} ms | {them:.0f} ms | {them / us:.2f}x |"
        )
    for name in counts[0]:
        print(f"| 46,000 characters: {name} | {counts[0][name]} | {counts[1][name]} | |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("peer", type=Path, help="a virtual environment that holds mcp-server-fetch")
    parser.add_argument("docs", type=Path, help="python3.11-doc's html folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(args.docs / DOCS_PAGE, folder / "docs.html")
        shutil.copytree(args.docs / "_static", folder / "_static", ignore_dangling_symlinks=True)
        (folder / "robots.txt").write_text("User-agent: *\nAllow: /\n")
        (folder / "long.html").write_text(
            f"<html><body><main><p>{'</p><p>'.join(LONG_PAGE)}</p></main></body></html>"
        )
        with nginx.serve(folder) as origin:
            asyncio.run(compare(args.peer, origin, folder))


if __name__ == "__main__":
    main()
