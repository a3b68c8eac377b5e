"""Where pages may be rendered, scripts can read the fragment. The fetcher here records and never connects."""

import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.agent.conversation import Conversation
from safefetch.errors import FetchError
from safefetch.evidence.model import Evidence, Provenance
from safefetch.policy.models import Policy
from safefetch.policy.urls import parse_url
from safefetch.text.document import Document

APP, STATIC, SHORT, MENU = (f"https://{name}.test/" for name in ("app", "static", "short", "menu"))
OPEN = {"open_prefixes": [APP]}


class Web:
    """Calls `on_redirect` as the real fetcher does. Every page of app.test is rendered."""

    audit_log = None

    def __init__(self, when="needed", links=(), network=None, **rules):
        self.policy = Policy.load("default").replace(
            rendering={"when": when}, conversation=rules, network=network or {}
        )
        self.links, self.redirects, self.navigations, self.resources = links, {SHORT: APP}, {}, []
        self.downloads, self.scripts_saw, self.loaded, self.uncached = [], [], [], []

    async def fetch(self, url, mode, on_redirect, cache=True):
        target = parse_url(url)
        self.uncached += [] if cache else [url]
        while True:
            self.downloads.append(target.url)
            await asyncio.sleep(0)
            location = self.redirects.get(target.url)
            if (
                rendered := not location
                and target.host == "app.test"
                and self.policy.rendering.when != "never"
            ):
                self.render(target, on_redirect)
                location = self.navigations.get(target.url)
            if not location:
                break
            following = parse_url(location)
            target = replace(following, fragment=following.fragment or target.fragment)
            on_redirect(target)
        text = f"Route {target.fragment if rendered else ''}. {' '.join(self.links)}\n\n# Part\n\nThe rest."
        source = {"url": url, "final_url": target.url, "site": "", "content_type": "", "sha256": ""}
        provenance = Provenance(
            **source, bytes=0, http_status=200, fetched_at=datetime.now(UTC), rendered=rendered
        )
        return Evidence.from_document(Document(text), provenance)

    def render(self, target, on_redirect):
        on_redirect(replace(target, is_rendered=True))
        self.scripts_saw.append(target.fragment)
        for url in self.resources:
            try:
                on_redirect(replace(parse_url(url), is_resource=True))
            except FetchError:
                continue
            self.loaded.append(url)
        if target.fragment == "/broken":
            raise FetchError("extraction_failed", "The page crashed.")


def exposed(web, message="", **options):
    chat = Conversation(private=True, fetcher=web, **options)
    chat.mark_untrusted()
    chat.add_user_message(message)
    return chat


def fetch(chat, url, **arguments):
    return chat.call("fetch", {"url": url, **arguments})


def fetch_at_once(chat, urls):
    async def calls():
        return await asyncio.gather(*(chat.acall("fetch", {"url": url}) for url in urls))

    return asyncio.run(calls())


@pytest.mark.parametrize(("gave", "other"), [("", "#secret"), ("#/a", "#secret"), ("#/a", "")])
@pytest.mark.parametrize("page", [APP, SHORT])
def test_a_given_url_covers_no_other_fragment(page, gave, other):
    web = Web()
    chat = exposed(web, page + gave)
    for _ in range(2):
        assert fetch(chat, page + other).rule == "unlisted_url"
    assert (web.downloads.count(page), web.scripts_saw) == (1, [])
    assert fetch(chat, page + gave).rule == "given"
    assert web.scripts_saw == [gave[1:]]


def test_an_approval_shows_runs_and_covers_its_own_fragment():
    web = Web()
    chat = exposed(web, APP)
    first, second = (fetch(chat, f"{APP}#/{route}").approval for route in "ab")
    assert f"{APP}#/b" in second.preview
    assert "Route /b" in chat.approve(second.id).text
    assert chat.pending == (first,) and not fetch(chat, f"{APP}#/a").ok
    assert web.scripts_saw == ["/b"]


def test_a_grant_covers_its_own_fragment():
    web = Web()
    chat = exposed(web)
    chat.grant("fetch", url=f"{APP}#/a", uses=2)
    chat.grant("fetch", url=f"{STATIC}#a")
    rules = [fetch(chat, url).rule for url in (f"{APP}#x", f"{APP}#y", f"{APP}#/a", f"{STATIC}#part")]
    assert rules == ["unlisted_url", "unlisted_url", "granted", "granted"]
    assert web.scripts_saw == ["/a"]


