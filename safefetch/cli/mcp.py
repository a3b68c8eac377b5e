"""Run the MCP server over stdio. It takes mcp-server-fetch's flags."""

import argparse
import sys
import threading
from typing import TYPE_CHECKING, Any

from safefetch.cli.options import add_policy_options, load_policy
from safefetch.fetching.warm_up import FOR_A_SERVER, loading, warm_up

if TYPE_CHECKING:
    from mcp.server import CallNext, HandlerResult, ServerRequestContext

    from safefetch.policy.models import Policy

_WARM_UP_DELAY = 0.05  # Seconds to wait, so that the reply to `tools/list` is sent first.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--private", action="store_true", help="the chats hold private data: ask the user before each fetch"
    )
    parser.add_argument(
        "--allow-private-ips",
        action="store_true",
        help="admit loopback and private addresses; still HTTPS only, never link-local or metadata",
    )
    add_policy_options(parser)


def run(args: argparse.Namespace) -> int:
    policy = load_policy(args)
    if args.allow_private_ips:
        policy = policy.replace(network={"allow_private_addresses": True})
        print(
            "safefetch: warning: --allow-private-ips lets any page steer the model to HTTPS services on this "
            "machine and its network. Link-local and metadata addresses stay refused. To admit one host, "
            "use [[network.private_hosts]] in a policy.",
            file=sys.stderr,
        )

    with loading():
        import asyncio

        from safefetch.integrations.mcp import create_server, serve_stdio, shared_conversation

    chat = shared_conversation(policy, private=args.private, audit_log=args.audit_log)
    server = create_server(chat)
    server.middleware.append(_WarmUpAfterListing(policy))

    async def serve() -> None:
        async with chat:
            await serve_stdio(server)

    asyncio.run(serve())
    return 0


class _WarmUpAfterListing:
    """Loads the fetcher after the first `tools/list`, so that neither start-up nor the first call waits."""

    def __init__(self, policy: "Policy") -> None:
        self._policy = policy
        self._timer: threading.Timer | None = None

    async def __call__(self, ctx: "ServerRequestContext[Any, Any]", call_next: "CallNext") -> "HandlerResult":
        result = await call_next(ctx)
        if ctx.method == "tools/list" and self._timer is None:
            self._timer = threading.Timer(_WARM_UP_DELAY, warm_up, [lambda: self._policy, *FOR_A_SERVER])
            self._timer.start()
        return result
