import gzip
import json

import httpx
import httpx2
import pytest

import safefetch
from safefetch import FetchError
from tests.helpers import TEXT, drip, failure, head


def client(policy, **options):
    return httpx.Client(transport=safefetch.GuardedTransport(policy), **options)


def test_any_method_goes_through(site):
    url = site.route("/hook", lambda request: request.respond(request.body, 201, "application/json"))
    with client(site.policy()) as http:
        response = http.post(url, json={"a": 1}, headers={"x-signature": "abc"})
        assert (response.status_code, response.json()) == (201, {"a": 1})
        assert site.requests[0].headers["x-signature"] == "abc"
        assert http.put(url, content=iter([b"a", b"b"])).content == b"ab"
        assert http.put(url, content=bytes(500_000)).content == bytes(500_000)
        assert http.head(site.add("/page", "hello")).headers["content-length"] == "5"
        assert http.get(site.url("/missing")).status_code == 404
    assert site.connections == 1


@pytest.mark.anyio
async def test_the_async_transport(site):
    url = site.add("/", gzip.compress(b"hello"), content_type=TEXT, headers={"content-encoding": "gzip"})
    async with httpx.AsyncClient(transport=safefetch.AsyncGuardedTransport(site.policy())) as http:
        assert (await http.get(url)).text == "hello"
        with pytest.raises(httpx.TransportError, match="private_address"):
            await http.get("https://127.0.0.2/")


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("http://a.test/", "https_required"),
        ("https://me:pw@a.test/", "invalid_url"),
        ("https://a.test:22/", "port_not_allowed"),
        ("https://a.test/", "private_address"),
    ],
)
def test_a_refusal_is_both_kinds_of_error(network, url, code):
    network.answers["a.test"] = [["10.0.0.1"]]
    error = failure(client("default").post, url)
    assert isinstance(error, httpx.TransportError)
    assert (error.code, error.request.method, network.dials) == (code, "POST", [])
    assert json.dumps(error.model_dump())


def test_the_caps_hold(site):
    bomb = site.add("/bomb", gzip.compress(bytes(5_000_000)), headers={"content-encoding": "gzip"})
    assert failure(client(site.policy(limits={"max_bytes": 100_000})).get, bomb).code == "too_large"
    error = failure(client(site.policy(limits={"timeout": 0.3})).get, site.route("/drip", drip))
    assert error.code == "deadline_exceeded"
    assert isinstance(error, httpx.TimeoutException)


def test_the_clients_own_timeout_holds_too(site):
    with pytest.raises(httpx.TimeoutException, match="client's"):
        client(site.policy(limits={"timeout": 60}), timeout=0.01).get(site.route("/", drip))


def test_redirects_that_the_client_follows_are_checked(site):
    http = client(site.policy(), follow_redirects=True)
    assert http.get(site.redirect("/a", site.add("/b", "hello"))).text == "hello"
    assert failure(http.get, site.redirect("/out", "https://127.0.0.2/")).code == "private_address"


def test_a_public_site_cannot_redirect_the_client_inside(network, site, other_site):
    other_site.redirect("/", site.add("/secret", "internal"))
    with pytest.raises(FetchError, match="private_address"):
        client(site.policy(), follow_redirects=True).get(network.publish(other_site))
    assert site.connections == 0


def test_a_location_is_judged_in_the_encoding_that_the_client_will_read(network, site, other_site):
    redirect = head(f"Location: {site.url().replace('.', '。')}", "Content-Encoding: ?", status=302)
    other_site.route("/", lambda request: request.write(redirect.replace(b"?", b"\xff")))
    http = client(site.policy(), follow_redirects=True)
    assert failure(http.get, network.publish(other_site)).code == "private_address"
    assert site.connections == 0


@pytest.mark.parametrize("location", ["https://xn--a/", "https://a.test:port/"])
def test_a_location_that_the_client_cannot_read_is_a_bad_response(network, site, other_site, location):
    other_site.redirect("/", location)
    assert failure(client(site.policy()).get, network.publish(other_site)).code == "bad_response"


def test_the_client_cannot_name_another_host(site):
    extensions = {"sni_hostname": "other.test", "target": b"https://other.test/"}
    client(site.policy()).get(site.add("/", "hello"), headers={"host": "other.test"}, extensions=extensions)
    assert site.requests[0].path == "/"
    assert site.requests[0].headers.get_all("host") == [f"{site.host}:{site.port}"]


def test_a_post_is_never_sent_twice(site):
    http = client(site.policy())
    http.get(site.add("/", "hello"))
    assert failure(http.post, site.route("/hook", lambda request: None)).code == "connection_failed"
    assert site.hits("/hook") == 1


def test_an_httpx2_client_gets_its_own_responses_and_errors(site):
    site.route("/hook", lambda request: request.respond(request.body, 201, "application/json"))
    transport = safefetch.GuardedTransport(site.policy())
    with httpx2.Client(transport=transport, follow_redirects=True) as http:
        response = http.post(site.redirect("/old", "/hook", 307), json={"a": 1})
        assert (type(response), response.json()) == (httpx2.Response, {"a": 1})
        assert isinstance(failure(http.get, "https://10.0.0.1/"), httpx2.TransportError)
        assert isinstance(failure(http.get, site.route("/", drip), timeout=0.01), httpx2.TimeoutException)


@pytest.mark.anyio
async def test_an_async_httpx2_client_is_refused_an_inward_redirect(network, site, other_site):
    public, policy = network.publish(other_site), site.policy()
    other_site.add("/page", "hello")
    other_site.redirect("/in", site.url("/"))
    async with httpx2.AsyncClient(transport=safefetch.AsyncGuardedTransport(policy)) as http:
        assert (await http.get(f"{public}/page")).text == "hello"
        with pytest.raises(httpx2.TransportError, match="private_address"):
            await http.get(f"{public}/in")


def test_a_switch_lets_transports_alone_send_a_key_in_the_url(site, caplog):
    key = "AIza" + "x" * 35
    url = site.add("/hook", "ok") + f"?key={key}"
    assert "transports_send_keys" in failure(client(site.policy()).post, url).hint
    policy = site.policy(network={"transports_send_keys": True})
    with client(policy) as http, caplog.at_level("INFO", "safefetch"):
        assert http.post(url).text == "ok"
    assert "request_completed" in caplog.text
    assert key not in caplog.text
    assert failure(safefetch.fetch, url, policy).code == "secret_in_url"
