"""Flags that several commands share."""

import argparse
import os
from typing import TYPE_CHECKING, Any, get_args

from safefetch.errors import FetchError
from safefetch.text.document import Mode

if TYPE_CHECKING:
    from safefetch.policy.models import Policy

# Each flag's value goes to a policy setting: (table, key).
_SETTINGS = {
    "allow_domain": ("network", "allow_domains"),
    "deny_domain": ("network", "deny_domains"),
    "allow_port": ("network", "ports"),
    "ca_file": ("network", "ca_file"),
    "user_agent": ("network", "user_agent"),
    "proxy_url": ("network", "proxy"),
    "timeout": ("limits", "timeout"),
    "max_bytes": ("limits", "max_bytes"),
    "max_redirects": ("limits", "max_redirects"),
    "retries": ("limits", "retries"),
    "ignore_robots_txt": ("politeness", "robots"),
    "cache_dir": ("cache", "directory"),
    "render": ("rendering", "when"),
}


def add_policy_options(parser: argparse.ArgumentParser, *, audit: bool = True) -> None:
    add = parser.add_argument_group("policy (flags are laid over --policy)").add_argument
    add("--policy", metavar="NAME|FILE", help="default, strict, research, or a TOML file")
    add("--allow-domain", metavar="DOMAIN", action="append", help="allow only this domain; repeatable")
    add("--deny-domain", metavar="DOMAIN", action="append", help="refuse this domain; repeatable")
    add("--allow-port", metavar="N", action="append", type=int, help="allow this port too; repeatable")
    add("--ca-file", metavar="FILE", help="trust these certificate authorities too")
    add("--user-agent", metavar="TEXT", help="how to introduce ourselves")
    add("--proxy-url", metavar="URL", help="a CONNECT proxy (HTTPS_PROXY is ignored)")
    add("--timeout", metavar="SECONDS", type=float, help="for each whole fetch (default 20)")
    add("--max-bytes", metavar="N", type=int, help="for each response (default 10000000)")
    add("--max-redirects", metavar="N", type=int, help="for each fetch (default 5)")
    add("--retries", metavar="N", type=int, help="after a transient failure (default 2)")
    add("--ignore-robots-txt", action="store_const", const="ignore", help="do not read robots.txt")
    add("--cache-dir", metavar="FOLDER", help="keep the HTTP cache on disk")
    add(
        "--render",
        type=str.lower,
        choices=("never", "needed", "always"),
        help="run a page's scripts in Chromium; needed: only if it is empty without them (default never)",
    )
    if audit:
        add("--audit-log", metavar="FILE", help="append hash-chained records of every decision")


def load_policy(args: argparse.Namespace) -> "Policy":
    from safefetch.policy.models import Policy

    policy = Policy.load(args.policy)
    tables: dict[str, dict[str, Any]] = {}
    for flag, (table, key) in _SETTINGS.items():
        if (value := getattr(args, flag)) is not None:
            tables.setdefault(table, {})[key] = [*policy.network.ports, *value] if key == "ports" else value
    return policy.replace(**tables) if tables else policy


def surely_isolates(policy: str | None) -> bool:
    """True if the policy is sure to allow worker processes, and False if it forbids them or we cannot tell.

    This avoids the slow import of `Policy`, so that a worker can start while that import runs.
    """
    from safefetch.policy.loading import PRESETS, read_layers

    if policy is None or policy in PRESETS:
        return True
    if not os.path.isfile(policy):  # It may be a pipe, which can be read only once.
        return False
    tables = (settings.get("extraction", {}) for _, settings in read_layers(policy))
    return all(isinstance(table, dict) and table.get("isolate", True) is True for table in tables)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to print").add_argument
    add(
        "--format",
        type=str.lower,
        choices=("evidence", "markdown", "text", "json"),
        default="evidence",
        help="evidence (the default) is labelled as untrusted, for a model",
    )
    add(
        "--mode",
        type=str.lower,
        choices=get_args(Mode),
        default="main",
        help="main: the main content (the default); lean: a tighter cut of it, for corpora; "
        "full: all that a reader sees; html: that as HTML; raw: the body as it is",
    )
    add("--query", metavar="WORDS", help="only the passages that match best, from all that a reader sees")
    add("--selector", metavar="CSS", help="only the elements that match")
    add(
        "--no-links", dest="links", action="store_false", help="leave out link targets; indexes stay the same"
    )
    add("--list-links", action="store_true", help="with --format json: add all the links that a reader sees")
    add("--start-index", metavar="N", type=int, default=0, help="start at this character")
    add("--max-length", metavar="N", type=int, help="at most this many characters")


def check_reading_options(args: argparse.Namespace) -> None:
    if args.list_links and args.format != "json":
        raise FetchError("invalid_arguments", "--list-links adds a field to JSON.", "Add --format json.")