def test_a_shown_link_covers_its_own_fragment_and_each_is_a_choice():
    web = Web(links=[f"{APP}#/{route}" for route in "abc"], link_budget_bits=6)
    chat = exposed(web, APP)
    rules = [fetch(chat, APP + fragment).rule for fragment in ("", "#secret", "#/a", "#/b", "#/c")]
    assert rules == ["given", "unlisted_url", "shown_link", "shown_link", "link_budget"]
    assert chat.state()["bits_spent"] == 2 * log2(7)


def test_a_link_on_a_given_page_is_paid_for_once_the_page_turns_out_to_be_rendered():
    web = Web(links=[f"{APP}#/a"], link_budget_bits=6)
    chat = exposed(web, f"{MENU} {APP}")
    fetch(chat, MENU)
    assert fetch(chat, f"{APP}#/a").rule == "shown_link"
    assert (web.scripts_saw, chat.state()["bits_spent"]) == (["/a"], log2(3))


@pytest.mark.parametrize("budget", [1.6, 2.4, 3.3])
def test_stopping_before_the_scripts_is_within_the_link_budget(budget):
    pages, seen = [f"{APP}a", f"{APP}b"], set()
    choices = [page + fragment for page in pages for fragment in ("", "#secret")]
    for urls in product([None, *choices], repeat=2):
        web = Web(links=pages, link_budget_bits=budget)
        chat = exposed(web, MENU)
        for url in filter(None, (MENU, *urls)):
            fetch(chat, url)
        seen.add((*web.downloads, *web.scripts_saw))
    assert len(seen) <= 2**budget
    assert len(seen) > 1 or budget < log2(5)


def test_a_static_page_is_one_page_whatever_the_fragment():
    web = Web()
    chat = exposed(web, f"{STATIC}#intro")
    results = [*fetch_at_once(chat, [f"{STATIC}#part", f"{STATIC}#secret"]), fetch(chat, STATIC)]
    assert [result.rule for result in results] == ["given", "snapshot", "snapshot"]
    assert results[0].evidence.content.startswith("# Part")
    assert {result.evidence.provenance.url for result in results} == {STATIC}
    assert web.downloads == [STATIC]
    assert chat.clean_answer(f"[it]({STATIC}#secret)") == f"[it]({STATIC})"


def test_each_route_has_its_own_snapshot_and_version(clock):
    web = Web()
    chat = Conversation(private=False, fetcher=web)
    routes = ["/a", "", "part", "/a"]
    for _ in range(2):
        results = [fetch(chat, f"{APP}#{route}") for route in routes]
        assert [result.evidence.content.partition(".")[0] for result in results] == [
            f"Route {route}" for route in routes
        ]
        assert not any("page_changed" in result.text or "fragment" in result.text for result in results)
        clock.ahead += 400
    assert web.scripts_saw == routes[:3] * 2 and len(web.uncached) == 3


def test_a_route_that_leaves_for_a_static_page_answers_for_no_other():
    web = Web()
    web.navigations[APP] = STATIC
    chat = Conversation(private=False, fetcher=web)
    fetch(chat, f"{APP}#/a")
    web.navigations.clear()
    assert "Route /b" in fetch(chat, f"{APP}#/b").text


def test_parallel_calls_share_a_rendering_only_with_the_same_fragment():
    web = Web()
    chat = exposed(web, f"{APP}#/a {APP}#/b")
    a, same, b, secret = fetch_at_once(chat, [APP + end for end in ("#/a", "#/a", "#/b", "#secret")])
    assert "Route /a" in a.text and "Route /a" in same.text and "Route /b" in b.text
    assert secret.approval and web.scripts_saw == ["/a", "/b"]


def test_a_static_page_that_becomes_an_app_is_judged_again(clock):
    web = Web()
    chat = exposed(web, MENU)
    assert fetch(chat, f"{MENU}#secret").ok
    web.redirects[MENU], clock.ahead = APP, 400
    assert fetch(chat, f"{MENU}#secret").approval and not web.scripts_saw


def test_an_app_that_becomes_a_static_page_is_one_page_again(clock):
    web = Web()
    chat = exposed(web, f"{SHORT}#/a")
    fetch(chat, f"{SHORT}#/a")
    web.redirects[SHORT], clock.ahead = STATIC, 400
    assert "page_changed" in fetch(chat, f"{SHORT}#/a").text
    assert {fetch(chat, SHORT + end).rule for end in ("#/a", "#other")} == {"snapshot"}


