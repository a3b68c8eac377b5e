"""The command line. A subcommand is a module here with `configure(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module

import safefetch
from safefetch.cli.output import print_error
from safefetch.errors import EXIT_CODES, FetchError

_COMMANDS = {
    "crawl": "read a whole site, as JSON Lines or a folder of Markdown",
    "extract": "read a saved page or document, with no network",
    "check": "say whether the policy allows a URL, with no network",
    "policy": "show the settings in force",
    "audit": "verify an audit log",
    "schema": "print the fetch tool's schema for a model provider",
    "mcp": "run the MCP server over stdio",
    "serve": "run the HTTP service",
    "demo": "watch the guard and the gate at work, offline",
}
_OVERVIEW = "\n".join(
    (
        "other commands (each has --help):",
        *(f"  safefetch {name:<9}{summary}" for name, summary in _COMMANDS.items()),
        "",
        "exit codes:",
        "  0 ok, " + ", ".join(f"{code} {kind}" for kind, code in EXIT_CODES.items()),
    )
)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    args = argparse.Namespace()
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv), args)
        sys.stdout.flush()
    except FetchError as error:
        print_error(error, getattr(args, "format", None))
        return EXIT_CODES[error.kind]
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes stdout again at exit, which would fail the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            # A reader such as `head` closed the pipe early, which is not a failure.
            return 0
        print(f"safefetch: {error}", file=sys.stderr)
        return 1
    return status


def _run(words: list[str], args: argparse.Namespace) -> int:
    name = words[0].lower() if words else ""
    if name in _COMMANDS:
        command = import_module(f"safefetch.cli.{name}")
        parser = argparse.ArgumentParser(prog=f"safefetch {name}", description=command.__doc__)
        command.configure(parser)
        parser.parse_args(words[1:], args)
    else:
        command = import_module("safefetch.cli.fetch")
        parser = argparse.ArgumentParser(
            prog="safefetch",
            usage="safefetch URL... [-i FILE] [options]",
            description=command.__doc__,
            epilog=_OVERVIEW,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"safefetch {safefetch.__version__}")
        command.configure(parser)
        if name.isalpha() and (close := get_close_matches(name, _COMMANDS, n=1)):
            parser.error(f"no such command or URL. Did you mean `safefetch {close[0]}`?")
        parser.parse_intermixed_args(words, args)
        # Refuse a misplaced command. Otherwise `check` would be taken for a bad URL, and the URL that the
        # user only meant to check would be fetched.
        for word in map(str.lower, args.urls):
            if word in _COMMANDS:
                parser.error(f"the command comes first: `safefetch {word} ...`")
            if word in ("fetch", "get", "help"):
                parser.error("no such command. Write `safefetch URL`, or see --help")
        if not (args.urls or args.input):
            parser.error("give a URL, or -i FILE. See --help, or try `safefetch demo`")
    status: int = command.run(args)
    return status
