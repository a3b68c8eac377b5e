"""The fetch tool's `links` and `selector`, and the size of its results."""

import contextvars
import gc
import json
import math

import pytest

from safefetch import AsyncFetcher
from safefetch.agent.result_size import MAX_RESULT_BYTES
from safefetch.fetching.kept_page import KeptPage
from tests.outside_page import page_with

GUIDE = "<main><h1>Guide</h1>" + "".join(
    f"<h2 id=s{n}>Section {n}</h2><p>Boat{n} leaves from <a href='/piers/{n}/{'x' * 60}'>pier {n}</a> "
    "at dawn, as <a href=#s0>the start</a> says."
    f"<table><tr><th>Port<th>Fee<tr><td><a href=/p{n}>Port{n}</a><td>{n}</table>"
    for n in range(12)
)


def fetch(chat, url, **arguments):
    return chat.call("fetch", {"url": url, **arguments})


def codes(result):
    return [warning.code for warning in result.evidence.warnings]


def slices(chat, url, **arguments):
    results = [fetch(chat, url, **arguments)]
    while (index := results[-1].evidence.next_index) is not None:
        results.append(fetch(chat, url, start_index=index, **arguments))
    return results


def test_links_to_the_same_page_are_left_out(site, start):
    links = "<a href=#a>one</a> <a href=/a#b>two</a> <a href=''>three</a> <a href='?b#c'>four</a>"
    url = site.add("/a", f"<p>{links}")
    assert fetch(start(), url).evidence.content.strip() == f"one two three [four]({url}?b#c)"


def test_a_fragment_under_another_base_leads_to_another_page(site, start):
    url = site.add("/a", "<base href=/b><p><a href=#c>there</a>")
    assert f"[there]({site.url('/b')}#c)" in fetch(start(), url).text


@pytest.mark.parametrize(
    "view", [{"links": False}, {"selector": "h2, p"}, {"links": False, "selector": "h2, p", "mode": "html"}]
)
def test_every_index_works_in_a_view_and_the_page_is_requested_once(site, start, view):
    chat, url = start(), site.add("/", GUIDE)
    whole = fetch(chat, url, **view).evidence
    assert ("/piers/" in whole.content) == view.get("links", True)
    parts = [result.evidence for result in slices(chat, url, max_length=300, **view)]
    assert "".join(part.content for part in parts) == whole.content
    assert all(100 <= len(part.content) <= 300 for part in parts[:-1])
    heading = parts[0].outline[-1]
    assert fetch(chat, url, start_index=heading.start_index, **view).evidence.text.startswith(heading.title)
    assert fetch(chat, f"{url}#s7", **view).evidence.text.startswith("Section 7")
    found = fetch(chat, url, query="Boat9", **view).evidence
    assert ("/piers/" in found.content) == view.get("links", True)
    assert "Boat9" in fetch(chat, url, start_index=found.passages[0].start_index, **view).evidence.text[:30]
    quote = chat.verify_quote(whole.id, "Boat3 leaves from pier 3 at dawn")
    assert fetch(chat, url, start_index=quote.start_index, **view).evidence.text.startswith("Boat3")
    assert site.hits("/") == 1


def test_an_index_means_the_same_with_links_and_without(site, start):
    chat, url = start(), site.add("/", GUIDE)
    heading = fetch(chat, url, max_length=300).evidence.outline[-1]
    result = fetch(chat, url, start_index=heading.start_index, links=False)
    assert result.evidence.text.startswith(heading.title)
    total = result.evidence.total_length
    assert f"Characters {heading.start_index} to {total} of {total}: this is the end." in result.text


def test_a_server_cannot_tell_the_view(site, start):
    url = site.add("/", GUIDE)
    for view in ({}, {"selector": "table", "links": False}):
        assert fetch(start(), url, **view).ok
    plain, viewed = (request.headers.items() for request in site.requests if request.path == "/")
    assert plain == viewed


def test_only_links_that_were_really_shown_can_be_followed_and_no_view_lowers_their_price(site, start):
    chat = start(private=True, conversation={"link_budget_bits": 64})
    url, ferries = site.add("/", page_with()), site.add("/ferries", "Some text.")
    assert "Ferries" in fetch(chat, url, selector="nav", links=False).text
    assert "Ferries" in fetch(chat, url, query="Ferries", links=False).text
    assert fetch(chat, ferries).rule == "unlisted_url"
    assert ferries in fetch(chat, url, selector="a[href='/ferries']").text
    assert fetch(chat, site.url("/weather")).rule == "unlisted_url"
    assert fetch(chat, ferries).rule == "shown_link"
    assert chat.state()["bits_spent"] == math.log2(3 + 1)


def test_a_selector_cannot_cut_a_url_of_its_own_out_of_the_page(site, start):
    chat, cut = start(private=True, conversation={"link_budget_bits": 64}), site.url("/a")
    url = site.add("/", f"<p><span>{cut}</span>bc</p>")
    assert fetch(chat, url, selector="span").evidence.text == cut
    assert fetch(chat, cut).rule == "unlisted_url"


@pytest.mark.parametrize("selector", [".x", "script", "p:has(.x)", "html:has(meta[content^=S])"])
def test_a_selector_finds_nothing_that_is_concealed(site, start, selector):
    site.add("/s.css", ".x { display: none }", content_type="text/css")
    head = "<link rel=stylesheet href=/s.css><meta name=a content=SECRET>"
    chat, url = start(), site.add("/", f"{head}<p>Seen <b class=x>SECRET</b><script>SECRET</script>")
    assert fetch(chat, url, selector=selector).error.code == "no_text"
    assert fetch(chat, url, selector="p").evidence.text == "Seen"
    assert site.hits("/") == site.hits("/s.css") == 1


