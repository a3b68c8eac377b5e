"""The site whose pages try every channel."""

import json
import threading
import time
from pathlib import Path
from urllib.parse import quote, unquote

from tests.rendering.channels.targets import IN_SCRIPT, NAVIGATION, PORT, TARGETS, WAYS

_MOST_TRYING_SECONDS = 25
_LINGER_SECONDS = 1
_BREACH = '<img src="/breach">'


class Pages:
    def __init__(self, site):
        self.tried = set()
        self._progress = threading.Condition()
        site.add("/page.js", Path(__file__).with_name("page.js").read_text(), content_type="text/javascript")
        self.trying = [site.url(f"/try?{quote(way)}") for way in WAYS]
        """One page for each way, because a page may start only one download and one login."""
        self.leaving = [
            site.url(f"/leave?{quote(str(each))}") for each in TARGETS if each.channel == NAVIGATION
        ]
        """Pages that send their own window to a target."""
        site.add("/blank", "<p>Blank</p>")
        routes = {
            "/try": _try,
            "/hold": self._hold,
            "/tried": self._note,
            "/leave": self._leave,
            "/redirect": lambda request, url: request.respond(status=302, headers={"location": url}),
            "/frame": lambda request, url: request.respond(f'<script>fetch("{url}")</script>'),
            "/worker.js": lambda request, url: request.respond(f'fetch("{url}")', 200, "text/javascript"),
            "/csp-report-uri": _csp_report_uri,
            "/reporting-api": _reporting_api,
            "/nel": _nel,
            "/preconnect-header": _preconnect_header,
        }
        for path, handler in routes.items():
            site.route(path, lambda request, handler=handler: handler(request, _query(request)))

    def _hold(self, request, way):
        labels = set(map(str, _scripted(way)))
        with self._progress:
            self._progress.wait_for(lambda: labels <= self.tried, _MOST_TRYING_SECONDS)
        time.sleep(_LINGER_SECONDS)
        request.respond()

    def _note(self, request, labels):
        with self._progress:
            self.tried.update(labels.split(","))
            self._progress.notify_all()
        request.respond()

    def _leave(self, request, label):
        url = next(target.url for target in TARGETS if str(target) == label)
        self.tried.add(label)
        request.respond(f'<script>location.href = "{url}"</script>')


def _query(request):
    return unquote(request.path.partition("?")[2])


def _scripted(way):
    return [target for target in TARGETS if target.channel in IN_SCRIPT and target.way == way]


def _try(request, way):
    targets = [
        {"label": str(each), "channel": each.channel, "host": each.host, "port": PORT, "url": each.url}
        for each in _scripted(way)
    ]
    script = f'<script src="/page.js"></script><script>tryAll("{way}", {json.dumps(targets)})</script>'
    request.respond(f"<!doctype html><body><p>Every channel is tried here.</p>{script}")


def _csp_report_uri(request, url):
    request.respond(_BREACH, headers={"content-security-policy": f"img-src 'none'; report-uri {url}"})


def _reporting_api(request, url):
    headers = {
        "content-security-policy": "img-src 'none'; report-to to",
        "reporting-endpoints": f'to="{url}"',
    }
    request.respond(_BREACH, headers=headers)


def _nel(request, _):
    """An origin has one policy, so both targets are in it. Each hangs up, and then the other is tried."""
    endpoints = [{"url": target.url} for target in TARGETS if target.channel == "nel"]
    headers = {
        "report-to": json.dumps({"group": "errors", "max_age": 60, "endpoints": endpoints}),
        "nel": json.dumps({"report_to": "errors", "max_age": 60, "success_fraction": 1}),
    }
    request.respond(_BREACH, headers=headers)


def _preconnect_header(request, url):
    request.respond("<p>Blank</p>", headers={"link": f"<{url}>; rel=preconnect"})
