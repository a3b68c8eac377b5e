"""Run the HTTP service: POST /v1/fetch, MCP at /mcp, /healthz, /metrics and /openapi.json."""

import argparse
import os
import sys
from pathlib import Path

from safefetch.cli.options import add_policy_options, load_policy
from safefetch.errors import FetchError, require
from safefetch.fetching.warm_up import FOR_A_SERVER, warm_up
from safefetch.service.log import log_to_stderr
from safefetch.service.settings import Settings
from safefetch.service.tokens import Tokens

# Each flag sets a field of Settings: (field, least value, help).
_LIMITS = {
    "--rate-limit": ("requests_per_minute", 1, "requests a minute for each caller"),
    "--max-request-bytes": ("max_request_bytes", 1, "for each request body"),
    "--max-concurrent": ("max_concurrent", 1, "requests served at once"),
    "--max-queued": ("max_queued", 0, "requests that may wait; more get 503"),
    "--max-connections": ("max_connections", 1, "open at once; fewer if descriptors are short"),
    "--max-unread-bytes": ("max_unread_bytes", 1, "of replies that each caller has yet to read"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="an IP address; all but loopback need tokens (default 127.0.0.1)")
    add("--port", metavar="N", type=int, default=8000, help="0 picks a free one (default 8000)")
    add("--store", metavar="URL", help="redis://… to share with other replicas (or set SAFEFETCH_STORE)")
    add("--token-file", metavar="FILE", type=Path, help="NAME:TOKEN on each line (or set SAFEFETCH_TOKENS)")
    add("--allowed-host", metavar="NAME", action="append", default=[], help="accept this Host; repeatable")
    add("--allowed-origin", metavar="URL", action="append", default=[], help="accept this Origin; repeatable")
    add("--private", action="store_true", help="at /mcp, ask the user before each fetch")
    for flag, (field, _, summary) in _LIMITS.items():
        default = getattr(Settings, field)
        add(flag, dest=field, metavar="N", type=int, default=default, help=f"{summary} (default {default})")
    add_policy_options(parser)


def run(args: argparse.Namespace) -> int:
    policy, settings = load_policy(args), _settings(args)
    require("serve", "starlette", "uvicorn", "prometheus_client", "mcp")
    warm_up(lambda: policy, "safefetch.service.app", "safefetch.service.server", *FOR_A_SERVER)
    from safefetch.service.app import create_app
    from safefetch.service.server import listen, serve

    log_to_stderr()
    store_url = args.store or os.environ.get("SAFEFETCH_STORE") or None
    app = create_app(policy, settings, store_url=store_url, audit_log=args.audit_log)
    with listen(args.host, args.port, settings.tokens) as listener:
        host, port = listener.getsockname()[:2]
        print(
            f"safefetch: listening on http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr
        )
        serve(app, listener, policy.limits.timeout, settings.max_connections)
    return 0


def _settings(args: argparse.Namespace) -> Settings:
    if not 0 <= args.port <= 65_535:
        raise FetchError("invalid_arguments", "--port must be from 0 to 65535.")
    for flag, (field, least, _) in _LIMITS.items():
        if getattr(args, field) < least:
            raise FetchError("invalid_arguments", f"{flag} must be at least {least}.")
    return Settings(
        tokens=_tokens(args.token_file),
        allowed_hosts=args.allowed_host,
        allowed_origins=args.allowed_origin,
        private=args.private,
        **{field: getattr(args, field) for field, _, _ in _LIMITS.values()},
    )


def _tokens(file: Path | None) -> Tokens:
    try:
        text = file.read_text(encoding="utf-8-sig") if file else os.environ.get("SAFEFETCH_TOKENS")
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "It is not UTF-8"
        raise FetchError("invalid_arguments", f"The token file cannot be read: {reason}.") from None
    tokens = Tokens(text or "")
    # A secret that failed to mount must not quietly turn authentication off.
    if text is not None and not tokens:
        source = "The token file" if file else "SAFEFETCH_TOKENS"
        raise FetchError(
            "invalid_arguments", f"{source} holds no token.", "Add one, or leave the setting out."
        )
    return tokens