@pytest.mark.parametrize(
    ("markup", "probe"),
    [
        ("<input type=HIDDEN value=SECRET>", "[value^=S]"),
        ("<input type=password value=SECRET>", "[VALUE^=S]"),
        ("<meta itemprop=token content=SECRET>", "[content^=S]"),
        ("<link itemprop=next href=SECRET>", "[href^=S]"),
        ("<iframe srcdoc=SECRET></iframe>", "[srcdoc^=S]"),
        ("", "head[data-token^=S]"),
    ],
)
def test_a_selector_cannot_test_a_value_that_is_never_drawn(site, start, markup, probe):
    html = f"<head data-token=SECRET></head><p>Seen {markup}<input value=Typed>"
    chat, url = start(), site.add("/", html)
    for selector in (probe, f":has({probe})"):
        assert fetch(chat, url, selector=selector).error.code == "no_text"
    assert fetch(chat, url, selector="p:has([value=Typed])").evidence.text.startswith("Seen")


def test_a_selection_is_scrubbed_of_a_credential_that_has_since_been_replaced(site, start, monkeypatch):
    monkeypatch.setenv("SITE_TOKEN", "Bearer abcdefghijklmnop")
    chat = start(credentials=[{"origin": site.origin, "header": "Authorization", "env": "SITE_TOKEN"}])
    url = site.add("/", "<p>You sent &#97;bcdefghijklmnop")
    assert "REDACTED" in fetch(chat, url).text
    monkeypatch.setenv("SITE_TOKEN", "Bearer another-token-now")
    assert "REDACTED" in fetch(chat, url, selector="p").text


def test_a_selector_that_cannot_be_applied_says_why(site, start, page):
    chat, url = start(), site.add("/", GUIDE)
    assert "raw mode" in fetch(chat, url, selector="p", mode="raw").error.message
    assert site.hits("/") == 0
    assert "not valid CSS" in fetch(chat, url, selector="//table").error.message
    assert "matches nothing" in fetch(chat, url, selector="video").error.message
    assert "Boat1" in fetch(chat, url, selector=" null ").text
    assert codes(fetch(chat, page("/notes"), selector="p")) == ["selector_ignored"]
    assert codes(fetch(chat, site.url("/notes"))) == []


def test_a_kept_body_counts_towards_the_memory_for_snapshots(site, start):
    chat = start(snapshot_bytes=150_000)
    first, second = (site.add(path, f"<p>Short.<script>{'x' * 100_000}</script>") for path in ("/a", "/b"))
    assert [fetch(chat, url).rule for url in (first, second, second, first)] == [
        "open",
        "open",
        "snapshot",
        "open",
    ]


def test_a_kept_body_is_freed_with_its_snapshot(site, start, monkeypatch):
    contexts, original = [], AsyncFetcher.fetch

    def keep_context_as_a_timer_does(*arguments, **options):
        contexts.append(contextvars.copy_context())
        return original(*arguments, **options)

    monkeypatch.setattr(AsyncFetcher, "fetch", keep_context_as_a_timer_does)
    chat, first = start(snapshot_bytes=1), site.add("/first", "<p>The first page.")
    assert fetch(chat, first).ok
    assert fetch(chat, site.add("/second", "<p>The second page.")).ok
    gc.collect()
    assert first not in [each.job.options.url for each in gc.get_objects() if type(each) is KeptPage]


def test_a_selection_can_be_quoted_after_its_page_is_fetched_again(site, start, clock):
    chat, url = start(), site.add("/", GUIDE)
    table = fetch(chat, url, selector="table").evidence
    clock.ahead = 600
    assert codes(fetch(chat, url)) == ["refetched"]
    assert chat.verify_quote(table.id, "Port3")


def test_an_approval_and_a_grant_that_were_saved_without_the_view_arguments_still_run(site, start, page):
    chat, later = start(private=True), start(private=True)
    chat.mark_untrusted()
    chat.grant("fetch", url=page("/granted"))
    assert fetch(chat, page("/asked")).approval
    saved = chat.state()
    (call,) = (pending["call"] for pending in saved["pending"].values())
    for field in ("arguments", "sent"):
        kept = {
            name: value
            for name, value in json.loads(call[field]).items()
            if name not in ("links", "selector")
        }
        call[field] = json.dumps(kept)
    later.restore(saved)
    assert later.approve(later.pending[0].id).ok
    assert fetch(later, site.url("/granted"), links=False).rule == "granted"


@pytest.mark.parametrize("words", ["潮水慢慢上涨。", "прилив ", "𠀀𠀁𠀂", '"\\"'])
def test_a_default_slice_fits_every_host_in_any_script(site, start, words):
    html = f"<title>{words * 80}</title>" + f"<h2>{words * 20}</h2><p>{words * (700 // len(words))}" * 30
    chat, url = start(), site.add("/", html, content_type="text/html; charset=utf-8")
    results = slices(chat, url, mode="full")
    sizes = [len(json.dumps(result.text, ensure_ascii=False).encode()) for result in results]
    assert MAX_RESULT_BYTES // 2 < max(sizes) <= MAX_RESULT_BYTES
    whole = fetch(chat, url, mode="full", max_length=100_000).evidence
    assert whole.next_index is None
    assert "".join(result.evidence.content for result in results) == whole.content
