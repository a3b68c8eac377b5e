"""A site on loopback: its pages, its certificate, and the policy that admits it."""

import json
import ssl
import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

import trustme

from safefetch.policy.loading import merge
from safefetch.policy.models import Policy
from safefetch.policy.writing import to_toml
from safefetch.testing.server import HTML, Request, TlsServer


@cache
def _authority() -> trustme.CA:
    return trustme.CA()


class LocalSite:
    """A real HTTPS server on 127.0.0.1. The policy from `policy()` resolves `host` to it and admits it."""

    def __init__(self, host: str = "site.test") -> None:
        self.host = host
        self.requests: list[Request] = []
        self._routes: dict[str, Callable[[Request], object]] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="safefetch-")
        self.ca_file = Path(self._folder.name, "ca.pem")
        _authority().cert_pem.write_to_path(self.ca_file)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        _authority().issue_cert(host).configure_cert(context)
        self._server = TlsServer(context, self._dispatch)
        self.port = self._server.server_address[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.stop()
        self._folder.cleanup()

    @property
    def origin(self) -> str:
        return f"https://{self.host}:{self.port}"

    @property
    def connections(self) -> int:
        """How many TCP connections have been made to it."""
        return self._server.accepted

    def url(self, path: str = "/") -> str:
        return self.origin + path

    def route(self, path: str, handler: Callable[[Request], object]) -> str:
        """Answer `path`, whatever its query, by calling `handler`. Returns the URL."""
        self._routes[path] = handler
        return self.url(path)

    def add(
        self,
        path: str,
        body: str | bytes,
        status: int = 200,
        content_type: str | None = HTML,
        headers: Mapping[str, str] | None = None,
    ) -> str:
        """Serve a fixed page. Returns its URL."""
        return self.route(path, lambda request: request.respond(body, status, content_type, headers))

    def redirect(self, path: str, target: str, status: int = 302) -> str:
        return self.add(path, b"", status, headers={"location": target})

    def hits(self, path: str) -> int:
        return sum(path in (request.path, request.path.partition("?")[0]) for request in self.requests)

    def policy(self, *others: "LocalSite", extends: str = "default", **tables: Any) -> Policy:
        """A policy that admits this site and `others`, with no rate limit. `tables` override its settings."""
        return Policy.load(extends).replace(**self._settings(others, tables))

    def policy_file(self, *others: "LocalSite", extends: str = "default", **tables: Any) -> Path:
        """Write the settings of `policy()` to a file for `--policy`. Closing the site deletes the file."""
        settings = {"version": 1, "extends": extends, **self._settings(others, tables)}
        path = Path(tempfile.mkdtemp(dir=self._folder.name), "policy.toml")
        path.write_text(to_toml(json.loads(json.dumps(settings, default=str))), encoding="utf-8")
        return path

    def _settings(self, others: tuple["LocalSite", ...], tables: Mapping[str, Any]) -> dict[str, Any]:
        sites = (self, *others)
        network = {
            "ca_file": self.ca_file,
            "resolve": {site.host: ["127.0.0.1"] for site in sites},
            "private_hosts": [
                {"host": site.host, "networks": ["127.0.0.1/32"], "ports": [site.port], "confidential": False}
                for site in sites
            ],
        }
        return merge({"network": network, "politeness": {"requests_per_second": 0}}, tables)

    def _dispatch(self, request: Request) -> None:
        self.requests.append(request)
        handler = self._routes.get(request.path) or self._routes.get(request.path.partition("?")[0])
        if handler is None:
            request.respond("Not found", 404, "text/plain")
        else:
            handler(request)
