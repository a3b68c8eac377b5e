import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from safefetch.testing import LocalSite
from tests import programs
from tests.fenced import fence
from tests.network import Network

fence.install()
os.environ["PYTHONPATH"] = str(Path(fence.__file__).parent)
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]
# A shell starts background jobs with Ctrl-C ignored, and their children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

relaxed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=100, derandomize=True, **relaxed)
settings.register_profile("fuzz", max_examples=2000, derandomize=False, **relaxed)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def nothing_left_the_machine():
    yield
    breaches, fence.breaches[:] = fence.breaches[:], []
    assert not breaches


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def site():
    with LocalSite() as running:
        yield running


@pytest.fixture
def other_site():
    with LocalSite("other.test") as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    """The path of the browser that is installed. CI must have one."""
    from safefetch import FetchError, Policy
    from safefetch.rendering.launch import find_browser

    try:
        return find_browser(Policy().rendering).program
    except FetchError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(error.message)


@pytest.fixture
def network(monkeypatch):
    fake = Network()
    monkeypatch.setattr("safefetch.transport.dial.connect", fake.connect)
    monkeypatch.setattr("socket.getaddrinfo", fake.getaddrinfo)
    return fake


@pytest.fixture
def redis_server(tmp_path):
    port = programs.free_port()
    command = [programs.find("redis-server", "valkey-server"), "--bind", "127.0.0.1", "--port", str(port)]
    server = programs.Program([*command, "--save", "", "--dir", tmp_path], port, f"redis://127.0.0.1:{port}")
    server.start()
    yield server
    server.stop()
