import threading
import time
from contextlib import ExitStack

import httpx
import pytest

from safefetch.service.app import create_app
from safefetch.service.server import Server, listen
from safefetch.service.settings import Settings


def _wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def wait_until():
    return _wait_until


class Service(httpx.Client):
    """A client of one running service."""

    def fetch(self, url, *, headers=None, **fields):
        return self.post("/v1/fetch", json={"url": url, **fields}, headers=headers)

    def metric(self, name):
        lines = (line.rpartition(" ") for line in self.get("/metrics").text.splitlines())
        return sum(float(value) for sample, _, value in lines if sample == name)


@pytest.fixture
def start(site):
    """Starts the real server in a thread, on loopback."""
    with ExitStack() as stack:

        def start(policy=None, store_url=None, **settings):
            settings = Settings(**settings)
            app = create_app(policy or site.policy(), settings, store_url=store_url)
            listener = stack.enter_context(listen("127.0.0.1", 0, settings.tokens))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = Server(app, listener, settings.max_connections, drain_seconds=1)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            _wait_until(lambda: server.started)
            return stack.enter_context(
                Service(base_url=address, timeout=30, transport=httpx.HTTPTransport(verify=False))
            )

        yield start


@pytest.fixture
def held(site):
    """A page that is not answered until `held.set()`."""
    release = threading.Event()

    def answer(request):
        release.wait(30)
        request.respond("at last", content_type="text/plain")

    release.url = site.route("/held", answer)
    yield release
    release.set()
