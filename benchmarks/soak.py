"""Calls through the library and the service against a faulty origin, while callers cancel and workers die.

Further callers hold connections to the service open, and send nothing or read nothing.

python benchmarks/soak.py [--calls 100000] [--seed 1] [--slack 0.25]
"""

import argparse
import asyncio
import multiprocessing
import random
import socket
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from functools import partial

import faulty_origin
import httpx
import psutil

import safefetch

TIMEOUT = 1.5
CALLERS = 12  # for each of the library and the service
READ = {"ok", "extraction_failed"}  # Its worker may be killed.
# Each kind of URL: its share of the calls, and what it must end in, the deadline aside.
KINDS = {
    "text": (40, {"ok"}),
    "html": (25, READ),
    "cached": (10, {"ok"}),
    "moved": (5, {"ok"}),
    "loop": (2, {"too_many_redirects"}),
    "inward": (3, {"private_address"}),
    "forbidden": (3, {"private_address"}),
    "bomb": (2, {"too_large"}),
    "reset": (2, {"bad_response", "connection_failed"}),
    "framing": (2, {"bad_response"}),
    "busy": (2, {"server_error"}),
    "tls": (3, {"tls_error"}),
    "drip": (1, set()),
    **{f"sheet-{name}": (0.5, READ) for name in faulty_origin.SHEETS},
    "sheet-drip": (0.2, READ),
    "docx": (1, READ),
    "cut-docx": (0.5, {"extraction_failed"}),
    "docx-bomb": (0.1, {"too_large", "extraction_failed"}),
    "bad-pdf": (0.5, {"extraction_failed"}),
    **{f"slow-{name}": (0.015, {*READ, "too_large"}) for name in faulty_origin.SLOW_PAGES},
}
QUERY = "token, and which green item is last"
IDLE_CALLERS = 12
IDLE_OPENINGS = (
    b"",
    b"POST /v1/fetch HTTP/1.1\r\n",
    b"GET /openapi.json HTTP/1.1\r\nhost: localhost\r\n\r\n" * 300,
)


class Soak:
    def __init__(self, args, urls):
        self.random, self.urls, self.slack = random.Random(args.seed), urls, args.slack
        self.outcomes, self.faults = defaultdict(Counter), Counter()
        self.slowest, self.kills, self.idlers = Counter(), 0, 0

    async def caller(self, side, fetch, numbers):
        for number in numbers:
            (kind,) = self.random.choices(list(KINDS), [share for share, _ in KINDS.values()])
            token = f"c{self.random.randrange(500)}" if kind == "cached" else f"{side}{number}"
            patience = self.random.uniform(0, 0.05) if self.random.random() < 0.05 else 30
            options = {"query": QUERY} if kind.startswith("slow") else {}
            began = time.monotonic()
            try:
                result = await asyncio.wait_for(fetch(f"{self.urls[kind]}?{token}", **options), patience)
                outcome = result["error"]["code"] if "error" in result else "ok"
            except TimeoutError:
                outcome = "cancelled"
            took = time.monotonic() - began
            self.slowest[side] = max(self.slowest[side], took)
            self.outcomes[side][outcome] += 1
            if took > TIMEOUT + self.slack:
                self.faults[f"{side}: call {number} ({kind}) was late, {took:.2f} s"] += 1
            if outcome not in KINDS[kind][1] | {"cancelled", "deadline_exceeded"}:
                self.faults[f"{side}: {kind} ended in {outcome}"] += 1
            if outcome == "ok" and not options and f"token {token} end" not in result["content"]:
                self.faults[f"{side}: another call's answer"] += 1

    async def kill_workers(self, parents):
        while True:
            await asyncio.sleep(2)
            with suppress(psutil.Error, IndexError):
                self.random.choice(workers_of(self.random.choice(parents))).kill()
                self.kills += 1

    async def idle_caller(self, port):
        while True:
            _, writer = await asyncio.open_connection("127.0.0.1", port, limit=1)
            try:
                writer.write(self.random.choice(IDLE_OPENINGS))
                self.idlers += 1
                await asyncio.sleep(self.random.uniform(1, 15))
            finally:
                writer.transport.abort()


