"""From a target to a verified TLS stream: resolve once, check every answer, connect to those answers.

In DNS rebinding, a name resolves to a public address when it is checked and to a private one when it is
dialled. That needs a second look-up, and there is none: the addresses that were checked are dialled.
"""

import hashlib
import ssl
from dataclasses import dataclass
from ipaddress import ip_address

import httpcore

from safefetch.audit.events import emit
from safefetch.errors import FetchError
from safefetch.policy.addresses import NEVER_ADMITTED, Address, scope_of
from safefetch.policy.models import Policy
from safefetch.policy.urls import Target, check_address, check_proxied_name
from safefetch.transport.connect import connect, first_to_open
from safefetch.transport.proxy import Proxy, connection_hint
from safefetch.transport.resolve import Resolver
from safefetch.transport.streams import TcpStream, TlsStream
from safefetch.transport.tls import hung_up_in_handshake, tls_context, tls_error

_HTTP_ONLY = "The URL is http:// and was tried as https://, which the site may not offer. Try another source."


@dataclass(frozen=True)
class Channel:
    tcp: TcpStream
    tls: TlsStream
    address: str | None
    """The server's IP address, or None if a proxy resolved the name."""
    certificate_sha256: str


class Dialer:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._resolver = Resolver()

    async def open(self, target: Target) -> Channel:
        network = self._policy.network
        try:
            if proxy := Proxy.from_settings(network):
                channel = await self._through_proxy(proxy, target)
            else:
                addresses = await self._checked_addresses(target)
                tcp, address = await first_to_open(addresses, lambda address: connect(address, target.port))
                channel = await self._secure(tcp, tcp, target, address)
        except ssl.SSLError as error:
            refusal = tls_error(error, target.host)
            refusal.hint += f" {_HTTP_ONLY}" if target.upgraded else ""
            raise refusal from None
        except OSError:
            hint = _HTTP_ONLY if target.upgraded else "The host may be down or unreachable. Try again later."
            hint = connection_hint(network) or hint
            raise FetchError("connection_failed", "No connection could be made.", hint) from None
        except FetchError as error:
            if error.code == "dns_failure" and network.proxy:
                error.hint += " If only the proxy has DNS, set `network.proxy_resolves = true`."
            elif error.code == "dns_failure":
                error.hint = f"{error.hint} {connection_hint(network)}".rstrip()
            raise
        emit("connection_opened", host=target.host, port=target.port, address=channel.address)
        return channel

    async def _checked_addresses(self, target: Target) -> list[Address]:
        addresses = [target.literal] if target.literal is not None else await self._lookup(target.host)
        # One refused address refuses the host. A private address among public ones is a sign of an attack,
        # so it is not merely skipped.
        for address in addresses:
            check_address(address, target, self._policy)
        return addresses

    async def _lookup(self, host: str) -> list[Address]:
        return list(self._policy.network.resolve.get(host, ())) or await self._resolver.lookup(host)

    async def _secure(
        self, tcp: TcpStream, below: httpcore.AsyncNetworkStream, target: Target, address: Address | None
    ) -> Channel:
        try:
            tls = TlsStream(below, tls_context(self._policy.network.ca_file), target.host)
            certificate = await tls.handshake()
        except ConnectionError:
            tcp.close()
            failure = hung_up_in_handshake()
            failure.hint = _HTTP_ONLY if target.upgraded else failure.hint
            raise failure from None
        except BaseException:
            tcp.close()
            raise
        return Channel(tcp, tls, str(address) if address else None, hashlib.sha256(certificate).hexdigest())

    async def _through_proxy(self, proxy: Proxy, target: Target) -> Channel:
        network = self._policy.network
        known = target.literal is not None or target.host in network.resolve
        addresses: list[Address] = []
        if network.proxy_resolves and not known and not self._policy.private_host(target):
            check_proxied_name(target)
        else:
            addresses = await self._checked_addresses(target)
        proxy_addresses = await self._proxy_addresses(proxy)
        tunnels: dict[TcpStream, httpcore.AsyncNetworkStream] = {}

        async def tunnel(destination: Address | str) -> TcpStream:
            tcp, _ = await first_to_open(proxy_addresses, lambda address: connect(address, proxy.port))
            try:
                tunnels[tcp] = tcp
                if proxy.uses_tls:
                    tunnels[tcp] = tls = TlsStream(tcp, tls_context(network.ca_file), proxy.host)
                    await tls.handshake()
                await proxy.tunnel(tunnels[tcp], str(destination), target.port)
            except BaseException:
                tcp.close()
                raise
            return tcp

        tcp, address = (
            await first_to_open(addresses, tunnel) if addresses else (await tunnel(target.host), None)
        )
        return await self._secure(tcp, tunnels[tcp], target, address)

    async def _proxy_addresses(self, proxy: Proxy) -> list[Address]:
        try:
            addresses = [ip_address(proxy.host)]
        except ValueError:
            try:
                addresses = await self._lookup(proxy.host)
            except FetchError as error:
                message, hint = "The proxy's name did not resolve.", "Check `network.proxy`."
                raise FetchError("connection_failed", message, hint, retryable=error.retryable) from None
        if any(scope_of(address) in NEVER_ADMITTED for address in addresses):
            raise FetchError(
                "private_address",
                "The proxy is at a link-local, metadata or unusable address.",
                "Correct `network.proxy`.",
            )
        return addresses
