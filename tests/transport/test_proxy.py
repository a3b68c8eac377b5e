import pytest

import safefetch
from safefetch import Policy
from safefetch.testing import LocalSite
from tests import programs
from tests.helpers import TEXT, refusal


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    port, log = programs.free_port(), tmp_path / "log"
    (tmp_path / "conf").write_text(
        f'Port {port}\nListen 127.0.0.1\nBasicAuth me hunter2\nLogFile "{log}"\nLogLevel Connect\n'
    )
    command = [programs.find("tinyproxy"), "-d", "-c", tmp_path / "conf"]
    server = programs.Program(command, port, f"http://127.0.0.1:{port}")
    server.log = log
    server.settings = {"proxy": server.url, "proxy_auth_env": "PROXY_AUTH"}
    monkeypatch.setenv("PROXY_AUTH", "me:hunter2")
    server.start()
    yield server
    server.stop()


def test_the_tunnel_goes_to_the_checked_address(site, proxy):
    evidence = safefetch.fetch(site.add("/", "hello", content_type=TEXT), site.policy(network=proxy.settings))
    assert (evidence.provenance.address, evidence.provenance.address_checked_by) == ("127.0.0.1", "guard")
    assert f"CONNECT 127.0.0.1:{site.port}" in proxy.log.read_text()
    assert "proxy-authorization" not in site.requests[-1].headers


def test_a_login_may_stand_in_the_url(site, proxy):
    policy = site.policy(network={"proxy": proxy.url.replace("//", "//me:hunter2@")})
    assert safefetch.fetch(site.add("/", "hello", content_type=TEXT), policy).content == "hello"
    assert "hunter2" not in repr(policy)


def test_a_wrong_login_says_what_to_set(site, proxy, monkeypatch):
    monkeypatch.setenv("PROXY_AUTH", "me:wrong")
    error = refusal(site.url(), site.policy(network=proxy.settings))
    assert (error.code, error.attempts) == ("connection_failed", 1)
    assert "proxy_auth_env" in error.hint


def test_a_private_answer_never_reaches_the_proxy(proxy):
    policy = Policy().replace(network={**proxy.settings, "resolve": {"a.test": ["127.0.0.2"]}})
    assert refusal("a.test", policy).code == "private_address"
    assert "CONNECT 127" not in proxy.log.read_text()


def test_the_certificate_is_checked_on_the_name_through_the_tunnel(site, proxy):
    site.host = "impostor.test"
    assert refusal(site.url(), site.policy(network=proxy.settings)).code == "tls_error"


def test_by_name_the_proxy_vouches_for_the_address(proxy, network, monkeypatch):
    # `localhost` is the one name that the proxy can resolve offline, so its refusals are lifted here.
    monkeypatch.setattr("safefetch.transport.dial.check_proxied_name", lambda target: None)
    with LocalSite("localhost") as site:
        settings = {"ca_file": site.ca_file, "ports": [site.port], "allow_private_addresses": True}
        policy = Policy().replace(network={**proxy.settings, **settings, "proxy_resolves": True})
        provenance = safefetch.fetch(site.add("/", "hello", content_type=TEXT), policy).provenance
    assert (provenance.address, provenance.address_checked_by, network.lookups) == (None, "proxy", [])
    assert f"CONNECT localhost:{site.port}" in proxy.log.read_text()


@pytest.mark.parametrize("host", ["intranet", "db.internal", "printer.local", "10.0.0.1", "localhost"])
def test_by_name_internal_names_and_literals_are_still_refused(network, host):
    policy = Policy().replace(network={"proxy": "http://127.0.0.1:1", "proxy_resolves": True})
    assert refusal(f"https://{host}/", policy).code == "private_address"
    assert network.dials == []


def test_a_misspelt_proxy_is_not_blamed_on_the_site(network):
    policy = Policy().replace(network={"proxy": "http://prxy.test:3128", "proxy_resolves": True})
    assert "proxy's name" in refusal("a.test", policy).message


def test_a_proxy_cannot_be_a_metadata_address(network):
    policy = Policy().replace(network={"proxy": "http://169.254.169.254", "proxy_resolves": True})
    assert (refusal("a.test", policy).code, network.dials) == ("private_address", [])


def test_an_https_proxy_is_verified_and_gets_the_login_inside_tls(site, other_site, monkeypatch):
    monkeypatch.setattr(
        "safefetch.testing.server._Handler.do_CONNECT", lambda self: self.answer(), raising=False
    )
    settings = {"proxy": other_site.origin.replace("//", "//me:pw@")}
    error = refusal(site.url(), site.policy(other_site, network=settings))
    (request,) = other_site.requests
    assert (request.path, request.headers["proxy-authorization"]) == (
        f"127.0.0.1:{site.port}",
        "Basic bWU6cHc=",
    )
    assert "status 404" in error.message
