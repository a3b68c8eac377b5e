"""Speed beside the peers, against nginx over TLS on loopback, with pacing and caches off.

python benchmarks/speed.py WCXB_FOLDER [--only text|load|pages|command]
"""

import argparse
import asyncio
import shutil
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
import trafilatura
from nginx import serve

import safefetch

DOCS = Path("/usr/share/doc/python3.11/html")
UNCACHED = {"cache": {"enabled": False}, "limits": {"timeout": 120}}
PAGES = 1000
PEER_SCRIPT = """
import ssl, sys, httpx, trafilatura
page = httpx.get(sys.argv[1], verify=ssl.create_default_context(cafile=sys.argv[2]))
print(trafilatura.extract(page.text, output_format="markdown", include_links=True))
"""


def peer_client(origin):
    return httpx.AsyncClient(verify=ssl.create_default_context(cafile=origin.ca_file), timeout=120)


async def text(origin):
    """The two take turns, so that any drift in the machine's speed falls on both."""
    url, ours, theirs = origin.url("20kb.txt"), [], []
    async with safefetch.AsyncFetcher(origin.policy(**UNCACHED)) as fetcher, peer_client(origin) as client:
        for _ in range(30):
            for get, times in ((fetcher.fetch, ours), (client.get, theirs)):
                for _ in range(100):
                    began = time.perf_counter()
                    await get(url)
                    times.append(time.perf_counter() - began)
    report("20 KB of text, median ms", statistics.median(ours) * 1e3, statistics.median(theirs) * 1e3)


async def load(origin):
    async def cpu_per_request(in_flight, total=5000):
        numbers = iter(range(total))  # distinct URLs, or the requests would be shared

        async def caller():
            for number in numbers:
                await fetcher.fetch(origin.url(f"20kb.txt?{number}"))

        began = time.process_time()
        await asyncio.gather(*(caller() for _ in range(in_flight)))
        return (time.process_time() - began) / total * 1e3

    for connections in (6, 500):
        policy = origin.policy(**UNCACHED, politeness={"connections_per_host": connections})
        async with safefetch.AsyncFetcher(policy) as fetcher:
            rounds = [(await cpu_per_request(500), await cpu_per_request(10)) for _ in range(3)]
        label = f"CPU ms a request at 500 in flight and at 10, {connections} connections"
        report(label, *map(statistics.median, zip(*rounds, strict=True)))


def peer_extract(html):
    return bool(trafilatura.extract(html, output_format="markdown", include_links=True))


async def pages(origin):
    urls = [origin.url(f"{number}.html") for number in range(PAGES)]
    began = time.perf_counter()
    policy = origin.policy(**UNCACHED, extraction={"linked_styles": False})  # The corpus has no sheets.
    async with safefetch.AsyncFetcher(policy) as fetcher:
        read = sum([isinstance(result, safefetch.Evidence) async for result in fetcher.fetch_many(urls)])
    ours = PAGES / (time.perf_counter() - began)

    began, waiting, loop = time.perf_counter(), iter(urls), asyncio.get_running_loop()

    async def caller():
        return [await loop.run_in_executor(pool, peer_extract, (await client.get(u)).text) for u in waiting]

    with ProcessPoolExecutor() as pool:
        async with peer_client(origin) as client:
            peer_read = sum(map(sum, await asyncio.gather(*(caller() for _ in range(6)))))
    label = f"pages a second ({read} and {peer_read} of {PAGES} had text)"
    report(label, ours, PAGES / (time.perf_counter() - began))


async def command(origin):
    def seconds(words):
        began = time.perf_counter()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    url = origin.url("json.html")
    ours = [sys.executable, "-m", "safefetch", url, "--policy", origin.policy_file(**UNCACHED)]
    theirs = [sys.executable, "-c", PEER_SCRIPT, url, origin.ca_file]
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(11)]
    report("whole process, median s", *map(statistics.median, zip(*rounds, strict=True)))


def report(label, ours, beside):
    print(f"{label}: {ours:.3f} beside {beside:.3f} = {ours / beside:.2f}x", flush=True)


def main():
    benchmarks = {benchmark.__name__: benchmark for benchmark in (text, load, pages, command)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=benchmarks)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "20kb.txt").write_bytes((DOCS / "_sources/library/json.rst.txt").read_bytes()[:20_000])
        shutil.copy(DOCS / "library/json.html", folder)
        shutil.copytree(DOCS / "_static", folder / "_static", ignore_dangling_symlinks=True)
        for number, page in enumerate(sorted((args.corpus / "html").iterdir())[:PAGES]):
            (folder / f"{number}.html").symlink_to(page.absolute())
        with serve(folder) as origin:
            for benchmark in [benchmarks[args.only]] if args.only else benchmarks.values():
                asyncio.run(benchmark(origin))


if __name__ == "__main__":
    main()
