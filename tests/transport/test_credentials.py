import base64
import json
import logging
from urllib.parse import quote

import pytest

import safefetch
from safefetch.testing import LocalSite
from tests.helpers import TEXT, refusal

TOKEN = "open_sesame/42+x"


@pytest.fixture
def policy(site, other_site, monkeypatch):
    monkeypatch.setenv("SITE_AUTH", f" Bearer {TOKEN}\r\n")
    return site.policy(other_site, credentials=[{"origin": site.origin, "env": "SITE_AUTH"}])


def sent(site):
    return {request.path: request.headers["authorization"] for request in site.requests}


def test_they_go_only_on_a_chain_that_began_at_the_origin_and_never_left(site, other_site, policy):
    site.add("/back", "hello", content_type=TEXT)
    other_site.redirect("/away", site.url("/back"))
    safefetch.fetch(site.redirect("/start", site.redirect("/next", other_site.url("/away"))), policy)
    bearer = f"Bearer {TOKEN}"
    assert sent(site) == {"/robots.txt": None, "/start": bearer, "/next": bearer, "/back": None}
    assert not any(sent(other_site).values())


def test_another_site_cannot_aim_them(site, other_site, policy):
    safefetch.fetch(other_site.redirect("/", site.add("/page", "hello", content_type=TEXT)), policy)
    assert sent(site)["/page"] is None


def test_another_port_is_another_origin(site, policy):
    with LocalSite(site.host) as neighbour:
        both = site.policy(neighbour, credentials=policy.credentials)
        safefetch.fetch(neighbour.add("/", "hello", content_type=TEXT), both)
    assert sent(neighbour)["/"] is None


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (f"you sent Bearer {TOKEN}", TEXT),
        (json.dumps(TOKEN).replace("/", "\\/"), "application/json"),
        (f"{quote(TOKEN, safe='')} {base64.b64encode(TOKEN.encode()).decode()}", TEXT),
        (TOKEN.encode("utf-16"), TEXT),
        ("<title>open_ses&#97;me/42+x</title><p>open_<span>sesame</span>/42+x", "text/html"),
        ("hello", f"text/plain; note={TOKEN}"),
    ],
)
def test_an_echo_is_scrubbed_from_evidence_and_logs(site, policy, caplog, body, content_type):
    caplog.set_level(logging.DEBUG)
    seen = safefetch.fetch(site.add("/", body, content_type=content_type), policy).model_dump_json()
    assert "REDACTED" in seen
    assert "sesame" not in seen + caplog.text
    assert base64.b64encode(TOKEN.encode()).decode()[:16] not in seen


@pytest.mark.parametrize("mode", ["full", "html"])
@pytest.mark.parametrize("arguments", [{}, {"max_length": 300}, {"query": "key"}])
def test_markup_cannot_hide_an_echo_from_titles_or_plain_text(site, policy, mode, arguments):
    url = site.add("/", "<h2>key &amp; open_ses<code>ame</code>/42+x end</h2>" + "<p>The key is above." * 50)
    page = safefetch.fetch(url, policy, mode=mode, **arguments)
    assert "key & REDACTEDXXXXXXXX end" in page.text
    assert "sesame" not in str(page) + page.text + page.model_dump_json()


def test_an_echo_is_not_written_to_the_cache(site, policy, tmp_path):
    url = site.add("/", TOKEN, content_type=TEXT, headers={"cache-control": "max-age=60", "etag": TOKEN})
    safefetch.fetch(url, policy.replace(cache={"directory": tmp_path}))
    (entry,) = tmp_path.iterdir()
    assert b"sesame" not in entry.read_bytes()


def test_a_redirect_cannot_carry_one_away(site, other_site, policy):
    error = refusal(site.redirect("/", other_site.url(f"/?t={quote(TOKEN)}")), policy)
    assert (error.code, other_site.connections) == ("secret_in_url", 0)


def test_a_missing_variable_is_named(site, policy, monkeypatch):
    monkeypatch.delenv("SITE_AUTH")
    error = refusal(site.url(), policy)
    assert (error.code, site.hits("/")) == ("invalid_policy", 0)
    assert "SITE_AUTH" in error.hint


def test_a_variable_that_is_not_text_is_named(site, policy, monkeypatch):
    monkeypatch.setenv("SITE_AUTH", "caf\udce9 token")
    assert "SITE_AUTH" in refusal(site.url(), policy).hint
