"""Read a whole site through the guard: every page under a URL, as JSON Lines or as a folder of Markdown."""

import argparse
import logging
import sys
from contextlib import ExitStack, closing

from safefetch.cli.crawl_progress import progress, summary
from safefetch.cli.options import add_policy_options, check_reading_options, load_policy, surely_isolates
from safefetch.cli.output import print_error, print_evidence
from safefetch.errors import EXIT_CODES, FetchError
from safefetch.fetching.crawl import settings
from safefetch.fetching.crawl.tally import Tally
from safefetch.fetching.warm_up import warm_up

_LIMITS = (
    ("--max-pages", int, settings.MAX_PAGES, "pages to read"),
    ("--max-depth", int, settings.MAX_DEPTH, "links from the start"),
    ("--max-total-bytes", int, settings.MAX_TOTAL_BYTES, "bytes to download"),
    ("--max-seconds", float, settings.MAX_SECONDS, "seconds for the whole crawl"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="a page, a sitemap or llms.txt; the crawl stays under its folder")
    add(
        "-o",
        "--out",
        metavar="DIR",
        help="write a Markdown file for each page; run again to resume or update",
    )
    add(
        "--format",
        type=str.lower,
        choices=("json", "markdown"),
        help="json: a line on stdout for each page (the default without --out); markdown: only the files",
    )
    add("--list-links", action="store_true", help="in JSON: add all the links that a reader sees")
    add(
        "--mode",
        type=str.lower,
        choices=("main", "lean", "full"),
        default="main",
        help="main: the main content (the default); lean: a tighter cut of it; full: all that a reader sees",
    )
    for flag, meaning in (
        ("--include", "read these URLs in place of the start's folder, as in '/api/*'"),
        ("--exclude", "leave out these URLs, as in '*.pdf'"),
    ):
        add(flag, metavar="PATTERN", action="append", default=[], help=f"{meaning}; repeatable")
    for flag, kind, default, meaning in _LIMITS:
        add(flag, metavar="N", type=kind, default=default, help=f"the most {meaning} (default {default:.0f})")
    add("--store", metavar="URL", help="share pacing through redis://")
    add_policy_options(parser)


def run(args: argparse.Namespace) -> int:
    """The exit code is 0 if pages were read, and if trying again would not bring more."""
    if args.out == "" or (args.format == "markdown" and args.out is None):
        raise FetchError("invalid_arguments", "Markdown files need a folder.", "Add --out DIR.")
    args.format = args.format or ("markdown" if args.out else "json")
    check_reading_options(args)
    limits = args.max_pages, args.max_depth, args.max_total_bytes, args.max_seconds
    asked = settings.CrawlSettings(
        args.url, *limits, args.include, args.exclude, args.mode, same_page_links=False
    )
    logging.basicConfig(format="safefetch: %(message)s")
    policy = warm_up(
        lambda: load_policy(args), "safefetch.fetching.crawl.crawler", isolates=surely_isolates(args.policy)
    )
    from safefetch.fetching import bridge
    from safefetch.fetching.crawl.corpus import Corpus
    from safefetch.fetching.crawl.crawler import crawl_results
    from safefetch.fetching.crawl.scope import Pattern
    from safefetch.fetching.sync import Fetcher

    for text in (*args.include, *args.exclude):
        Pattern(text)  # A bad one is refused before the folder is made.
    tally, first_error, first_transient = Tally(), None, None
    with ExitStack() as stack:
        fetcher = stack.enter_context(
            Fetcher(policy, store=args.store, audit_log=args.audit_log)
        ).asynchronous
        corpus = stack.enter_context(closing(Corpus(args.out))) if args.out else None
        stack.callback(lambda: print(summary(tally, corpus.changes if corpus else None), file=sys.stderr))
        printing = stack.enter_context(progress(tally))
        results = crawl_results(fetcher._client, policy, fetcher.audit_log, asked, tally, corpus)
        for result in stack.enter_context(closing(bridge.iterate(results))):
            if isinstance(result, FetchError):
                first_error = first_error or result
                first_transient = first_transient or (result if result.retryable else None)
                with printing():
                    print_error(result, args.format)
            elif args.format == "json":
                with printing():
                    print_evidence(result, "json", list_links=args.list_links)
    error = tally.cut_short_by or (first_transient if tally.read else first_error)
    return EXIT_CODES[error.kind] if error else 0 if tally.read else EXIT_CODES["failed"]
