"""Stylesheets fetched from a real server: what a browser would apply, and what a site's pages cost."""

import base64
import hashlib
import threading

import pytest

import safefetch
from safefetch.transport.client import resource_memory

CSS = "text/css"
HIDES = ".gone { display: none }"
DIGEST = base64.b64encode(hashlib.sha384(HIDES.encode()).digest()).decode()
LONG_CHAIN = "p{color:var(--v0);" + "".join(f"--v{n}:var(--v{n + 1});" for n in range(100)) + "}"
BODY = "<p>Boats leave at dawn.</p><p class=gone>Tide tables.</p>"


def link(href, attributes=""):
    return f'<link rel="stylesheet" href="{href}" {attributes}>'


def fetch(site, head, *others, doctype="<!doctype html>", **tables):
    url = site.add("/docs/page", f"{doctype}{head}{BODY}")
    return safefetch.fetch(url, site.policy(*others, **tables), mode="full")


def outcome(page):
    assert "Boats" in page.content
    if "styles_incomplete" in [warning.code for warning in page.warnings]:
        return "unread" if "Tide" in page.content else "applied, and another unread"
    return "ignored" if "Tide" in page.content else "applied"


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ({}, "applied"),
        ({"content_type": "TEXT/CSS; charset=utf-8"}, "applied"),
        ({"content_type": None}, "applied"),
        ({"content_type": "text/css, text/css"}, "applied"),
        ({"content_type": "*/*"}, "applied"),
        ({"content_type": "text/css;charset=utf-8, text/html"}, "ignored"),
        ({"content_type": None, "headers": {"x-content-type-options": "nosniff"}}, "ignored"),
        ({"content_type": "text/html"}, "ignored"),
        ({"status": 404}, "unread"),
        ({"status": 503}, "unread"),
    ],
)
def test_status_and_type_count_as_in_a_browser(site, response, expected):
    site.add("/docs/site.css", HIDES, **{"content_type": CSS} | response)
    assert outcome(fetch(site, link("site.css"))) == expected


def test_quirks_mode_forgives_the_type_of_its_own_origins_sheet_only(site, other_site):
    own, foreign = (each.add("/a.css", HIDES, content_type="text/plain") for each in (site, other_site))
    assert outcome(fetch(site, link(own), doctype="")) == "applied"
    assert outcome(fetch(site, link(foreign), other_site, doctype="")) == "ignored"


@pytest.mark.parametrize(
    ("attributes", "headers", "expected"),
    [
        ("", {}, "applied"),
        ("", {"cross-origin-resource-policy": "same-origin"}, "ignored"),
        ("", {"cross-origin-resource-policy": "same-site"}, "ignored"),
        ("crossorigin", {}, "unread"),
        ("crossorigin=use-credentials", {"access-control-allow-origin": "*"}, "unread"),
        (f'integrity="sha384-{DIGEST}"', {"access-control-allow-origin": "*"}, "ignored"),
        (f'crossorigin integrity="sha384-{DIGEST}"', {"access-control-allow-origin": "*"}, "applied"),
        ('crossorigin integrity="sha384-AAAA"', {"access-control-allow-origin": "*"}, "ignored"),
    ],
)
def test_another_origins_sheet(site, other_site, attributes, headers, expected):
    url = other_site.add("/a.css", HIDES, content_type=CSS, headers=headers)
    assert outcome(fetch(site, link(url, attributes), other_site)) == expected


def test_an_import_starts_from_where_its_sheet_was_redirected_to(site):
    site.add("/v2/theme.css", '@import "parts/a.css";', content_type=CSS)
    site.add("/v2/parts/a.css", f"@import url(../theme.css); {HIDES}", content_type=CSS)
    assert outcome(fetch(site, link(site.redirect("/theme.css", "/v2/theme.css")))) == "applied"


def test_only_sheets_in_force_are_requested_and_with_no_referer(site):
    site.add("/a.css", HIDES, content_type=CSS)
    unused = link("/b.css", "media=print") + link("/b.css", "disabled") + link(f"http://{site.host}/b.css")
    assert outcome(fetch(site, link("/a.css") + unused)) == "applied, and another unread"
    (request,) = [request for request in site.requests if request.path.endswith(".css")]
    assert request.headers["accept"].startswith(CSS)
    assert "referer" not in request.headers


def test_the_policy_can_turn_them_off(site):
    url = site.add("/a.css", HIDES, content_type=CSS)
    assert outcome(fetch(site, link(url), extraction={"linked_styles": False})) == "unread"
    assert site.hits("/a.css") == 0


def test_they_are_fetched_side_by_side(site):
    together = threading.Barrier(5, timeout=2)
    url = site.route("/a.css", lambda request: (together.wait(), request.respond(HIDES, 200, CSS)))
    assert outcome(fetch(site, "".join(link(f"{url}?{number}") for number in range(5)))) == "applied"


