"""Say whether the policy allows a URL. Nothing is looked up, so a fetch may still refuse its address."""

import argparse

from safefetch.cli.options import add_policy_options, load_policy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    add_policy_options(parser, audit=False)


def run(args: argparse.Namespace) -> int:
    from safefetch.policy.urls import check_url, shown_url

    policy = load_policy(args)
    print(f"allowed: {shown_url(check_url(args.url, policy).url, policy)}")
    return 0
