"""Fetches pages built to be slow through each surface, and measures what they cost everything else.

bash .ci/offline python benchmarks/slow_pages.py [--timeout SECONDS] [--cases A,B] [--surfaces A,B]

For each it prints the time to answer, the longest stall of the event loop, the time that a small page
took beside it, and the CPU that the process and its workers used in the second after the answer. The
service's stall is the slowest answer from /healthz. It fails if a bound is passed.
"""

import argparse
import asyncio
import contextlib
import json
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import slow_origin

import safefetch

LONGEST_STALL, LATEST_ANSWER, MOST_CPU_AFTER = 0.1, 0.25, 0.05
GIVE_UP_SECONDS = 90
SPAWN = multiprocessing.get_context("spawn")


def cpu_seconds(process):
    """By process id, of the process and its workers."""
    seconds = {}
    for each in [process, *process.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds[each.pid] = sum(each.cpu_times()[:2])
    return seconds


@contextlib.asynccontextmanager
async def library(policy):
    async def fetch(url, **arguments):
        page = await fetcher.fetch(url, **arguments)
        return page, page.verify_quote

    async with safefetch.AsyncFetcher(policy) as fetcher:
        yield fetch, psutil.Process(), None


@contextlib.asynccontextmanager
async def conversation(policy):
    async def fetch(url, **arguments):
        result = await chat.acall("fetch", {"url": url, **arguments})
        if result.error:
            raise result.error
        return result.evidence, lambda quote: chat.verify_quote(result.evidence.id, quote)

    async with safefetch.Conversation(private=False, policy=policy) as chat:
        yield fetch, psutil.Process(), None


@contextlib.asynccontextmanager
async def mcp(policy):
    from mcp import Client

    from safefetch.fetching.warm_up import FOR_A_SERVER, warm_up
    from safefetch.integrations.mcp import create_server

    warm_up(lambda: safefetch.Policy.load(policy), *FOR_A_SERVER)  # as `safefetch mcp` does

    async def fetch(url, **arguments):
        result = await client.call_tool("fetch", {"url": url, **arguments})
        if result.is_error:
            raise safefetch.FetchError(json.loads(result.content[0].text)["error"]["code"], "")
        return None, None

    # With a credential in the policy, the command's own conversation would ask before each fetch.
    chat = safefetch.Conversation(private=False, policy=policy)
    async with chat, Client(create_server(chat)) as client:
        yield fetch, psutil.Process(), None


@contextlib.asynccontextmanager
async def service(policy):
    async def fetch(url, **arguments):
        async with client.stream("POST", "/v1/fetch", json={"url": url, **arguments}) as response:
            if response.is_error:
                raise safefetch.FetchError(json.loads(await response.aread())["error"]["code"], "")
            async for _ in response.aiter_raw():
                pass
        return None, None

    command = [sys.executable, "-m", "safefetch", "serve", "--port", "0", "--policy", policy]
    server = psutil.Popen([*command, "--rate-limit", "100000"], stderr=subprocess.PIPE, text=True)
    try:
        address = server.stderr.readline().split()[-1]
        async with httpx.AsyncClient(base_url=address, timeout=GIVE_UP_SECONDS, trust_env=False) as client:
            yield fetch, server, lambda: client.get("/healthz")
    finally:
        server.kill()


SURFACES = {"library": library, "conversation": conversation, "mcp": mcp, "service": service}


async def measure(surface, case, policy, url, small):
    stalls = [0.0]

    async def watch(probe):
        while True:
            before = time.monotonic()
            await asyncio.sleep(0.005)
            await (probe() if probe else asyncio.sleep(0))
            stalls.append(time.monotonic() - before - 0.005)

    async def timed(url, delay=0.0, quote=False, **arguments):
        await asyncio.sleep(delay)
        started = time.monotonic()
        try:
            page, verify = await fetch(url, **arguments)
            outcome = f"ok, {page.total_length:,} characters" if page else "ok"
            if quote and verify:  # The method blocks, so a host would call it in a thread.
                started = time.monotonic()
                await asyncio.get_running_loop().run_in_executor(threads, verify, "not on the page")
        except safefetch.FetchError as error:
            outcome = error.code
        return time.monotonic() - started, outcome

    with ThreadPoolExecutor(1) as threads:
        async with SURFACES[surface](policy) as (fetch, process, probe):
            for number in range(3):  # Start-up is not what is measured.
                await fetch(f"{small}?{number}", query="small")
            await asyncio.sleep(1)
            watcher = asyncio.create_task(watch(probe))
            beside = asyncio.create_task(timed(f"{small}?beside", delay=1.0))
            calls = [timed(f"{url}?{n}", quote=case.quote, **case.arguments) for n in range(case.calls)]
            seconds, outcome = max(await asyncio.gather(*calls))
            small_seconds, small_outcome = await beside if seconds > 1 else (0, "ok")
            beside.cancel()
            await asyncio.sleep(0.02)
            watcher.cancel()
            before = cpu_seconds(process)
            await asyncio.sleep(1)
            after = sum(spent - before.get(pid, 0) for pid, spent in cpu_seconds(process).items())
    return outcome, seconds, max(stalls), small_seconds if small_outcome[:2] == "ok" else float("inf"), after


def subject(pipe, surface, name, *served):
    pipe.send(asyncio.run(measure(surface, slow_origin.CASES[name], *served)))


def through_command(case, policy, url, _small):
    """The command has no event loop that others share, and its workers end with it."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in case.arguments.items()]
    urls = [f"{url}?{number}" for number in range(case.calls)]
    command = [sys.executable, "-m", "safefetch", *urls, "--policy", policy, "--format=text", *flags]
    started = time.monotonic()
    try:
        status = subprocess.run(command, capture_output=True, timeout=GIVE_UP_SECONDS).returncode
    except subprocess.TimeoutExpired:
        return None
    return f"exit {status}", time.monotonic() - started, 0, 0, 0


def in_new_process(surface, name, served):
    ours, theirs = SPAWN.Pipe()
    process = SPAWN.Process(target=subject, args=(theirs, surface, name, *served))
    process.start()
    theirs.close()
    result = ours.recv() if ours.poll(GIVE_UP_SECONDS) else None
    for each in [*psutil.Process(process.pid).children(recursive=True), process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()
    process.join()
    return result


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--timeout", type=float, default=5.0)
    parser.add_argument("--cases", default=",".join(slow_origin.CASES))
    parser.add_argument("--surfaces", default=",".join([*SURFACES, "command"]))
    args = parser.parse_args()
    os.environ["SLOW_CREDENTIAL"] = slow_origin.CREDENTIAL
    failed = False
    print(
        "| page | surface | outcome | answer s | stall ms | small page ms | CPU after ms |\n"
        + "|---" * 7
        + "|"
    )
    for name in args.cases.split(","):
        ours, theirs = SPAWN.Pipe()
        origin = SPAWN.Process(target=slow_origin.run, args=(theirs, name, args.timeout), daemon=True)
        origin.start()
        served = ours.recv()
        for surface in args.surfaces.split(","):
            is_command = surface == "command"
            case = slow_origin.CASES[name]
            result = through_command(case, *served) if is_command else in_new_process(surface, name, served)
            if result is None:
                print(f"| {name} | {surface} | no answer in {GIVE_UP_SECONDS} s |", flush=True)
                failed = True
                continue
            outcome, seconds, stall, small, after = result
            is_late = seconds > args.timeout + LATEST_ANSWER and not is_command
            missed = is_late or stall > LONGEST_STALL or after > MOST_CPU_AFTER or small > args.timeout
            failed |= missed
            figures = f"{seconds:.2f} | {stall * 1000:.0f} | {small * 1000:.0f} | {after * 1000:.0f}"
            print(f"| {name} | {surface} | {outcome} | {figures} |{' MISSED' * missed}", flush=True)
        ours.send(None)
        origin.join()
    return failed


if __name__ == "__main__":
    sys.exit(main())