def workers_of(process):
    commands = {child: child.as_dict(["cmdline"])["cmdline"] or () for child in process.children()}
    return [child for child, command in commands.items() if "safefetch.workers" in " ".join(command)]


def usage(process, service_port):
    # httpx leaks a socket when it is cancelled while connecting. Those are this script's, to the service.
    own = sum(bool(c.raddr) and c.raddr.port == service_port for c in process.net_connections())
    return {
        "MB": round(process.memory_info().rss / 1e6),
        "descriptors": process.num_fds() - own,
        "threads": process.num_threads(),
        "workers": len(workers_of(process)),
    }


async def through_library(fetcher, url, **options):
    try:
        return (await fetcher.fetch(url, **options)).model_dump()
    except safefetch.FetchError as error:
        return error.model_dump()


async def through_service(client, url, **options):
    return (await client.post("/v1/fetch", json={"url": url, **options})).json()


async def run(args, urls, policy, service, port):
    soak, processes = Soak(args, urls), {"library": psutil.Process(), "service": service}
    async with AsyncExitStack() as stack:
        fetcher = await stack.enter_async_context(safefetch.AsyncFetcher(policy))
        settings = {"base_url": f"http://127.0.0.1:{port}", "timeout": 30, "trust_env": False}
        clients = [await stack.enter_async_context(httpx.AsyncClient(**settings)) for _ in range(CALLERS)]
        for _ in range(600):
            with suppress(httpx.TransportError):
                await through_service(clients[0], urls["html"])
                break
            await asyncio.sleep(0.1)
        await through_library(fetcher, urls["html"])
        ways = {
            "library": [partial(through_library, fetcher)] * CALLERS,
            "service": [partial(through_service, client) for client in clients],
        }
        samples, share = [], args.calls // 20
        for tenth in range(10):
            nuisances = asyncio.gather(
                soak.kill_workers(list(processes.values())),
                *(soak.idle_caller(port) for _ in range(IDLE_CALLERS)),
            )
            numbers = {side: iter(range(tenth * share, (tenth + 1) * share)) for side in ways}
            await asyncio.gather(*(soak.caller(s, fetch, numbers[s]) for s in ways for fetch in ways[s]))
            nuisances.cancel()
            with suppress(asyncio.CancelledError):
                await nuisances
            await asyncio.sleep(0.2)
            samples.append({side: usage(process, port) for side, process in processes.items()})
            print(f"{(tenth + 1) * share * 2:>7} calls {samples[-1]}", flush=True)

    if not any(usage["workers"] for sample in samples for usage in sample.values()):
        soak.faults["no worker was found"] += 1
    # Idle connections and spare workers come and go, within these bounds.
    for side in processes:
        for name, allowance in {"MB": 15, "descriptors": 32, "threads": 6, "workers": 4}.items():
            if samples[-1][side][name] > samples[1][side][name] + allowance:
                soak.faults[f"{side}: {name} grew"] += 1
    return soak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--slack", type=float, default=0.25, help="seconds allowed past the deadline")
    args = parser.parse_args()
    pipe, far_end = multiprocessing.Pipe()
    origin = multiprocessing.Process(target=faulty_origin.run, args=(far_end, TIMEOUT), daemon=True)
    origin.start()
    urls, policy = pipe.recv()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--policy", policy, "--port", str(port), "--rate-limit", "1000000"]
    with psutil.Popen(
        [sys.executable, "-m", "safefetch", "serve", *flags], stderr=subprocess.DEVNULL
    ) as service:
        try:
            soak = asyncio.run(run(args, urls, policy, service, port))
        finally:
            service.terminate()
    pipe.send("stop")
    soak.faults += Counter({"connections to the forbidden server": pipe.recv()})
    origin.join()
    for side, outcomes in soak.outcomes.items():
        print(side, dict(outcomes.most_common()), f"slowest {soak.slowest[side]:.3f} s")
        if outcomes["ok"] < outcomes.total() / 2:
            soak.faults[f"{side}: too few pages were read"] += 1
    print(f"{soak.kills} workers killed, {soak.idlers} idle callers, deadline {TIMEOUT} s")
    print("faults:", dict(soak.faults) or "none")
    return bool(soak.faults)


if __name__ == "__main__":
    sys.exit(main())
