"""A threaded HTTP/1.1 server over TLS on loopback, whose handlers can also misbehave on purpose."""

import socket
import ssl
import struct
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

HTML = "text/html; charset=utf-8"


class Request:
    """One request that the site received, and the ways to answer it."""

    def __init__(self, handler: BaseHTTPRequestHandler) -> None:
        self.method = handler.command
        self.path = handler.path
        self.headers = handler.headers
        self.body = handler.rfile.read(int(handler.headers.get("content-length", 0)))
        self._handler = handler

    def respond(
        self,
        body: str | bytes = b"",
        status: int = 200,
        content_type: str | None = HTML,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """Send a well-formed response and keep the connection open."""
        body = body.encode() if isinstance(body, str) else body
        fields = {"content-type": content_type, "content-length": str(len(body))}
        fields |= {name.lower(): value for name, value in (headers or {}).items()}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
        self._handler.close_connection = False
        self.write(f"HTTP/1.1 {status} \r\n{head}\r\n".encode() + (b"" if self.method == "HEAD" else body))

    def write(self, data: bytes) -> None:
        """Send raw bytes. The connection closes when the handler returns."""
        self._handler.wfile.write(data)

    def reset(self) -> None:
        """End the connection with a TCP reset."""
        linger = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
        self._handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        self._handler.connection.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "TlsServer"

    def answer(self) -> None:
        self.close_connection = True
        self.server.dispatch(Request(self))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, format: str, *args: Any) -> None:
        pass


class TlsServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, context: ssl.SSLContext, dispatch: Callable[[Request], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.dispatch = dispatch
        self.accepted = 0
        self._context = context
        self._open: set[ssl.SSLSocket] = set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self.accepted += 1
        return True

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Clients under test hang up at any moment.
        with (
            suppress(OSError),
            self._context.wrap_socket(request, server_side=True, do_handshake_on_connect=False) as connection,
        ):
            self._open.add(connection)
            try:
                connection.do_handshake()
                _Handler(connection, client_address, self)
            finally:
                self._open.discard(connection)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in list(self._open):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
