"""Prometheus metrics. Every label comes from a fixed set: never a URL, a host, a path or a caller."""

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import Request
from starlette.responses import Response

from safefetch.service.slots import Slots

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40)


class Metrics:
    def __init__(self, slots: Slots) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "safefetch_requests", "HTTP requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "safefetch_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        self._fetches = Counter("safefetch_fetches", "Fetches, by result.", ["outcome"], registry=registry)
        running = Gauge("safefetch_running", "Requests being served.", registry=registry)
        running.set_function(lambda: slots.running)
        queued = Gauge("safefetch_queued", "Requests waiting for a turn.", registry=registry)
        queued.set_function(lambda: slots.queued)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_fetch(self, outcome: str) -> None:
        """`outcome` is `ok`, `cached` or an error code."""
        self._fetches.labels(outcome).inc()

    async def scrape(self, _: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
