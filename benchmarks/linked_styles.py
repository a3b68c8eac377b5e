"""What linked stylesheets cost, on the sites from build_sites.py.

    python benchmarks/linked_styles.py SITES [--latency MS] [--rounds N] [--only SITE ...]

A new Fetcher gets two pages of each site from a server on loopback that delays each answer. Its worker has
already read a page of another origin, so neither page pays for start-up. Requests leave out robots.txt, and
times are medians of the rounds. Then each site's sample is read in this process with its sheets compiled,
in turns with trafilatura, and the ratio is trafilatura's CPU time over ours.
"""

import argparse
import statistics
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import trafilatura
from site_server import policy_for, sample_of, serve, served_bytes, sites_in

import safefetch
from safefetch.testing import LocalSite

WARM_UP = "<style>p{color:#111}</style><h1>Boats</h1>" + "<p>The boats leave at dawn, if it is calm.</p>" * 40
COLUMNS = (
    *("sheets KB", "requests 1", "requests 2", "plain ms 1", "added ms 1", "plain ms 2", "added ms 2"),
    *("CPU ms", "peer ms", "ratio", "unstyled"),
)


def readable_pages(site, server):
    """Each page's URL, with its body and the sheets that a fetch of it asks for."""

    def body(url):
        file = site / unquote(urlsplit(url).path).lstrip("/")
        return served_bytes(file) if file.is_file() else None

    pages = {}
    for url in (server.url("/" + quote(page)) for page in sample_of(site)):
        server.requests.clear()
        with safefetch.Fetcher(policy_for(server, isolate=False)) as fetcher, suppress(safefetch.FetchError):
            fetcher.fetch(url)
            asked = {server.url(request.path) for request in server.requests} - {url}
            pages[url] = body(url), {sheet: css for sheet in asked if (css := body(sheet)) is not None}
    return pages


def first_visits(server, other, urls, *, linked_styles):
    """The requests and the milliseconds for each URL in turn."""
    visits = []
    with safefetch.Fetcher(policy_for(server, other, linked_styles=linked_styles)) as fetcher:
        fetcher.fetch(other.url())
        for url in urls:
            server.requests.clear()
            began = time.perf_counter()
            fetcher.fetch(url)
            elapsed = (time.perf_counter() - began) * 1e3
            visits.append((sum(request.path != "/robots.txt" for request in server.requests), elapsed))
    return visits


def network_cost(site, other, paths, latency, rounds):
    styled, plain = [], []
    for _ in range(rounds):
        # Workers outlive a Fetcher and keep compiled sheets by their text, so each round's text is new.
        with serve(site, latency, f"/* {uuid.uuid4()} */".encode()) as server:
            urls = [server.url(path) for path in paths]
            styled.append(first_visits(server, other, urls, linked_styles=True))
            plain.append(first_visits(server, other, urls, linked_styles=False))
    row = {}
    for at in range(len(paths)):
        with_sheets, without = (statistics.median(each[at][1] for each in runs) for runs in (styled, plain))
        row[f"requests {at + 1}"] = max(visits[at][0] for visits in styled)
        row[f"plain ms {at + 1}"], row[f"added ms {at + 1}"] = without, with_sheets - without
    return row


def cpu_cost(pages, rounds):
    """`unstyled` is the same ratio when we are handed no sheets."""
    readers = (
        lambda url, body, sheets: safefetch.extract(body, url=url, stylesheets=sheets),
        lambda url, body, _: safefetch.extract(body, url=url),
        lambda _, body, __: trafilatura.extract(body, output_format="markdown", include_links=True),
    )

    def milliseconds(read):
        began = time.process_time()
        for url, (body, sheets) in pages.items():
            read(url, body, sheets)
        return (time.process_time() - began) * 1e3 / len(pages)

    _, *warm = ([milliseconds(read) for read in readers] for _ in range(rounds + 1))
    ours, unstyled, peer = map(statistics.median, zip(*warm, strict=True))
    return {"CPU ms": ours, "peer ms": peer, "ratio": peer / ours, "unstyled": peer / unstyled}


def print_row(name, row):
    places = {"ratio": 2, "unstyled": 2, "CPU ms": 1, "peer ms": 1}
    cells = (f"{row[key]:10.{places.get(key, 0)}f}" if key in row else " " * 10 for key in COLUMNS)
    print(f"{name:22}", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sites", type=Path)
    parser.add_argument("--latency", type=float, default=20, metavar="MS")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", metavar="SITE")
    args = parser.parse_args()
    print(f"{f'{args.latency:g} ms an answer':22}", *(f"{column:>10}" for column in COLUMNS))
    rows = []
    with LocalSite() as other:
        other.add("/", WARM_UP)
        for site in sites_in(args.sites):
            if args.only and site.name not in args.only:
                continue
            with serve(site) as server:
                pages = readable_pages(site, server)
            paths = [urlsplit(url).path for url in pages][:2]
            row = network_cost(site, other, paths, args.latency / 1e3, args.rounds)
            _, first_sheets = next(iter(pages.values()))
            row["sheets KB"] = sum(map(len, first_sheets.values())) / 1e3
            rows.append(row | cpu_cost(pages, args.rounds))
            print_row(site.name, rows[-1])
    columns = {key: [row[key] for row in rows if key in row] for key in COLUMNS}
    print_row("median site", {key: statistics.median(values) for key, values in columns.items() if values})
    print(f"ratio of the sites' total times: {sum(columns['peer ms']) / sum(columns['CPU ms']):.2f}")


if __name__ == "__main__":
    main()
