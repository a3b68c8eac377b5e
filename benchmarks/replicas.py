"""Two `safefetch serve` replicas and Redis, against nginx on loopback.

    python benchmarks/replicas.py

First: the rate at which nginx is asked while both replicas are flooded, with and without the store.
Then Redis and a replica are killed under load, and every answer is compared with the file asked for.
"""

import hashlib
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import nginx

RATE, FLOOD_SECONDS = 20, 12
PAGES, PHASE_SECONDS = 400, 4
CALLERS, MAX_CALLS = 16, 20_000


@contextmanager
def running(command, port):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        else:
            sys.exit(f"{command[0]} did not start")
        yield process
    finally:
        process.kill()
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def redis(port):
    return running(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port)


@contextmanager
def two_replicas(policy, redis_port):
    """Yields {port: process}."""
    command = [sys.executable, "-m", "safefetch", "serve", "--policy", policy, "--rate-limit", "1000000"]
    command += ["--store", f"redis://127.0.0.1:{redis_port}"] if redis_port else []
    with ExitStack() as stack:
        replicas = {}
        for _ in range(2):
            port = free_port()
            replicas[port] = stack.enter_context(running([*command, "--port", str(port)], port))
        yield replicas


@contextmanager
def load(ports, ask):
    """While inside, callers repeat `ask(post)`, where `post(url)` goes to one replica or else the other."""
    stopped = False

    def caller(number):
        first, second = ports if number % 2 else reversed(ports)

        def post(url):
            try:
                return client.post(f"http://127.0.0.1:{first}/v1/fetch", json={"url": url}).json()
            except httpx.TransportError:
                return client.post(f"http://127.0.0.1:{second}/v1/fetch", json={"url": url}).json()

        for _ in range(MAX_CALLS):
            if stopped:
                return
            ask(post)

    with httpx.Client(timeout=30, trust_env=False) as client, ThreadPoolExecutor(CALLERS) as pool:
        callers = [pool.submit(caller, number) for number in range(CALLERS)]
        try:
            yield
        finally:
            stopped = True
        for finished in callers:
            finished.result()


def site_rate(origin, redis_port):
    policy = origin.policy_file(politeness={"requests_per_second": RATE}, cache={"enabled": False})
    with two_replicas(policy, redis_port) as replicas:
        with load(list(replicas), lambda post: post(origin.url(f"0.html?n={time.time_ns()}"))):
            time.sleep(2)
            start = time.time()
            time.sleep(FLOOD_SECONDS)
        return sum(start <= when < start + FLOOD_SECONDS for when, _, _ in origin.requests()) / FLOOD_SECONDS


def sentence(number):
    return f"This is page {number}, and its mark is {hashlib.sha256(str(number).encode()).hexdigest()}."


def page(number):
    return f"<main><p>{sentence(number)}</p></main>"


def judge(answer, number, url):
    if answer["status"] != "ok":
        return "errors"
    expected = (sentence(number), url, hashlib.sha256(page(number).encode()).hexdigest())
    provenance = answer["provenance"]
    if (answer["content"].strip(), provenance["final_url"], provenance["sha256"]) != expected:
        return "wrong"
    return "right, cached" if provenance["cached"] else "right, fetched"


def failures(origin):
    verdicts, phase, port = [], "all up", free_port()

    def ask(post):
        number = random.randrange(PAGES)
        url = origin.url(f"{number}.html")
        verdict = judge(post(url), number, url)
        verdicts.append((phase, verdict))

    with ExitStack() as stack:
        store = stack.enter_context(redis(port))
        replicas = stack.enter_context(two_replicas(origin.policy_file(), port))
        events = {
            "Redis killed": store.kill,
            "Redis back, empty": lambda: stack.enter_context(redis(port)),
            "one replica killed": next(iter(replicas.values())).kill,
        }
        with load(list(replicas), ask):
            time.sleep(PHASE_SECONDS)
            for name, event in events.items():
                event()
                phase = name
                time.sleep(PHASE_SECONDS)
    table = defaultdict(Counter)
    for name, verdict in verdicts:
        table[name][verdict] += 1
    return table


def main():
    with tempfile.TemporaryDirectory() as name, nginx.serve(name) as origin:
        for number in range(PAGES):
            path = Path(name, f"{number}.html")
            path.write_text(page(number))
            os.utime(path, (1e9, 1e9))  # long unchanged, so a cache may keep it

        print(f"| two replicas, limit {RATE}/s | requests/s at the site | of the limit |\n|---|---|---|")
        with redis(port := free_port()):
            for label, store in (("sharing Redis", port), ("no store", None)):
                rate = site_rate(origin, store)
                print(f"| {label} | {rate:.1f} | {rate / RATE:.0%} |")

        table, columns = failures(origin), ("right, fetched", "right, cached", "errors", "wrong")
        print(f"\n| {CALLERS} callers | {' | '.join(columns)} |\n|---|---|---|---|---|")
        for phase, counts in table.items():
            print(f"| {phase} | {' | '.join(str(counts[column]) for column in columns)} |")
    return any(counts["wrong"] or counts["errors"] for counts in table.values())


if __name__ == "__main__":
    sys.exit(main())