def test_a_route_that_keeps_failing_stops_no_other():
    chat = Conversation(private=False, fetcher=Web())
    results = [fetch(chat, f"{APP}#/broken", max_length=100 + attempt) for attempt in range(4)]
    assert results[-1].rule == "repeated_failure"
    assert fetch(chat, f"{APP}#/a").ok


def test_under_an_open_prefix_scripts_reach_nothing_else_not_even_a_given_url():
    web = Web(**OPEN)
    web.resources = [f"{APP}app.js", STATIC, MENU]
    chat = exposed(web, f"{APP} {STATIC}")
    assert fetch(chat, f"{APP}#secret").rule == "open_prefix"
    assert web.loaded == [f"{APP}app.js"]
    web.navigations[f"{APP}secret"] = STATIC
    assert fetch(chat, f"{APP}secret").rule == "redirect_leaves_prefix"
    assert STATIC not in web.downloads
    web.loaded.clear()
    assert fetch(chat, APP).rule == "given" and web.loaded == web.resources


def test_a_fragment_does_not_follow_a_redirect_out_of_the_prefixes():
    web = Web(open_prefixes=[SHORT])
    result = fetch(exposed(web, APP), f"{SHORT}#secret")
    assert (result.rule, result.approval.arguments["url"]) == ("redirect_leaves_prefix", f"{APP}#secret")
    assert not web.scripts_saw


@pytest.mark.parametrize(("location", "asked"), [(APP, f"{SHORT}#/delete"), (f"{APP}#/delete", SHORT)])
def test_a_redirect_cannot_choose_the_route_of_a_sensitive_app(location, asked):
    web = Web(network={"private_hosts": [{"host": "app.test", "networks": ["10.0.0.0/8"]}]})
    web.redirects[SHORT] = location
    chat = Conversation(private=False, fetcher=web)
    chat.add_user_message(APP)
    assert fetch(chat, asked).rule == "redirect_to_sensitive" and not web.scripts_saw


def test_the_fetchers_policy_says_whether_pages_are_rendered():
    on, off = Web(), Web("never")
    chats = [exposed(on, APP, policy=off.policy), exposed(off, APP, policy=on.policy)]
    assert [fetch(chat, f"{APP}#secret").ok for chat in chats] == [False, True]
    assert ["JavaScript" in chat.tools[0].description for chat in chats] == [True, False]


@pytest.mark.parametrize(("saved_by", "restored_by"), list(product(["never", "needed"], repeat=2)))
def test_a_state_restores_with_rendering_on_or_off(saved_by, restored_by):
    chat, web = exposed(Web(saved_by), f"{APP}#/a {STATIC}#a"), Web(restored_by)
    fetch(chat, f"{APP}#/a")
    later = Conversation(private=False, fetcher=web)
    later.restore(json.dumps(chat.state()))
    assert fetch(later, f"{STATIC}#b").rule == "given"
    assert fetch(later, f"{APP}#secret").ok == (restored_by == "never")
    assert fetch(later, f"{APP}#/a").ok == ((saved_by, restored_by) != ("never", "needed"))


URLS = st.sampled_from(list(map("".join, product([APP, SHORT, STATIC], ["", "#/a", "#/b", "#secret"]))))
STEPS = st.tuples(st.lists(URLS, min_size=1, max_size=3), st.sampled_from([APP, STATIC]), st.booleans())


@given(
    gave=URLS, granted=URLS, shown=URLS, steps=st.lists(STEPS, max_size=5), memory=st.sampled_from([1, 10**6])
)
def test_no_sequence_of_calls_shows_scripts_a_fragment_that_was_not_admitted(
    gave, granted, shown, steps, memory
):
    web = Web(links=[shown], link_budget_bits=64)
    chat = exposed(web, f"{MENU} {gave}", snapshot_bytes=memory)
    chat.grant("fetch", url=granted)
    fetch(chat, MENU)
    admitted = {gave, granted, shown}
    for urls, web.redirects[SHORT], approves in steps:
        for url, result in zip(urls, fetch_at_once(chat, urls), strict=True):
            assert result.ok or result.approval
            if result.ok and result.evidence.provenance.rendered:
                assert result.evidence.content.startswith(f"Route {url.partition('#')[2]}. ")
        if approves and chat.pending:
            admitted.add(chat.pending[-1].arguments["url"])
            assert chat.approve(chat.pending[-1].id).ok
        assert set(web.scripts_saw) <= {url.partition("#")[2] for url in admitted if STATIC not in url}
