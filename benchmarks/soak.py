"""Calls through the library and the service against a faulty origin, while callers cancel and workers die.

Further callers hold connections to the service open, and send nothing or read nothing.

python benchmarks/soak.py [--calls 100000] [--seed 1] [--slack 0.25]
"""

import argparse
import asyncio
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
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
        self.calls, self.outcomes, self.faults = args.calls, Counter(), Counter()
        self.slowest, self.kills, self.idlers = 0.0, 0, 0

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
            self.slowest = max(self.slowest, took)
            self.outcomes[outcome] += 1
            if took > TIMEOUT + self.slack:
                self.faults[f"{side}: call {number} ({kind}) was late, {took:.2f} s"] += 1
            if outcome not in KINDS[kind][1] | {"cancelled", "deadline_exceeded"}:
                self.faults[f"{side}: {kind} ended in {outcome}"] += 1
            if outcome == "ok" and not options and f"token {token} end" not in result["content"]:
                self.faults[f"{side}: another call's answer"] += 1

    async def kill_workers(self, parent):
        while True:
            await asyncio.sleep(self.random.expovariate(1 / 4))
            with suppress(psutil.Error, IndexError):
                self.random.choice(workers_of(parent)).kill()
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


def usage(process):
    return {
        "MB": round(process.memory_info().rss / 1e6),
        "descriptors": process.num_fds(),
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


async def soak_library(args, urls, policy):
    async with safefetch.AsyncFetcher(policy) as fetcher:
        await through_library(fetcher, urls["html"])
        return await run(
            Soak(args, urls), "library", [partial(through_library, fetcher)] * CALLERS, os.getpid()
        )


async def soak_service(args, urls, pid, port):
    async with AsyncExitStack() as stack:
        settings = {"base_url": f"http://127.0.0.1:{port}", "timeout": 30, "trust_env": False}
        clients = [await stack.enter_async_context(httpx.AsyncClient(**settings)) for _ in range(CALLERS)]
        for _ in range(600):
            with suppress(httpx.TransportError):
                await through_service(clients[0], urls["html"])
                break
            await asyncio.sleep(0.1)
        return await run(
            Soak(args, urls), "service", [partial(through_service, each) for each in clients], pid, port
        )


def to_the_end(side, *arguments):
    return asyncio.run(side(*arguments))


async def run(soak, side, ways, pid, port=None):
    process, samples, share = psutil.Process(pid), [], soak.calls // 20
    for tenth in range(10):
        idlers = (soak.idle_caller(port) for _ in range(IDLE_CALLERS if port else 0))
        nuisances = asyncio.gather(soak.kill_workers(process), *idlers)
        numbers = iter(range(tenth * share, (tenth + 1) * share))
        await asyncio.gather(*(soak.caller(side, fetch, numbers) for fetch in ways))
        nuisances.cancel()
        with suppress(asyncio.CancelledError):
            await nuisances
        await asyncio.sleep(0.2)
        samples.append(usage(process))
        print(f"{side}: {(tenth + 1) * share:>6} calls {samples[-1]}", flush=True)

    if not any(sample["workers"] for sample in samples):
        soak.faults[f"{side}: no worker was found"] += 1
    # Idle connections and spare workers come and go, within these bounds.
    for name, allowance in {"MB": 15, "descriptors": 32, "threads": 6, "workers": 4}.items():
        if samples[-1][name] > samples[1][name] + allowance:
            soak.faults[f"{side}: {name} grew"] += 1
    if soak.outcomes["ok"] < soak.outcomes.total() / 2:
        soak.faults[f"{side}: too few pages were read"] += 1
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
            # Each side has a process, so that the service's callers do not count as the library's memory.
            with ProcessPoolExecutor(2) as processes:
                library = processes.submit(to_the_end, soak_library, args, urls, policy)
                served = processes.submit(to_the_end, soak_service, args, urls, service.pid, port)
                soaks = {"library": library.result(), "service": served.result()}
        finally:
            service.terminate()
    pipe.send("stop")
    faults = +Counter({"connections to the forbidden server": pipe.recv()})
    origin.join()
    for side, soak in soaks.items():
        print(side, dict(soak.outcomes.most_common()))
        print(f"  slowest {soak.slowest:.3f} s, {soak.kills} workers killed, {soak.idlers} idle callers")
        faults += soak.faults
    print("faults:", dict(faults) or "none")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
