"""Run the MCP server over stdio. It takes mcp-server-fetch's flags."""

import argparse
import math
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from safefetch.cli.options import add_policy_options, load_policy
from safefetch.errors import EXIT_CODES, FetchError
from safefetch.fetching.warm_up import FOR_A_SERVER, loading, warm_up

if TYPE_CHECKING:
    from mcp.server import CallNext, HandlerResult, ServerRequestContext

    from safefetch.policy.models import Policy

_WARM_UP_DELAY = 0.05  # Seconds to wait, so that the reply to `tools/list` is sent first.
_TOOL_TIMEOUT = 300.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--private", action="store_true", help="the chats hold private data: ask the user before each fetch"
    )
    parser.add_argument(
        "--allow-private-ips",
        action="store_true",
        help="admit loopback and private addresses; still HTTPS only, never link-local or metadata",
    )
    add = parser.add_argument_group("gateway").add_argument
    add("--servers", metavar="FILE", help="also serve the tools of the MCP servers in this host's file")
    add("--draft-policy", action="store_true", help="print declarations of their tools for review, and exit")
    add("--no-plans", action="store_true", help="do not offer the plan tool")
    add("--tool-timeout", metavar="SECONDS", type=_seconds, help="for each call of their tools (default 300)")
    add_policy_options(parser)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("give a positive number of seconds")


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

    if args.servers is not None:
        return _run_gateway(args, policy)
    if args.draft_policy or args.no_plans or args.tool_timeout:
        message = "--draft-policy, --no-plans and --tool-timeout are for the gateway."
        raise FetchError("invalid_arguments", message, "Add --servers FILE.")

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


def _run_gateway(args: argparse.Namespace, policy: "Policy") -> int:
    with loading():
        import asyncio

        from safefetch.integrations.mcp import serve_stdio, shared_conversation
        from safefetch.integrations.mcp.gateway.catalogue import Catalogue
        from safefetch.integrations.mcp.gateway.draft import draft_policy
        from safefetch.integrations.mcp.gateway.handlers import create_gateway
        from safefetch.integrations.mcp.gateway.host_file import read_host_file
        from safefetch.integrations.mcp.gateway.process import refuse_nesting, running

    refuse_nesting()
    host_file = read_host_file(args.servers)
    chat = shared_conversation(
        policy, private=args.private, audit_log=args.audit_log, plans=not args.no_plans
    )
    catalogue = Catalogue(chat, host_file, args.tool_timeout or _TOOL_TIMEOUT)

    async def draft() -> int:
        async with running(catalogue):
            await catalogue.wait_for_all()
        print(draft_policy(catalogue, args.policy), end="")
        return 0 if all(upstream.pins for upstream in catalogue.upstreams) else EXIT_CODES["unavailable"]

    async def serve() -> int:
        server = create_gateway(catalogue)
        server.middleware.append(_WarmUpAfterListing(policy))
        async with chat, running(catalogue):
            await serve_stdio(server)
        return 0

    return asyncio.run(draft() if args.draft_policy else serve())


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
