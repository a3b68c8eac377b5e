"""What callers that send nothing, or read nothing, cost `safefetch serve`. Needs Linux.

    python benchmarks/idle_callers.py [--source DIR] [SCENARIO ...]

Each scenario starts a service, from the checkout in DIR if one is given, and watches it for 30 s. Meanwhile
another caller asks for /healthz and for a small page, each on a new connection and with 5 s of patience.
"""

import argparse
import json
import resource
import select
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil

from safefetch.testing import LocalSite

WATCH_SECONDS, PATIENCE_SECONDS = 30, 5
RUDE, POLITE = "r" * 20, "p" * 20
COLUMNS = ("dropped", "last dropped", "/healthz", "small page", "log", "memory: start, peak, end")


def post(path, body):
    body = json.dumps(body)
    return (
        f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {RUDE}\r\n"
        "content-type: application/json\r\naccept: application/json\r\n"
        f"content-length: {len(body)}\r\n\r\n{body}"
    ).encode()


def scenarios(large):
    """Each is (connections, the service's descriptors, what each connection sends)."""
    arguments = {"url": large, "max_length": 100_000}  # the most that /mcp returns
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    return {
        "silent": (130, 128, b""),
        "unread": (60, 1024, post("/v1/fetch", {"url": large})),
        "unread-mcp": (60, 1024, post("/mcp", {**call, "params": {"name": "fetch", "arguments": arguments}})),
        "pipelined": (130, 128, b"GET /openapi.json HTTP/1.1\r\nhost: localhost\r\n\r\n" * 1000),
    }


@contextmanager
def service(site, source, descriptors, log):
    tokens = log.with_name("tokens")
    tokens.write_text(f"{RUDE},{POLITE}")
    flags = ["--port", "0", "--policy", site.policy_file(), "--token-file", tokens]
    with log.open("wb") as stderr:
        process = psutil.Popen(
            [sys.executable, "-m", "safefetch", "serve", *flags],
            cwd=source,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
        )
    try:
        process.rlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
        for _ in range(600):
            if log.read_text().endswith("\n"):
                break
            time.sleep(0.05)
        yield process, int(log.read_text().rpartition(":")[2])
    finally:
        process.kill()
        process.wait()


def probe(port, path, body, until):
    """How many requests succeeded, and the slowest of those."""
    times, asked = [], 0
    headers = {"authorization": f"Bearer {POLITE}", "connection": "close"}
    with httpx.Client(headers=headers, timeout=PATIENCE_SECONDS, trust_env=False) as client:
        while not asked or time.monotonic() < until:
            began, asked = time.monotonic(), asked + 1
            try:
                response = client.request(
                    "POST" if body else "GET", f"http://127.0.0.1:{port}{path}", json=body
                )
                if response.status_code == 200:
                    times.append(time.monotonic() - began)
            except httpx.TransportError:
                pass
            time.sleep(0.25)
    return f"{len(times)} of {asked}" + (f", slowest {max(times):.2f} s" if times else "")


def measure(site, source, count, descriptors, request):
    with ExitStack() as stack:
        log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
        process, port = stack.enter_context(service(site, source, descriptors, log))
        probes = [("/healthz", None), ("/v1/fetch", {"url": site.url("/small")})]
        probe(port, *probes[1], until=0)
        logged, memory = log.stat().st_size, [process.memory_info().rss]

        began, hang_ups, dropped = time.monotonic(), select.poll(), []
        for _ in range(count):
            caller = stack.enter_context(socket.socket())
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            caller.settimeout(PATIENCE_SECONDS)
            caller.connect(("127.0.0.1", port))
            caller.sendall(request)
            hang_ups.register(caller, select.POLLRDHUP)
        until = began + WATCH_SECONDS
        with ThreadPoolExecutor() as pool:
            results = [pool.submit(probe, port, *each, until) for each in probes]
            while time.monotonic() < until:
                for descriptor, _ in hang_ups.poll(50):
                    hang_ups.unregister(descriptor)
                    dropped.append(time.monotonic() - began)
                memory.append(process.memory_info().rss)
            logged = log.stat().st_size - logged
        return (
            f"{len(dropped)} of {count}",
            f"{dropped[-1]:.1f} s" if dropped else "",
            *(result.result() for result in results),
            f"{logged:,} bytes",
            ", ".join(f"{size / 1e6:.0f}" for size in (memory[0], max(memory), memory[-1])) + " MB",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=Path(__file__).parent.parent)
    parser.add_argument("names", metavar="SCENARIO", nargs="*", help=", ".join(scenarios("")))
    args = parser.parse_args()
    with LocalSite() as site:
        site.add("/small", "<p>A small page.</p>")
        known = scenarios(site.add("/large", "Nine MB. " * 1_000_000, content_type="text/plain"))
        print(f"| scenario | {' | '.join(COLUMNS)} |\n|{'---|' * (1 + len(COLUMNS))}")
        for name in args.names or known:
            print(f"| {name} | {' | '.join(measure(site, args.source, *known[name]))} |", flush=True)


if __name__ == "__main__":
    main()
