import asyncio
import socket
import ssl
import threading
from datetime import UTC, datetime
from ipaddress import ip_address

import pytest
import trustme

import safefetch
from safefetch import Policy
from safefetch.testing import LocalSite
from safefetch.testing.server import TlsServer
from safefetch.transport.connect import connect
from tests.helpers import TEXT, refusal
from tests.programs import free_port

PUBLIC = "93.184.216.34"


def trusting(site, **network):
    return Policy().replace(network={"ca_file": site.ca_file, **network}, limits={"retries": 0})


@pytest.mark.parametrize("answer", [["10.0.0.1"], [PUBLIC, "127.0.0.1"], [PUBLIC, "::ffff:169.254.169.254"]])
def test_every_dns_answer_must_pass(network, answer):
    network.answers["a.test"] = [answer]
    assert refusal("a.test").code == "private_address"
    assert network.dials == []


def test_pinned_answers_are_checked_too(network):
    policy = Policy().replace(network={"resolve": {"a.test": ["10.0.0.1"]}})
    assert refusal("a.test", policy).code == "private_address"
    assert network.dials == network.lookups == []


def test_rebinding_cannot_change_what_is_dialled(network, site):
    origin = network.publish(site)
    network.answers[site.host] = [[PUBLIC], ["10.0.0.1"]]
    site.add("/", "hello", content_type=TEXT)
    policy = trusting(site).replace(politeness={"robots": "ignore"})
    assert safefetch.fetch(origin, policy).provenance.address == PUBLIC
    assert network.lookups == [site.host]
    assert refusal(origin, policy).code == "private_address"
    assert network.dials == [PUBLIC]


def test_a_dns64_answer_is_allowed(network, site):
    site.add("/", "hello", content_type=TEXT)
    assert safefetch.fetch(network.publish(site, "64:ff9b::808:808"), trusting(site)).content == "hello"


def test_a_dead_address_is_not_waited_out_and_families_alternate(network, site):
    origin = network.publish(site)
    network.answers[site.host] = [["2606:4700::1", "2606:4700::2", PUBLIC]]
    network.black_holes = {"2606:4700::1", "2606:4700::2"}
    site.add("/", "hello", content_type=TEXT)
    assert safefetch.fetch(origin, trusting(site)).provenance.address == PUBLIC
    assert network.dials[:2] == ["2606:4700::1", PUBLIC]


def test_a_hung_look_up_ends_at_the_deadline(network):
    release = threading.Event()
    network.answers["a.test"] = [lambda: release.wait(30) and []]
    assert refusal("a.test", Policy().replace(limits={"timeout": 0.2})).code == "deadline_exceeded"
    release.set()


def test_an_unknown_name_is_not_retried(network):
    error = refusal("a.test")
    assert (error.code, error.retryable, network.lookups) == ("dns_failure", False, ["a.test"])


def test_a_public_site_cannot_redirect_into_an_admitted_host(network, site, other_site):
    origin = network.publish(other_site)
    other_site.redirect("/", site.add("/secret", "internal", content_type=TEXT))
    assert refusal(origin, site.policy()).code == "private_address"
    assert site.connections == 0


def test_nor_into_a_private_address_that_is_already_connected_and_cached(network, site, other_site):
    origin = network.publish(other_site)
    network.answers[site.host] = [["127.0.0.1"]]
    inner = site.add("/", "internal", content_type=TEXT, headers={"cache-control": "max-age=60"})
    other_site.redirect("/", inner)
    with safefetch.Fetcher(trusting(site, allow_private_addresses=True, ports=[443, site.port])) as fetcher:
        assert fetcher.fetch(inner).content == "internal"
        with pytest.raises(safefetch.FetchError, match="private_address"):
            fetcher.fetch(origin)
    assert site.hits("/") == 1


def test_the_certificate_must_come_from_a_trusted_authority(site):
    error = refusal(site.url(), site.policy(network={"ca_file": None}))
    assert (error.code, error.attempts, site.requests) == ("tls_error", 1, [])


def test_a_second_name_on_the_same_address_is_checked_by_itself(network, site):
    site.add("/", "hello", content_type=TEXT)
    origin = network.publish(site)
    network.answers["impostor.test"] = [[PUBLIC]]
    with safefetch.Fetcher(trusting(site)) as fetcher:
        fetcher.fetch(origin)
        with pytest.raises(safefetch.FetchError, match="for another host"):
            fetcher.fetch("impostor.test")


def test_sni_is_the_name_and_an_expired_certificate_fails(network, tmp_path):
    authority, names = trustme.CA(), []
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("old.test", not_after=datetime(2020, 1, 1, tzinfo=UTC)).configure_cert(context)
    context.sni_callback = lambda connection, name, context: names.append(name)
    server = TlsServer(context, lambda request: request.respond("hello"))
    network.answers["old.test"], network.routes[PUBLIC] = [[PUBLIC]], server.server_address[1]
    error = refusal("https://OLD.test./", Policy().replace(network={"ca_file": tmp_path / "ca.pem"}))
    server.stop()
    assert (error.code, names) == ("tls_error", ["old.test"])
    assert "expired" in error.message


def test_an_http_url_sends_no_plaintext(network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        network.answers["a.test"], network.routes[PUBLIC] = [[PUBLIC]], server.getsockname()[1]
        refusal("http://a.test/private-path", Policy().replace(limits={"timeout": 1.5}))
        with server.accept()[0] as connection:
            sent = connection.recv(65536)
    assert sent.startswith(b"\x16\x03")
    assert b"private-path" not in sent


def test_an_ip_literal_is_checked_against_the_certificate():
    with LocalSite("127.0.0.1") as site:
        assert safefetch.fetch(site.add("/", "hello", content_type=TEXT), site.policy()).content == "hello"


def test_the_environment_is_ignored_and_the_hint_says_so(site, other_site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text(f"machine {site.host} login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{other_site.port}")
    safefetch.fetch(site.add("/", "hello", content_type=TEXT), site.policy())
    assert other_site.connections == 0
    assert "authorization" not in site.requests[-1].headers

    site.port = free_port()
    error = refusal(site.url(), site.policy(limits={"retries": 0}))
    assert error.code == "connection_failed"
    assert "HTTPS_PROXY" in error.hint and "network.proxy" in error.hint


def test_a_failure_after_an_upgrade_says_that_the_site_may_be_http_only(network):
    network.answers["a.test"] = [["93.184.216.34"]]
    policy = Policy().replace(limits={"retries": 0})
    assert "http://" in refusal("http://a.test/", policy).hint
    assert "http://" not in refusal("https://a.test/", policy).hint


@pytest.mark.anyio
async def test_an_ipv6_socket_address_has_the_four_parts_that_windows_needs(monkeypatch):
    dialled = []

    async def record(connection, destination):
        dialled.append(destination)

    monkeypatch.setattr(asyncio.get_running_loop(), "sock_connect", record)
    for address in ("::1", "127.0.0.1"):
        (await connect(ip_address(address), 443)).close()
    assert dialled == [("::1", 443, 0, 0), ("127.0.0.1", 443)]
