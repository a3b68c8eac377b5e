"""How whole the apps from build_apps.py are read, and what a page costs beside Crawl4AI.

    bash .ci/offline python benchmarks/rendered_apps.py APPS [--only TEXT ...] [--missing]
        [--when needed|always] [--peer PYTHON [--rounds 3]]

source    the words of the data that a page is to show: Markdown, JSON or an OpenAPI file
browser   the words of a plain Chromium's innerText, once it has stopped changing. That leaves out shadow
          trees, and takes in text that is transparent or clipped, so it is a rough guide.
extra     words of mode `full` that are in neither, such as those of a panel that a click opens

Words are counted with their repeats, in any order. For the costs, each reader has a process of its own and a
warm browser, nothing may be cached, and the readers take turns at each page. CPU time is that of the reader's
whole process tree. Crawl4AI runs at its defaults, and tuned: it flattens shadow trees, and waits for the
shortest delay at which it reads as much of every page as it does at the longest.
"""

import argparse
import json
import mimetypes
import multiprocessing
import re
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import quote

from chromium import browser
from crawl4ai_peer import crawl4ai
from process_tree import adopt_orphans, cpu_seconds_at_rest
from real_sites import FLAGS, words_of
from rendered_visibility import require_namespace

import safefetch
from safefetch.testing import LocalSite

PIXEL_CHECK = "safefetch.rendering.pictures.take_views"
DELAYS = (0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3)
WHOLE = 0.99
LINK_TARGET = re.compile(r"\]\([^)]*\)")


class Reading(NamedTuple):
    words: Counter
    notes: str = ""


class Cost(NamedTuple):
    wall: float
    cpu: float
    share: float
    """How much of the page's source words was read."""


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def counted(text):
    return Counter(words_of(text))


def share(wanted, reading):
    return (wanted & reading.words).total() / max(wanted.total(), 1)


def pages_in(apps):
    return {
        f"/{listing.parent.name}/{page}": counted(text)
        for listing in sorted(apps.glob("*/pages.json"))
        for page, text in json.loads(listing.read_text()).items()
    }


@contextmanager
def serve(apps):
    with LocalSite("localhost") as site:
        for file in filter(Path.is_file, apps.rglob("*")):
            content_type = mimetypes.guess_type(file)[0] or "text/plain"
            path = "/" + quote(file.relative_to(apps).as_posix())
            site.add(path, file.read_bytes(), 200, content_type, {"cache-control": "no-store"})
        yield site


def inner_text(chromium, url):
    # A change of fragment alone would not load the page anew.
    chromium.call("Page.navigate", url="about:blank")
    chromium.call("Page.navigate", url=url)
    text = None
    for _ in range(30):
        time.sleep(1)
        answer = chromium.call("Runtime.evaluate", expression="document.body.innerText")
        before, text = text, answer["result"].get("value", "")
        if text and text == before:
            break
    return text


def fetched(fetcher, url, mode):
    try:
        evidence = fetcher.fetch(url, mode=mode)
    except safefetch.FetchError as error:
        return "", error.code
    notes = [warning.code for warning in evidence.warnings]
    return evidence.text, " ".join(notes if evidence.provenance.rendered else [*notes, "not rendered"])


def answer_requests(pipe, policy):
    adopt_orphans()
    with safefetch.Fetcher(policy) as fetcher:
        for url, mode, pixels in iter(pipe.recv, None):
            if pixels:
                pipe.send(fetched(fetcher, url, mode))
                continue
            with patch(PIXEL_CHECK, return_value=[]) as left_out:
                text, notes = fetched(fetcher, url, mode)
            if text and "not rendered" not in notes and not left_out.called:
                sys.exit(f"Patching {PIXEL_CHECK} did not leave the pixel check out.")
            pipe.send((text, notes))


@contextmanager
def our_reader(policy):
    """The id of safefetch's process, and the function that asks it for a page."""

    def read(url, mode="full", pixels=True):
        pipe.send((url, mode, pixels))
        return pipe.recv()

    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    process = context.Process(target=answer_requests, args=(far_end, policy))
    process.start()
    far_end.close()
    try:
        yield process.pid, read
    finally:
        if process.is_alive():
            pipe.send(None)
        process.join()


def through_peer(peer, url, **settings):
    markdown = peer.read(url, **settings)
    return ("", "failed") if markdown is None else (LINK_TARGET.sub("]", markdown), "")


def reading_of(answer):
    return Reading(counted(answer[0]), answer[1])


