import time
from email.utils import formatdate

import httpx
import pytest

import safefetch
from safefetch import Policy
from safefetch.transport.client import retry
from tests.helpers import refusal

POLICY = Policy().replace(
    network={"deny_domains": ["denied.test"]}, politeness={"robots": "ignore", "requests_per_second": 0}
)
START = "https://a.test/start"
HELLO = httpx.Response(200, text="hello")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retry, "_FIRST_PAUSE_SECONDS", 0.001)


def header_redirect(target):
    return httpx.Response(302, headers={"location": target})


def meta_redirect(target):
    return httpx.Response(200, html=f'<meta http-equiv="Refresh" content="0; url={target}">')


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_are_followed_and_recorded(respx_mock, status):
    respx_mock.get(START).respond(status, headers={"location": "//b.test/x/y"})
    respx_mock.get("https://b.test/x/y").mock(meta_redirect("../end"))
    respx_mock.get("https://b.test/end").mock(HELLO)
    provenance = safefetch.fetch(START, POLICY).provenance
    assert (provenance.url, provenance.final_url, provenance.site) == (START, "https://b.test/end", "b.test")
    assert provenance.redirects == ("https://b.test/x/y", "https://b.test/end")


@pytest.mark.parametrize("redirect", [header_redirect, meta_redirect])
@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("https://127.0.0.2/evil", "private_address"),
        ("https://evil.localhost/", "private_address"),
        ("https://evil.denied.test/", "domain_not_allowed"),
        ("https://evil.test:8443/", "port_not_allowed"),
        ("https://evil..test/", "invalid_url"),
        ("http://evil.test/", "https_required"),
    ],
)
def test_every_rule_runs_on_every_hop(respx_mock, redirect, target, code):
    respx_mock.get(START).mock(redirect(target))
    error = refusal(START, POLICY.replace(network={"upgrade_http": False}))
    assert (error.code, error.url, respx_mock.calls.call_count) == (code, START, 1)
    assert "evil" not in str(error.model_dump())


def test_an_http_hop_is_upgraded_with_a_warning(respx_mock):
    respx_mock.get(START).mock(header_redirect("http://b.test/"))
    respx_mock.get("https://b.test/").mock(HELLO)
    assert [warning.code for warning in safefetch.fetch(START, POLICY).warnings] == ["upgraded_to_https"]


def test_a_raw_utf8_location_is_percent_encoded(respx_mock):
    respx_mock.get(START).mock(httpx.Response(302, headers=[(b"location", "/é".encode())]))
    respx_mock.get("https://a.test/%C3%A9").mock(HELLO)
    assert safefetch.fetch(START, POLICY).content == "hello"


@pytest.mark.parametrize("redirect", [header_redirect, meta_redirect])
def test_redirects_are_counted(respx_mock, redirect):
    def onward(request):
        count = respx_mock.calls.call_count
        return redirect(f"/{count}") if count < 20 else HELLO

    respx_mock.get(host="a.test").mock(side_effect=onward)
    assert refusal(START, POLICY).code == "too_many_redirects"
    assert respx_mock.calls.call_count == 6


def test_a_fragment_survives_a_redirect(respx_mock):
    respx_mock.get(START).mock(header_redirect("/end"))
    respx_mock.get("https://a.test/end").respond(html="<h1>Top</h1><p>First.<h2 id=b>Later</h2><p>Second.")
    assert safefetch.fetch(START + "#b", POLICY, mode="full").content.startswith("## Later")


def test_transient_failures_are_retried(respx_mock):
    respx_mock.get(START).mock(side_effect=[httpx.Response(503), httpx.Response(429), HELLO])
    assert safefetch.fetch(START, POLICY).content == "hello"


@pytest.mark.parametrize(
    ("status", "code", "attempts"),
    [(404, "http_error", 1), (403, "http_error", 1), (501, "server_error", 1), (502, "server_error", 3)],
)
def test_the_error_gives_the_status_and_the_attempts_but_no_body(respx_mock, status, code, attempts):
    route = respx_mock.get(START).respond(status, text="EVIL")
    error = refusal(START, POLICY)
    assert (error.code, error.http_status, error.retryable) == (code, status, attempts > 1)
    assert error.attempts == route.call_count == attempts
    assert error.hint
    assert "EVIL" not in str(error.model_dump())


def test_retry_after_is_honoured(respx_mock):
    respx_mock.get(START).mock(side_effect=[httpx.Response(429, headers={"retry-after": "1"}), HELLO])
    began = time.monotonic()
    safefetch.fetch(START, POLICY)
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_past_the_deadline_is_reported_instead(respx_mock, as_date):
    value = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    respx_mock.get(START).respond(429, headers={"retry-after": value})
    error = refusal(START, POLICY)
    assert (error.code, error.attempts) == ("rate_limited", 1)
    assert error.retry_after == pytest.approx(600, abs=30)


@pytest.mark.parametrize("value", ["soon", "-1", "1e3", "Mon, 99 Jan 99999999999999 00:00:00 GMT"])
def test_a_bad_retry_after_is_ignored(value):
    assert retry.status_error(429, {"retry-after": value}).retry_after is None


@pytest.mark.parametrize("status", [200, 403, 503])
def test_a_bot_wall_is_named_and_not_retried(respx_mock, status):
    wall = "<title>Just a moment...</title><body>Enable JavaScript and cookies to continue"
    route = respx_mock.get(START).respond(status, html=wall)
    error = refusal(START, POLICY)
    assert (error.code, error.http_status, route.call_count) == ("bot_challenge", status, 1)
