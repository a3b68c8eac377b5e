import json

import jsonschema
import pytest

from safefetch.fetching.fetcher import AsyncFetcher
from tests.outside_page import FACT, page_with

PAGE = "<title>Tides</title><h1>Tides</h1><p>The moon pulls the sea.</p><p id=b>Winds matter less.</p>"


def conforms(service, response):
    """Check a response against what the service's own OpenAPI document promises for its status."""
    document = service.get("/openapi.json").json()
    promised = document["paths"]["/v1/fetch"]["post"]["responses"][str(response.status_code)]
    jsonschema.validate(response.json(), {**document, **promised["content"]["application/json"]["schema"]})
    return response.json()


def test_a_page_comes_back_as_evidence(site, start):
    service, url = start(), site.add("/", PAGE)
    page = conforms(service, service.fetch(url))
    assert (page["status"], page["trust"], page["title"]) == ("ok", "untrusted", "Tides")
    assert "The moon pulls the sea." in page["content"]
    assert page["provenance"]["final_url"] == url
    assert service.fetch(url, selector="#b", mode=None).json()["content"].strip() == "Winds matter less."
    assert service.fetch(url, start_index=2, max_length="5").json()["content"] == page["content"][2:7]


def test_a_caller_can_bypass_the_cache(site, start):
    service, url = (
        start(),
        site.add("/", "text", content_type="text/plain", headers={"cache-control": "max-age=60"}),
    )
    cached = [service.fetch(url, cache=cache).json()["provenance"]["cached"] for cache in (True, True, False)]
    assert cached == [False, True, False]


def test_error_kinds_map_to_statuses(site, start, held):
    service = start(site.policy(limits={"retries": 0, "timeout": 1}))
    cases = {
        "not a url": (400, "invalid_url"),
        "https://127.0.0.2/": (403, "private_address"),
        site.url("/missing"): (502, "http_error"),
        site.add("/down", "", 503): (502, "server_error"),
        site.add("/busy", "", 429, headers={"retry-after": "7"}): (429, "rate_limited"),
        held.url: (504, "deadline_exceeded"),
    }
    responses = {url: service.fetch(url) for url in cases}
    assert {
        url: (r.status_code, conforms(service, r)["error"]["code"]) for url, r in responses.items()
    } == cases
    assert responses[site.url("/busy")].headers["retry-after"] == "7"
    assert responses[site.url("/missing")].json()["error"]["http_status"] == 404


def test_callers_cannot_loosen_the_policy(site, start):
    service, url = start(site.policy(extends="strict")), site.add("/", PAGE)
    for field in ("policy", "network", "limits", "timeout", "max_bytes", "on_redirect", "allow_private_ips"):
        response = service.fetch(url, **{field: "default"})
        assert response.status_code == 400
        assert field in response.json()["error"]["message"]
    assert service.fetch(url, mode="raw").json()["error"]["code"] == "mode_not_allowed"
    assert site.connections == 0


def test_malformed_bodies_are_explained(site, start):
    service = start()
    for body in (b"", b"[]", b"{", b"{}", b"\xff", b"[" * 60_000, b'{"url": 5}', b'{"url": "\\ud800"}'):
        response = service.post("/v1/fetch", content=body)
        assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_arguments")
    saved_by_notepad = json.dumps({"url": site.add("/", PAGE)}).encode("utf-8-sig") + b"\r\n"
    assert service.post("/v1/fetch", content=saved_by_notepad).status_code == 200


@pytest.mark.parametrize(("path", "status"), [("/v1/fetch", 405), ("/v2/fetch", 404)])
def test_wrong_routes_have_the_same_shape(start, path, status):
    response = start().get(path)
    assert (response.status_code, response.json()["error"]["code"]) == (status, "unknown_route")


def test_a_bug_is_a_500_that_reveals_nothing_and_frees_its_slot(site, start, monkeypatch):
    async def broken(*arguments, **options):
        raise RuntimeError("internal detail")

    monkeypatch.setattr(AsyncFetcher, "fetch", broken)
    service = start()
    response = service.fetch(site.url("/"), headers={"connection": "close"})
    assert conforms(service, response)["error"]["code"] == "internal_error"
    assert "internal detail" not in response.text
    assert service.metric("safefetch_running") == 0


def test_metrics_count_with_bounded_labels(site, start):
    service = start()
    service.fetch(site.add("/secret-page", "text", content_type="text/plain"))
    for number in range(3):
        service.get(f"/secret-{number}")
        service.fetch(site.url(f"/secret-{number}"))
    assert service.metric('safefetch_fetches_total{outcome="ok"}') == 1
    assert service.metric('safefetch_fetches_total{outcome="http_error"}') == 3
    assert service.metric('safefetch_requests_total{route="other",status="404"}') == 3
    assert service.metric('safefetch_request_seconds_count{route="/v1/fetch"}') == 4
    assert "secret" not in service.get("/metrics").text
    assert site.host not in service.get("/metrics").text


def test_a_trailing_slash_is_served_and_never_redirected(site, start):
    service = start()
    service.headers.update({"x-forwarded-proto": "https", "accept": "application/json"})
    assert service.post("/v1/fetch/", json={"url": site.add("/", PAGE)}).json()["title"] == "Tides"
    listed = service.post("/mcp/", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    assert listed.json()["result"]["tools"][0]["name"] == "fetch"
    paths = ["/healthz/", "/metrics//", "/openapi.json/", "/healthz%2F", "/", "/v1/", "/healthz%0A/x"]
    assert [service.get(path).status_code for path in paths] == [200, 200, 200, 200, 404, 404, 404]


@pytest.mark.parametrize("mode", ["main", "lean"])
def test_a_query_finds_text_outside_the_main_content_and_can_be_read_on(site, start, mode):
    service, url = start(), site.add("/", page_with(head="<link rel=canonical href=/tides>"))
    page = conforms(service, service.fetch(url, mode=mode))
    assert "fishermen" in page["content"] and FACT not in page["content"]
    assert page["canonical_url"] == site.url("/tides")
    (passage,) = conforms(service, service.fetch(url, mode=mode, query="Fridays"))["passages"]
    assert passage["outside_main"]
    assert FACT in service.fetch(url, mode=mode, start_index=passage["start_index"]).json()["content"]


def test_links_can_be_dropped_or_listed(site, start):
    service, charts = start(), site.url("/charts")
    url = site.add("/", "<p>See <a href=/charts>the charts</a> and <a href=#top>the top</a>.")
    page = service.fetch(url).json()
    assert page["content"].strip() == f"See [the charts]({charts}) and the top." and "links" not in page
    page = conforms(service, service.fetch(url, links=False, list_links=True))
    assert page["content"].strip() == "See the charts and the top."
    assert page["links"] == [{"url": charts, "text": "the charts", "in_content": True}]
