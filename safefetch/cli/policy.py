"""Show a policy with `extends` and the defaults filled in, as TOML that loads again."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    show = parser.add_subparsers(required=True, dest="action").add_parser("show", help=__doc__)
    show.add_argument("policy", nargs="?", metavar="NAME|FILE", help="default, strict, research, or a file")


def run(args: argparse.Namespace) -> int:
    from safefetch.policy.models import Policy
    from safefetch.policy.secrets import mask_url
    from safefetch.policy.writing import to_toml

    settings = Policy.load(args.policy).model_dump(mode="json")
    if proxy := settings["network"]["proxy"]:
        settings["network"]["proxy"] = mask_url(proxy)
    print(to_toml(settings), end="")
    return 0
