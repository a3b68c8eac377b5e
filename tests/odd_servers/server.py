"""Plays one case on loopback.

`LocalSite` will not do here: these cases choose their own certificates, and how a connection ends.
"""

import socket
import ssl
import threading
from contextlib import suppress
from itertools import count
from socketserver import ThreadingTCPServer
from typing import BinaryIO, Self
from urllib.parse import quote, unquote_to_bytes

import safefetch
from tests.odd_servers.case import Case
from tests.odd_servers.certificates import ca_file, server_context
from tests.odd_servers.wire import NOT_FOUND, Hangup, Request, response

LOOPBACK = "127.0.0.1"
TIMEOUT = 5
"""The seconds that a client may take. The server waits longer, so that it never ends a body by accident."""
_HOSTS = ("www.site.test", "login.site.test")
_TLS_HANDSHAKE = b"\x16"
_BAD_REQUEST = Hangup(response(body=b"Bad request", status="HTTP/1.1 400 Bad Request"))


class _Listener(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, serve) -> None:
        super().__init__((LOOPBACK, 0), lambda connection, *_: serve(connection))
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()


class OddServer:
    """`port` speaks TLS or plaintext, as the client chooses. `plaintext_port` has no TLS."""

    def __init__(self, case: Case) -> None:
        self._routes = {"/": case.answer, **case.routes}
        self._context = server_context(case.tls)
        self._listeners = _Listener(self._serve_either), _Listener(self._serve_plaintext)
        self.port, self.plaintext_port = self.ports = [listener.port for listener in self._listeners]
        self.hosts = sorted({*_HOSTS, case.host.rstrip(".")})
        self.ca_file = ca_file(case.tls.trusted)
        self.url = f"https://{case.host}:{self.port}/"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for listener in self._listeners:
            listener.shutdown()
            listener.server_close()

    def policy(self) -> safefetch.Policy:
        """The default policy with this server admitted, and with no pacing or retries to wait for."""
        admitted = {"networks": [f"{LOOPBACK}/32"], "ports": self.ports, "confidential": False}
        network = {
            "ca_file": self.ca_file,
            "resolve": {host: [LOOPBACK] for host in self.hosts},
            "private_hosts": [{"host": host, **admitted} for host in self.hosts],
        }
        return safefetch.Policy.load("default").replace(
            network=network, limits={"timeout": TIMEOUT, "retries": 0}, politeness={"requests_per_second": 0}
        )

    def _serve_either(self, connection: socket.socket) -> None:
        with suppress(OSError):  # Clients hang up on the answers that they refuse.
            if not _opens_with_tls(connection):
                return self._converse(connection)
            with self._context.wrap_socket(connection, server_side=True) as secured:
                return self._converse(secured)

    def _serve_plaintext(self, connection: socket.socket) -> None:
        with suppress(OSError):
            if _opens_with_tls(connection):
                connection.recv(65_536)  # Closing with unread bytes would send a reset instead.
                connection.sendall(_BAD_REQUEST.data)
            else:
                self._converse(connection)

    def _converse(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as incoming:
            for earlier in count():
                if not (lines := _read_head(incoming)):
                    return
                answer = self._answer(lines, reused=earlier > 0)
                if isinstance(answer, Hangup):
                    break
                connection.sendall(answer)
        connection.sendall(answer.data)
        if answer.close_notify and isinstance(connection, ssl.SSLSocket):
            connection.unwrap()

    def _answer(self, lines: list[str], reused: bool) -> bytes | Hangup:
        words = lines[0].split(" ")
        if len(words) != 3:
            return _BAD_REQUEST
        target = words[1]
        # Clients differ in which bytes they escape, and in the case of the hex digits.
        path = quote(unquote_to_bytes(target.partition("?")[0].encode("latin-1")))
        fields = (line.partition(":") for line in lines[1:])
        headers = {name.lower(): value.strip() for name, _, value in fields}
        answer = self._routes.get(path, NOT_FOUND)
        return answer(Request(target, headers, *self.ports, reused)) if callable(answer) else answer


def _opens_with_tls(connection: socket.socket) -> bool:
    connection.settimeout(2 * TIMEOUT)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE


def _read_head(incoming: BinaryIO) -> list[str]:
    return list(iter(lambda: incoming.readline().rstrip(b"\r\n").decode("latin-1"), ""))