def report_wholeness(site, pages, read, *, missing):
    with browser(*FLAGS) as chromium:
        shown = {page: counted(inner_text(chromium, site.url(page))) for page in pages}
    print_head("page", "source words", "full", "main", "browser words", "full", "extra", "notes")
    gaps = {}
    for page, source in pages.items():
        full, main = (reading_of(read(site.url(page), mode)) for mode in ("full", "main"))
        extra = full.words - (source | shown[page])
        cells = [page, source.total(), f"{share(source, full):.1%}", f"{share(source, main):.1%}"]
        cells += [shown[page].total(), f"{share(shown[page], full):.1%}", extra.total()]
        print_row(*cells, " ".join(dict.fromkeys(f"{full.notes} {main.notes}".split())))
        gaps[f"{page}: source words that full lacks"] = source - full.words
        gaps[f"{page}: further source words that main lacks"] = (source & full.words) - main.words
        gaps[f"{page}: further browser words that full lacks"] = shown[page] - (full.words | source)
        gaps[f"{page}: extra words"] = extra
    for title, words in gaps.items():
        if missing and words:
            listed = (word if count == 1 else f"{word}×{count}" for word, count in words.items())
            print(f"\n{title} ({words.total()})\n{' '.join(listed)[:2000]}")


def least_delay(site, pages, read):
    delays = list(DELAYS)
    for page, source in pages.items():

        def share_at(delay, page=page, source=source):
            return share(source, reading_of(read(site.url(page), delay_before_return_html=delay)))

        most = share_at(DELAYS[-1])
        # Twice, since a delay that only just suffices reads the page by luck.
        while len(delays) > 1 and any(share_at(delays[0]) < most for _ in range(2)):
            del delays[0]
    return delays[0]


def measure_costs(site, pages, readers, rounds):
    """The costs by reader and page. A first round warms the readers, and is not counted."""
    costs, order = defaultdict(lambda: defaultdict(list)), list(readers)
    for round_ in range(rounds + 1):
        for page, source in pages.items():
            order.append(order.pop(0))
            for name in order:
                pid, read = readers[name]
                cpu, began = cpu_seconds_at_rest(pid), time.monotonic()
                answer = read(site.url(page))
                wall = time.monotonic() - began
                cost = Cost(wall, cpu_seconds_at_rest(pid) - cpu, share(source, reading_of(answer)))
                if round_:
                    costs[name][page].append(cost)
    return {name: costs[name] for name in readers}


def typical(costs):
    walls, cpus, shares = zip(*costs, strict=True)
    return Cost(statistics.median(walls), statistics.median(cpus), min(shares))


def report_costs(costs):
    table = {name: {page: typical(runs) for page, runs in row.items()} for name, row in costs.items()}
    print("\nMedian seconds, median CPU seconds, and the least share of the source words that was read:")
    print_head("page", *table)
    for page in next(iter(table.values())):
        cells = ("{:.2f}, {:.2f}, {:.1%}".format(*row[page]) for row in table.values())
        print_row(page, *cells)
    print_head("reader", "median s", "mean s", "median CPU s", "mean CPU s", f"pages read to {WHOLE:.0%}")
    for name, row in table.items():
        walls, cpus, shares = zip(*row.values(), strict=True)
        middles = (
            middle(times) for times in (walls, cpus) for middle in (statistics.median, statistics.mean)
        )
        whole = f"{sum(part >= WHOLE for part in shares)} of {len(shares)}"
        print_row(name, *(f"{middle:.2f}" for middle in middles), whole)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("apps", type=Path)
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="pages with this in their path"
    )
    parser.add_argument("--missing", action="store_true", help="list the missing and the extra words")
    parser.add_argument("--when", choices=["needed", "always"], default="needed")
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has Crawl4AI")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    require_namespace()
    pages = {page: words for page, words in pages_in(args.apps).items() if any(t in page for t in args.only)}
    if not pages:
        sys.exit("No page was found. Run build_apps.py first.")
    with ExitStack() as stack:
        site = stack.enter_context(serve(args.apps))
        policy = site.policy_file(network={"allow_domains": [site.host]}, rendering={"when": args.when})
        pid, ours = stack.enter_context(our_reader(policy))
        report_wholeness(site, pages, ours, missing=args.missing)
        if args.peer:
            peer = stack.enter_context(crawl4ai(args.peer))
            flattening = partial(through_peer, peer, flatten_shadow_dom=True)
            delay = least_delay(site, pages, flattening)
            readers = {
                "safefetch": (pid, ours),
                "safefetch without the pixel check": (pid, partial(ours, pixels=False)),
                "Crawl4AI": (peer.pid, partial(through_peer, peer)),
                f"Crawl4AI tuned ({delay} s)": (
                    peer.pid,
                    partial(flattening, delay_before_return_html=delay),
                ),
            }
            report_costs(measure_costs(site, pages, readers, args.rounds))


if __name__ == "__main__":
    main()
