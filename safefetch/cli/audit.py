"""Check the hash chain of an audit log."""

import argparse
import re
import sys

from safefetch.audit.chain import verify
from safefetch.errors import FetchError


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    command = actions.add_parser("verify", help="name the first break in the chain, and print its head")
    command.add_argument("file", metavar="FILE")
    command.add_argument(
        "--head",
        type=_head,
        metavar="HASH",
        help="a head printed earlier and kept elsewhere; reveals a cut tail or a rewritten file",
    )


def _head(text: str) -> str:
    head = text.strip().lower()
    if not re.fullmatch("[0-9a-f]{64}", head):
        raise argparse.ArgumentTypeError("a head is 64 hexadecimal digits")
    return head


def run(args: argparse.Namespace) -> int:
    try:
        report = verify(args.file, args.head)
    except OSError as error:
        raise FetchError("invalid_arguments", f"Cannot read {args.file!r}: {error.strerror}.") from error
    if report.torn_writes:
        print(f"note: {report.torn_writes} interrupted write(s) left a torn line", file=sys.stderr)
    head_missing = args.head is not None and report.known_head_at is None
    if report.problem:
        print(f"broken at line {report.broken_line}: {report.problem}")
    elif head_missing:
        print("broken: no record has the given head, so the tail was cut or the file was rewritten")
    elif args.head:
        print(f"ok: the given head is record {report.known_head_at}")
    else:
        print("ok")
    print(f"records: {report.records}\nhead: {report.head}")
    return 1 if report.problem or head_missing else 0
