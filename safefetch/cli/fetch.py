"""Fetch HTTPS pages through the guard, and print what a reader would see as untrusted evidence."""

import argparse
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import TYPE_CHECKING

from safefetch.cli.inputs import listed_urls
from safefetch.cli.options import (
    add_policy_options,
    add_reading_options,
    check_reading_options,
    load_policy,
    surely_isolates,
)
from safefetch.cli.output import print_error, print_evidence
from safefetch.errors import EXIT_CODES, FetchError
from safefetch.fetching.warm_up import warm_up

if TYPE_CHECKING:
    from safefetch.evidence.model import Evidence


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("urls", nargs="*", metavar="URL", help="https:// is assumed")
    add("-i", "--input", metavar="FILE", help="more URLs, one a line; - is standard input")
    add("--concurrency", metavar="N", type=int, default=16, help="fetches at once (default 16)")
    add("--no-cache", action="store_true", help="ask the server even if a fresh copy is stored")
    add("--store", metavar="URL", help="share the cache and pacing through redis://")
    add_reading_options(parser)
    add_policy_options(parser)


def run(args: argparse.Namespace) -> int:
    """The exit code is that of the first URL that failed."""
    logging.basicConfig(format="safefetch: %(message)s")  # warnings, such as a store that is down
    check_reading_options(args)
    policy = warm_up(lambda: load_policy(args), isolates=surely_isolates(args.policy))
    from safefetch.fetching.sync import Fetcher

    # A bad line further down a file must stop us before any work, not half way through it.
    listed = sum(1 for _ in listed_urls(args.input)) if args.input and os.path.isfile(args.input) else None
    urls = chain(args.urls, listed_urls(args.input) if args.input else ())
    is_batch = args.input is not None or len(args.urls) > 1
    total = None if args.input and listed is None else len(args.urls) + (listed or 0)
    names = ("mode", "query", "selector", "start_index", "max_length", "links")
    reading = {name: getattr(args, name) for name in names} | {"same_page_links": False}
    outcomes: Counter[str] = Counter()
    try:
        with (
            Fetcher(policy, store=args.store, audit_log=args.audit_log) as fetcher,
            closing(
                fetcher.fetch_many(urls, concurrency=args.concurrency, cache=not args.no_cache, **reading)
            ) as results,
            _printer(args, total, is_batch=is_batch) as show,
        ):
            for result in results:
                outcomes[result.kind if isinstance(result, FetchError) else "ok"] += 1
                show(result)
    finally:
        if is_batch and (outcomes or total == 0):
            counts = "".join(f", {count} {outcome}" for outcome, count in outcomes.most_common())
            print(f"safefetch: {outcomes.total()} URLs{counts}", file=sys.stderr)
    failures = (code for outcome in outcomes for kind, code in EXIT_CODES.items() if kind == outcome)
    return next(failures, 0)


@contextmanager
def _printer(
    args: argparse.Namespace, total: int | None, *, is_batch: bool
) -> Iterator[Callable[["Evidence | FetchError"], None]]:
    def show(result: "Evidence | FetchError") -> None:
        if isinstance(result, FetchError):
            print_error(result, args.format)
        else:
            print_evidence(result, args.format, list_links=args.list_links, is_one_of_many=is_batch)

    if not (is_batch and sys.stderr.isatty()):
        yield show
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="url", leave=False) as bar:

        def show_above_bar(result: "Evidence | FetchError") -> None:
            bar.update()
            with tqdm.external_write_mode():
                show(result)

        yield show_above_bar
