"""Asking again gives today's page, and reading on gives the text that its indexes refer to."""

import pytest

from safefetch.agent.snapshots import RECENT_SECONDS

LATER = RECENT_SECONDS + 1


@pytest.fixture
def publish(site):
    """Serves a page that any cache may keep for a year."""
    headers = {"cache-control": "s-maxage=31536000"}
    return lambda text: site.add("/news", text, content_type="text/plain", headers=headers)


def read(chat, url, **arguments):
    evidence = chat.call("fetch", {"url": url, **arguments}).evidence
    return evidence.content.strip(), [notice.code for notice in evidence.warnings]


@pytest.mark.parametrize("snapshot_ttl", [None, 60, 86_400])
@pytest.mark.parametrize(("today", "warning"), [("Old news.", "refetched"), ("New news.", "page_changed")])
@pytest.mark.parametrize("query", [None, "news"])
def test_asking_again_asks_the_server(site, start, publish, clock, snapshot_ttl, today, warning, query):
    chat = start(cache={"enabled": True}, snapshot_ttl=snapshot_ttl)
    read(chat, publish("Old news."))
    clock.ahead = LATER
    content, warnings = read(chat, publish(today), query=query)
    assert today in content
    assert (warnings, site.hits("/news")) == ([warning], 2)


def test_only_the_call_that_asked_the_server_says_unchanged(site, start, publish, clock):
    chat, url = start(), publish("Old news.")
    read(chat, url)
    clock.ahead = LATER
    assert [read(chat, url)[1] for _ in range(2)] == [["refetched"], []]
    assert site.hits("/news") == 2


def test_reading_on_keeps_its_text_until_the_page_is_asked_for_again(start, publish, clock):
    chat, url = start(), publish("Old news of Monday.")
    first = chat.call("fetch", {"url": url}).evidence
    clock.ahead = LATER
    publish("New news of Friday.")
    assert read(chat, url, start_index=4) == ("news of Monday.", [])
    read(chat, url)
    assert read(chat, url, start_index=4) == ("news of Friday.", ["page_changed"])
    assert chat.verify_quote(first.id, "news of Monday")


@pytest.mark.parametrize("snapshot_ttl", [None, 60])
@pytest.mark.parametrize("again", ["/go", "/news"])
def test_reading_on_at_a_redirects_target_hears_of_a_change(site, start, publish, clock, snapshot_ttl, again):
    chat, url = start(cache={"enabled": True}, snapshot_ttl=snapshot_ttl), publish("Old news of Monday.")
    read(chat, site.redirect("/go", url))
    clock.ahead = LATER
    publish("New news of Friday.")
    read(chat, site.url(again))
    assert read(chat, url, start_index=4) == ("news of Friday.", ["page_changed"])


def test_a_restored_conversation_asks_the_server_too(start, publish, tmp_path):
    first, second = (start(cache={"enabled": True, "directory": tmp_path}) for _ in "ab")
    read(first, publish("Old news."))
    second.restore(first.state())
    assert read(second, publish("New news.")) == ("New news.", ["page_changed"])


def test_asking_again_passes_the_gate(site, start, publish, clock):
    chat, url = start(private=True), publish("Old news.")
    read(chat, url)
    clock.ahead = LATER
    assert chat.call("fetch", {"url": url}).rule == "unlisted_url"
    assert site.hits("/news") == 1


def test_at_a_limit_the_old_copy_is_given_as_old(start, publish, clock):
    chat = start(conversation={"max_fetches": 1})
    read(chat, publish("Old news."))
    clock.ahead = LATER
    assert read(chat, publish("New news.")) == ("Old news.", ["not_refreshed"])
