"""Tunnelling through the proxy that the policy names, with CONNECT (RFC 9110, 9.3.6).

The operator chose the proxy, but its answer is still limited in size, and only its status is used.
"""

import base64
import os
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote

import ada_url
import httpcore

from safefetch.errors import FetchError
from safefetch.policy.credentials import read_secret
from safefetch.policy.models import Network

_MAX_ANSWER_BYTES = 16_384


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    uses_tls: bool
    login: str | None = field(repr=False)

    @classmethod
    def from_settings(cls, network: Network) -> Self | None:
        if network.proxy is None:
            return None
        url = ada_url.URL(network.proxy)
        login = unquote(f"{url.username}:{url.password}") if url.username else None
        if network.proxy_auth_env:
            login = read_secret(network.proxy_auth_env)
        uses_tls = url.protocol == "https:"
        return cls(url.hostname.strip("[]"), int(url.port or (443 if uses_tls else 80)), uses_tls, login)

    async def tunnel(self, stream: httpcore.AsyncNetworkStream, host: str, port: int) -> None:
        """After this, `stream` leads to `host`."""
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        request = f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n"
        if self.login:
            request += f"Proxy-Authorization: Basic {base64.b64encode(self.login.encode()).decode()}\r\n"
        await stream.write(f"{request}\r\n".encode())

        answer = b""
        while not re.search(rb"\n\r?\n", answer):
            data = await stream.read(_MAX_ANSWER_BYTES)
            answer += data
            if not data or len(answer) > _MAX_ANSWER_BYTES:
                raise ConnectionError
        status_line = re.match(rb"HTTP/1\.[01] (\d{3})", answer)
        if status_line is None:
            raise ConnectionError
        if (status := int(status_line[1])) // 100 != 2:
            raise _refusal(status)


def connection_hint(network: Network) -> str:
    """What to check when no connection could be made."""
    if network.proxy:
        return "Check that the proxy in `network.proxy` is up and can reach the host."
    if any(os.environ.get(name) for name in ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")):
        return (
            "The environment names a proxy, but safefetch ignores HTTPS_PROXY and its like. "
            "To use one, set `network.proxy` in the policy or pass --proxy-url."
        )
    return ""


def _refusal(status: int) -> FetchError:
    if status in (401, 407):
        hint = "Put user:password in the variable that `network.proxy_auth_env` names."
    else:
        hint = (
            "Check that it allows this host and port. If it takes only names, see `network.proxy_resolves`."
        )
    message = f"The proxy refused the tunnel with status {status}."
    return FetchError("connection_failed", message, hint, retryable=status >= 500)
