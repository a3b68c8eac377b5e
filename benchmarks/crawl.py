"""Crawls Python's manual from nginx, beside Crawl4AI's HTTP crawler and trafilatura's.

    python -m venv PEER && PEER/bin/pip install crawl4ai trafilatura
    bash .ci/offline python benchmarks/crawl.py --peers PEER/bin/python

It needs Debian's python3.11-doc and nginx. Each crawler is a command that writes every page's text as JSON
Lines, and is timed from its first request, so imports do not count. What it asked for is read from the
server's log, and compared with the links that a plain search finds in the files. Then
safefetch crawls ten copies of the manual, to show whether its memory grows.
"""

import argparse
import html
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import nginx
import psutil
from process_tree import cpu_seconds, total

MANUAL = Path("/usr/share/doc/python3.11/html")
COPIES = 10
WANTED_RATIO = 3
LEVEL = 1.2
"""Memory counts as level if the peak at ten times the pages is within this factor."""


def references_in(file):
    tags = (
        tag for tag in re.findall(r"<a\s[^>]*>", file.read_text(encoding="utf-8")) if "nofollow" not in tag
    )
    return {html.unescape(found[1]) for tag in tags if (found := re.search(r'href="([^"#]*)', tag))}


def linked_pages(folder):
    """The HTML files that links lead to from the index, found with none of safefetch's code."""
    pages, pending = {"/index.html"}, ["/index.html"]
    while pending:
        page = pending.pop()
        for url in (urlsplit(urljoin(page, reference)) for reference in references_in(folder / page[1:])):
            path = unquote(url.path)
            is_page = not url.netloc and path.endswith(".html") and (folder / path[1:]).is_file()
            if is_page and path not in pages:
                pages.add(path)
                pending.append(path)
    return pages


@dataclass
class Run:
    pages: Counter
    """The paths that it gave text for."""
    requests: Counter
    seconds: float
    cpu_seconds: float
    own_mb: float
    all_mb: float
    """With its child processes."""
    is_stopped: bool
    samples_mb: list

    @property
    def rate(self):
        return self.pages.total() / self.seconds


def measure(command, origin, patience):
    """Run a crawler to its end, or stop it after `patience` seconds."""
    logged, own, samples, cpu, start_up_cpu = len(origin.requests()), 0, [], 0, 0
    log = origin.home / "requests"
    log_size = log.stat().st_size
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        environment = os.environ | {"CRAWL4_AI_BASE_DIRECTORY": home, "CRAWL4AI_NO_CLOUD_NOTICE": "1"}
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        deadline = time.monotonic() + patience
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(psutil.NoSuchProcess):
                own = max(own, process.memory_info().rss)
                tree = [process, *process.children(recursive=True)]
                samples.append(total(tree, lambda each: each.memory_info().rss) / 1e6)
                cpu = max(cpu, cpu_seconds(process.pid))
            start_up_cpu = cpu if log.stat().st_size == log_size else start_up_cpu
            with suppress(psutil.TimeoutExpired):  # Looking more often would take time from the crawler.
                process.wait(0.25)
        ended, is_stopped = time.time(), process.poll() is None
        if is_stopped:
            process.kill()
            process.wait()
        output.seek(0)
        results = (json.loads(line) for line in output if line.endswith(b"\n"))
        urls = (each.get("url") or each["provenance"]["final_url"] for each in results if each.get("content"))
        pages = Counter(unquote(urlsplit(url).path) for url in urls)
    if not (requests := origin.requests()[logged:]) or not pages:
        sys.exit(f"This read nothing: {' '.join(map(str, command))}")
    paths = Counter(unquote(path) for _, _, path in requests)
    return Run(
        pages, paths, ended - requests[0][0], cpu - start_up_cpu, own / 1e6, max(samples), is_stopped, samples
    )


def safefetch(origin, *more):
    command = [sys.executable, "-m", "safefetch", "crawl", origin.url("index.html")]
    return [*command, "--policy", origin.policy_file(), *more]


def report(name, run, linked):
    """Prints a row, and returns whether each linked page was asked for once and given once."""
    once = sum(run.pages[page] == run.requests[page] == 1 for page in linked)
    note = " (stopped)" * run.is_stopped
    print(
        f"| {name}{note} | {run.pages.total():,} | {once:,} of {len(linked):,} | {run.seconds:.1f} "
        f"| {run.rate:.1f} | {1000 * run.cpu_seconds / run.pages.total():.0f} "
        f"| {run.own_mb:.0f} | {run.all_mb:.0f} |",
        flush=True,
    )
    return once == len(linked)


def write_copies(folder, linked):
    """Each copy's titles differ, or a crawl would drop its pages as duplicates."""
    for number in range(COPIES):
        for page in linked:
            (path := folder / f"copy{number}{page}").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((MANUAL / page[1:]).read_bytes().replace(b"<title>", b"<title>%d " % number, 1))
        (folder / f"copy{number}/_static").symlink_to(MANUAL / "_static")
    links = (f'<p><a href="copy{number}/index.html">Copy {number}</a>' for number in range(COPIES))
    (folder / "index.html").write_text(f"<title>Copies</title>{''.join(links)}")
    return {f"/copy{number}{page}" for number in range(COPIES) for page in linked}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has crawl4ai and trafilatura")
    parser.add_argument("--peer-seconds", type=float, default=85, help="stop a peer after this long")
    parser.add_argument("--no-copies", action="store_true", help="leave out the test of memory")
    args = parser.parse_args()
    linked, checks = linked_pages(MANUAL), {}
    print("| crawler | pages | linked, once | seconds | pages a second | CPU ms a page | MB | in all |")
    print("|---" * 8 + "|")
    with nginx.serve(MANUAL) as origin:
        ours = measure(safefetch(origin), origin, 300)
        checks["every linked page once"] = report("safefetch", ours, linked)
        rates = []
        for name in ("crawl4ai", "trafilatura") if args.peers else ():
            # Both peers refuse a host without a dot.
            start, script = f"https://127.0.0.1:{origin.port}/", Path(__file__).with_name("crawl_peers.py")
            peer = measure(
                [args.peers, script, name, f"{start}index.html", origin.ca_file], origin, args.peer_seconds
            )
            report(name, peer, linked)
            rates.append(peer.rate)
    if rates:
        checks[f"{ours.rate / max(rates):.1f}x the faster peer"] = ours.rate >= WANTED_RATIO * max(rates)
    if not args.no_copies:
        with tempfile.TemporaryDirectory() as folder:
            copied = write_copies(Path(folder), linked)
            with nginx.serve(folder) as origin:
                large = measure(safefetch(origin, "--max-pages", "100000"), origin, 900)
        checks["every page of the copies once"] = report(f"safefetch, {COPIES} copies", large, copied)
        count = len(large.samples_mb)
        tenths = (large.samples_mb[count * tenth // 10 : count * (tenth + 1) // 10] for tenth in range(10))
        print("Peak MB in each tenth of that crawl:", *(round(max(tenth)) for tenth in tenths))
        growth = large.all_mb / ours.all_mb
        checks[f"{growth:.2f}x the peak memory at {COPIES}x the pages"] = growth <= LEVEL
    for check, is_met in checks.items():
        print(f"{'ok' if is_met else 'MISSED'}: {check}")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
