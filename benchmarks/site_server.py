"""Serves a site from build_sites.py over TLS on loopback."""

import mimetypes
import re
import time
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from safefetch.testing import LocalSite

WITHOUT_SCRIPTS = "?without-scripts"
"""With this query a browser runs none of a page's scripts, but still lays it out as if it could."""
_FOREIGN_SHEET = re.compile(
    rb"""<link\b(?=[^>]*stylesheet)[^>]*href=["']?(?:https?:)?//[^>]*>"""
    rb"""|@import\s*(?:url\()?(?:"(?:https?:)?//[^"]*"|'(?:https?:)?//[^']*'|(?:https?:)?//[^)]*)\)?;"""
)


def sites_in(folder):
    return [sample.parent for sample in sorted(folder.glob("*/sample.txt"))]


def sample_of(site):
    return (site / "sample.txt").read_text().splitlines()


def served_bytes(file):
    """Stylesheets on other hosts, mostly for fonts, cannot be had here, so nothing refers to them."""
    body = file.read_bytes()
    return _FOREIGN_SHEET.sub(b"", body) if file.suffix in (".html", ".css") else body


def _answer(file, latency, css_suffix, request):
    time.sleep(latency)
    headers = {"cache-control": "max-age=600"}
    if request.path.endswith(WITHOUT_SCRIPTS):
        headers["content-security-policy"] = "script-src 'none'"
    content_type = mimetypes.guess_type(file)[0] or "application/octet-stream"
    body = served_bytes(file) + (css_suffix if file.suffix == ".css" else b"")
    request.respond(body, content_type=content_type, headers=headers)


@contextmanager
def serve(site, latency=0, css_suffix=b""):
    """`latency` is the seconds that each answer waits, and `css_suffix` is added to each stylesheet."""
    with LocalSite("localhost") as server:
        for file in filter(lambda path: path.is_file(), site.rglob("*")):
            server.route(
                "/" + quote(file.relative_to(site).as_posix()), partial(_answer, file, latency, css_suffix)
            )
        yield server


def policy_for(*servers, **extraction):
    """Refuses every other host before looking up its name."""
    hosts = [server.host for server in servers]
    return LocalSite.policy(*servers, network={"allow_domains": hosts}, extraction=extraction)
