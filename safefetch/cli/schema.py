"""Print the fetch tool's schema, as a provider's API takes it."""

import argparse
import json

from safefetch.agent.schemas import PROVIDERS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("provider", type=str.lower, choices=PROVIDERS)


def run(args: argparse.Namespace) -> int:
    from safefetch.agent.conversation import Conversation

    print(json.dumps(Conversation(private=False).schemas(args.provider), indent=2))
    return 0
