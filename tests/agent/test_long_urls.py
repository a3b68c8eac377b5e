"""A URL of the greatest length that the guard allows works wherever a short one does."""

import asyncio
import json
import threading

from safefetch.agent import state as limits
from safefetch.agent.conversation import Conversation
from safefetch.agent.links import urls_not_echoed
from safefetch.policy.target import MAX_URL_LENGTH


def longest(url):
    return f"{url}?signature=".ljust(MAX_URL_LENGTH - 3, "x") + "end"


def test_a_long_link_is_shown_asked_about_whole_stored_and_cited(site, page, start):
    first, second, url = start(private=True), start(), longest(page("/file"))
    first.call("fetch", {"url": page("/menu", f"Get {url} today.")})
    asked = first.call("fetch", {"url": url})
    assert asked.rule == "link_budget"
    assert f'url = "{url}"' in asked.approval.preview
    second.restore(json.dumps(first.state()))
    assert second.approve(asked.approval.id).ok
    assert site.url(site.requests[-1].path) == url
    assert second.clean_answer(f"[file]({url}) {url}") == f"[file]({url}) {url}"


def test_the_users_long_url_is_given_and_a_longer_one_is_refused(page, start):
    chat, url = start(private=True), longest(page("/file"))
    chat.mark_untrusted()
    chat.add_user_message(f"Read {url}.")
    assert chat.call("fetch", {"url": url}).rule == "given"
    assert chat.call("fetch", {"url": url + "x"}).error.kind == "invalid_input"


def test_a_long_redirect_can_be_approved(site, page, start):
    chat, url = (
        start(private=True, conversation={"open_prefixes": [site.url("/docs/")]}),
        longest(page("/file")),
    )
    chat.mark_untrusted()
    approval = chat.call("fetch", {"url": site.redirect("/docs/go", url) + "#part"}).approval
    assert approval.arguments["url"] == url
    assert chat.approve(approval.id).ok


def test_long_urls_do_not_swell_the_state(monkeypatch):
    monkeypatch.setattr(limits, "MAX_URL_CHARACTERS", 3 * MAX_URL_LENGTH)
    chat, urls = Conversation(private=True), [longest(f"https://a.test/{number}") for number in range(10)]
    chat.add_user_message(" ".join(urls))
    assert list(chat.state()["given"]) == urls[-3:]


def test_acall_finds_a_tools_links_off_the_event_loop(start, monkeypatch):
    threads = []

    def scan(*texts):
        threads.append(threading.current_thread())
        return urls_not_echoed(*texts)

    monkeypatch.setattr("safefetch.agent.host_tool_handler.urls_not_echoed", scan)
    chat = start()
    chat.tool(effect="read", name="search")(lambda: "See https://found.test/a")
    asyncio.run(chat.acall("search", {}))
    assert list(chat.state()["shown"]) == ["https://found.test/a"]
    assert threads != [threading.current_thread()]