@pytest.mark.parametrize("css", [" " * 30_000 + HIDES, "a{" * 100 + HIDES, LONG_CHAIN])
def test_one_that_is_too_large_or_too_complex_does_not_fail_the_page(site, css):
    url = site.add("/a.css", css, content_type=CSS)
    assert outcome(fetch(site, link(url), limits={"max_bytes": 100_000})) == "unread"


def test_a_slow_one_leaves_time_for_the_others_imports_and_delays_one_page_only(site, monkeypatch):
    monkeypatch.setattr(resource_memory, "_SLOW_SECONDS", 0.1)
    release = threading.Event()
    site.add("/b.css", HIDES, content_type=CSS)
    head = link(site.route("/slow.css", lambda _: release.wait(30)))
    head += link(site.add("/a.css", '@import "b.css";', content_type=CSS))
    with safefetch.Fetcher(site.policy(limits={"timeout": 4})) as fetcher:
        pages = [fetcher.fetch(site.add(path, head + BODY), "full") for path in ("/one", "/two")]
    release.set()
    assert list(map(outcome, pages)) == ["applied, and another unread"] * 2
    assert site.hits("/slow.css") == 1


@pytest.mark.parametrize(
    ("response", "tables", "arguments", "requests"),
    [
        ({}, {}, {}, 1),
        ({"headers": {"cache-control": "max-age=600"}}, {}, {}, 1),
        ({"status": 404}, {}, {}, 1),
        ({"status": 503}, {}, {}, 2),
        ({"headers": {"cache-control": "no-store"}}, {}, {}, 2),
        ({"headers": {"cache-control": "public, max-age=0"}}, {}, {}, 2),
        ({"headers": {"cache-control": "max-age=600", "age": "600"}}, {}, {}, 2),
        ({"headers": {"expires": "0"}}, {}, {}, 2),
        ({}, {"cache": {"enabled": False}}, {}, 2),
        ({}, {}, {"cache": False}, 2),
    ],
)
def test_requests_for_two_pages_of_a_site(site, response, tables, arguments, requests):
    head = link(site.add("/a.css", HIDES, content_type=CSS, **response))
    with safefetch.Fetcher(site.policy(**tables)) as fetcher:
        pages = [fetcher.fetch(site.add(path, head + BODY), "full", **arguments) for path in ("/one", "/two")]
    assert outcome(pages[0]) == outcome(pages[1])
    assert site.hits("/a.css") == requests


def test_a_sheet_that_only_waited_behind_slow_ones_is_asked_for_again(site, monkeypatch):
    monkeypatch.setattr(resource_memory, "_SLOW_SECONDS", 0.1)
    release = threading.Event()
    slow = link(site.route("/slow.css", lambda _: release.wait(30)))
    good = link(site.add("/a.css", HIDES, content_type=CSS))
    policy = site.policy(limits={"timeout": 4}, politeness={"connections_per_host": 1})
    with safefetch.Fetcher(policy) as fetcher:
        pages = [
            fetcher.fetch(site.add("/" + path, head + BODY), "full")
            for path, head in (("a", slow + good), ("b", good))
        ]
    release.set()
    assert list(map(outcome, pages)) == ["unread", "applied"]


def test_one_that_redirects_to_plain_http_is_unread(site):
    plain = site.add("/a.css", HIDES, content_type=CSS).replace("https:", "http:")
    assert outcome(fetch(site, link(site.redirect("/b.css", plain)))) == "unread"


def test_a_refresh_is_followed_after_the_stubs_sheets_have_had_their_share(site):
    target = site.add("/new", BODY)
    stub = f'<meta http-equiv=refresh content="0;url={target}">' + "".join(link(f"/{n}") for n in range(64))
    assert safefetch.fetch(site.add("/old", stub + "Moved"), site.policy()).provenance.final_url == target


def test_refusals_and_failures_are_in_the_audit_log(site, tmp_path):
    url = site.add("/page", link(f"https://{site.host}:1/a.css?secret") + link("/none.css") + BODY)
    with safefetch.Fetcher(site.policy(), audit_log=tmp_path / "log") as fetcher:
        fetcher.fetch(url)
    log = (tmp_path / "log").read_text()
    assert (log.count("subrequest_denied"), log.count("subrequest_failed"), log.count("secret")) == (1, 1, 0)


def test_a_remembered_sheet_still_passes_the_rules_for_each_page(site, other_site, monkeypatch):
    monkeypatch.setenv("TOKEN", "sesame-sesame")
    page = link(site.add("/a.css", HIDES, content_type=CSS)) + BODY
    policy = site.policy(other_site, credentials=[{"origin": site.origin, "env": "TOKEN"}])
    with safefetch.Fetcher(policy) as fetcher:
        assert outcome(fetcher.fetch(site.add("/page", page), "full")) == "applied"
        assert outcome(fetcher.fetch(other_site.add("/page", page), "full")) == "unread"
