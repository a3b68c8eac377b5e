"""Read a saved page or document as a fetch would, with no network."""

import argparse
import hashlib
from dataclasses import replace
from datetime import UTC, datetime

from safefetch.cli.inputs import open_input
from safefetch.cli.options import add_reading_options, check_reading_options
from safefetch.cli.output import print_evidence


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="- is standard input. The stylesheets saved with a page are read too.")
    add("--content-type", metavar="TYPE", help="by default judged from the file's name, else text/html")
    add("--url", metavar="URL", type=utf8, help="where it came from, to make its links absolute")
    add("--policy", metavar="NAME|FILE", help="default, strict, research, or a TOML file")
    add_reading_options(parser)


def utf8(argument: str) -> str:
    """Raise ValueError if the argument is not UTF-8. argparse puts this function's name in its message."""
    return argument.encode().decode()


def run(args: argparse.Namespace) -> int:
    import asyncio

    from safefetch.cli.saved_sheets import SavedSheets
    from safefetch.evidence.excerpts import ExcerptRequest
    from safefetch.evidence.model import Provenance
    from safefetch.extraction.formats.table import type_from_name
    from safefetch.fetching.arguments import extraction_input
    from safefetch.fetching.saved_page import read_saved
    from safefetch.policy.models import Policy

    check_reading_options(args)
    policy = Policy.load(args.policy)
    with open_input(args.file) as file:
        body = file.read(policy.limits.max_bytes + 1)
    unnamed = "" if args.file.lower().endswith(".gz") else "text/html"
    content_type = args.content_type or type_from_name(args.file) or unnamed
    body, options = extraction_input(policy, body, content_type, args.url, args.mode, args.selector)
    options = replace(options, same_page_links=False)
    wanted = ExcerptRequest(args.query, args.start_index, args.max_length, links=args.links)
    provenance = Provenance(
        url=args.url or "",
        final_url=args.url or "",
        site="",
        http_status=None,
        content_type=content_type,
        fetched_at=datetime.now(UTC),
        bytes=len(body),
        sha256=hashlib.sha256(body).hexdigest(),
    )
    sheets = SavedSheets(args.file, options.url, policy.limits.max_bytes)
    find = sheets.find if args.file != "-" else lambda url: None
    evidence = asyncio.run(read_saved(body, options, provenance, wanted, policy, find))
    print_evidence(evidence, args.format, list_links=args.list_links)
    return 0
