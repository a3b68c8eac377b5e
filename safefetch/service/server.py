"""Opening the service's socket, and running uvicorn on it until a signal asks it to stop."""

import ipaddress
import math
import os
import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from safefetch.errors import FetchError
from safefetch.service.admission import BODY_SECONDS
from safefetch.service.tokens import Tokens


def bind_address(host: str, tokens: Tokens) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """The address to listen on. It must be a literal: a name could resolve to anything."""
    host = host.strip().strip("[]").lower()
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise FetchError(
            "invalid_arguments", "--host must be an IP address or localhost.", "Names go in --allowed-host."
        ) from None
    if not address.is_loopback and not tokens:
        raise FetchError(
            "invalid_arguments",
            f"Refusing to listen on {address} without bearer tokens: anyone could fetch through it.",
            "Set SAFEFETCH_TOKENS or pass --token-file.",
        )
    return address


def listen(host: str, port: int, tokens: Tokens) -> socket.socket:
    address = bind_address(host, tokens)
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        raise FetchError(
            "invalid_arguments",
            f"Cannot listen on {address} port {port}: {os.strerror(error.errno or 0)}.",
            "Choose another --host or --port.",
        ) from None
    # asyncio sets this only on sockets that it made. Without it, each response waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: ASGIApp, listener: socket.socket, fetch_timeout: float) -> None:
    """Serve until SIGTERM or Ctrl-C, then stop accepting and finish every request already taken."""
    longest_request = BODY_SECONDS + 2 * fetch_timeout  # its body, its wait in the queue, its fetch
    config = uvicorn.Config(
        app,
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=math.ceil(longest_request),
    )
    server = uvicorn.Server(config)
    # uvicorn raises the signal again after draining. With this handler, a clean stop exits with 0.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run(sockets=[listener])
