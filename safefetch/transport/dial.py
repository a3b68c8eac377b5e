"""From a target to a verified TLS stream: resolve once, check every answer, connect to those answers.

In DNS rebinding, a name resolves to a public address when it is checked and to a private one when it is
dialled. That needs a second look-up, and there is none: the addresses that were checked are dialled.
"""

import hashlib
import ssl
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

import certifi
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

_CERTIFICATE_FAULTS = {9: "is not valid yet", 10: "has expired", 62: "is for another host"}  # X509_V_ERR_*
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
            raise _tls_error(error, target) from None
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


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """A cached context, since building one takes tens of milliseconds.

    The CA file's content is part of the cache key, so that a change to the file takes effect.
    """
    return _context_trusting(ca_file, ca_file and ca_file.read_bytes())


@lru_cache(maxsize=8)
def _context_trusting(ca_file: Path | None, _content: bytes | None) -> ssl.SSLContext:
    # create_default_context() would let environment variables add trusted roots and log session keys.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.hostname_checks_common_name = False  # RFC 9110, 4.3.4
    context.set_alpn_protocols(["http/1.1"])
    context.load_verify_locations(certifi.where())
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


def _tls_error(error: ssl.SSLError, target: Target) -> FetchError:
    # OpenSSL's message is not passed on. It can quote the host name, which after a redirect is text that
    # a server chose, and the model reads our errors.
    if isinstance(error, ssl.SSLCertVerificationError):
        fault = _CERTIFICATE_FAULTS.get(error.verify_code, "is not from a trusted authority")
        hint = "Verification cannot be turned off. For a private authority, set `network.ca_file`."
        message = f"The server's certificate {fault}."
    else:
        message, hint = "The TLS handshake failed.", "The host must offer TLS 1.2 or later."
    return FetchError("tls_error", message, f"{hint} {_HTTP_ONLY}" if target.upgraded else hint)
