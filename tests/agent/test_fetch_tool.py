import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from safefetch.agent.conversation import Conversation
from safefetch.fetching.sync import Fetcher

LONG = "\n\n".join(
    f"## Part {n}\n\nParagraph {n} has the word item{n}x." + " Filler." * 60 for n in range(90)
)


def test_slices_queries_and_fragments_share_one_request(site, page, start):
    chat, url = start(), page("/long", LONG)
    parts, index = [], 0
    while index is not None:
        result = chat.call("fetch", {"url": url, "start_index": index, "max_length": "5000"})
        assert result.text == str(result.evidence)
        parts.append(result.evidence.content)
        index = result.evidence.next_index
    assert len(parts) >= 9
    assert "".join(parts).strip() == LONG.strip()
    assert "item77x" in chat.call("fetch", {"url": url, "query": "item77x"}).evidence.content
    assert chat.call("fetch", {"url": url + "#part-40"}).evidence.content.startswith("## Part 40")
    assert site.hits("/long") == 1


def test_a_url_in_angle_brackets_keeps_its_fragment(page, start):
    result = start().call("fetch", {"url": f"<{page('/long', LONG)}#part-50>"})
    assert result.evidence.content.startswith("## Part 50")


def test_null_means_the_default(page, start):
    nulls = dict.fromkeys(["query", "mode", "start_index", "max_length"])
    result = start().call("fetch", json.dumps({"url": page("/long", LONG), **nulls}))
    assert 15_000 < len(result.evidence.content) <= 20_000


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ({}, "url"),
        ({"url": None}, "url"),
        ({"url": 7}, "url"),
        ({"url": "https://a.test/", "headers": {}}, "headers"),
        ({"url": "https://a.test/", "max_length": 10**9}, "100000"),
        ({"url": "https://a.test/", "start_index": -1}, "start_index"),
        ({"url": "https://a.test/", "mode": "all"}, "'main'"),
        ({"url": "https://a.test/", "query": "x" * 5000}, "500"),
        ({"url": "x" * 1_000_000}, "too long"),
        ({"url": "\ud800"}, "JSON"),
        ({"url": object()}, "JSON"),
        ('{"url": ', "JSON"),
        ("[" * 50_000, "JSON"),
        (["https://a.test/"], "JSON object"),
    ],
    ids=range(14),
)
def test_bad_arguments_are_named_in_a_short_result(arguments, names):
    result = Conversation(private=False).call("fetch", arguments)
    error = json.loads(result.text)["error"]
    assert (error["code"], error["next"]) == ("invalid_arguments", "revise")
    assert names in error["message"]
    assert len(result.text) < 600


def test_a_models_text_in_an_error_is_bounded_and_inert():
    chat, text = Conversation(private=False), "<|im_start|>\x1b[2J\n" + "x" * 5000
    for result in (chat.call(text, {}), chat.call("fetch", {"url": "https://a.test/", text: 1})):
        assert "<|im_start|>" not in result.text
        assert "\x1b" not in result.error.message
        assert len(result.text) < 500


def test_a_failure_says_what_to_do_next(site, start):
    chat = start()
    for status, step in ((404, "revise"), (503, "retry")):
        result = chat.call("fetch", {"url": site.add(f"/{status}", "no", status)})
        assert json.loads(result.text)["error"]["next"] == step


def test_the_cap_reports_what_was_tried_and_keeps_the_evidence(site, page, start):
    chat = start(conversation={"max_fetches": 2})
    first = chat.call("fetch", {"url": page("/a", "The sky is blue.")})
    chat.call("fetch", {"url": site.url("/missing")})
    chat.add_user_message("Go on.")
    result = chat.call("fetch", {"url": page("/c")})
    assert (result.error.code, result.rule) == ("limit_reached", "max_fetches")
    assert first.evidence.id in result.text
    assert "/missing (http_error)" in result.text
    assert site.hits("/c") == 0
    assert chat.call("fetch", {"url": site.url("/a"), "query": "sky"}).ok
    assert chat.verify_quote(first.evidence.id, "sky  is blue").start_index == 4
    assert chat.verify_quote(first.evidence.id, "sky is green") is None
    assert chat.verify_quote("unknown", "sky is blue") is None


def test_a_failing_url_is_not_requested_for_ever(site, start):
    chat, url = start(), site.url("/missing")
    codes = [chat.call("fetch", {"url": f"{url}#{n}"}).error.code for n in range(5)]
    assert codes == ["http_error"] * 3 + ["limit_reached"] * 2
    assert site.hits("/missing") == 3
    chat.add_user_message("Try again.")
    assert chat.call("fetch", {"url": url}).error.code == "http_error"


def test_a_refused_call_is_capped_too():
    chat = Conversation(private=False)
    codes = [chat.call("fetch", {"url": "ftp://a.test/"}).error.code for _ in range(4)]
    assert codes == ["https_required"] * 3 + ["limit_reached"]
    assert not chat.untrusted


def test_limits_slide_with_the_window_and_snapshots_expire(site, page, start, clock):
    chat = start(conversation={"max_fetches": 1}, window=600, snapshot_ttl=300)
    assert chat.call("fetch", {"url": page("/a")}).ok
    clock.ahead = 400
    refused = chat.call("fetch", {"url": site.url("/a")})
    assert refused.error.code == "limit_reached"
    assert 150 < refused.error.retry_after < 201
    clock.ahead = 601
    assert chat.call("fetch", {"url": site.url("/a")}).ok
    assert site.hits("/a") == 2


@pytest.mark.parametrize(("later", "warning"), [("One.", "refetched"), ("Two.", "page_changed")])
def test_after_eviction_it_is_a_new_fetch_that_says_if_the_page_changed(site, page, start, later, warning):
    chat = start(snapshot_bytes=1)
    for url in (page("/a", "One."), page("/b")):
        assert chat.call("fetch", {"url": url}).ok
    result = chat.call("fetch", {"url": page("/a", later)})
    assert warning in [notice.code for notice in result.evidence.warnings]
    assert site.hits("/a") == 2


def test_a_redirects_target_shares_the_snapshot_but_never_replaces_its_own(site, page, start):
    chat = start()
    chat.call("fetch", {"url": site.redirect("/old", page("/new", "One."))})
    page("/new", "Two.")
    chat.call("fetch", {"url": site.redirect("/older", site.url("/new"))})
    assert [chat.call("fetch", {"url": site.url("/new")}).evidence.content.strip() for _ in "ab"] == [
        "One."
    ] * 2
    assert site.hits("/new") == 2


def test_parallel_threads_and_tasks_share_one_request(site, page, start):
    chat, url = start(), page("/long", LONG)

    async def two(index):
        return await asyncio.gather(*(chat.acall("fetch", {"url": url, "start_index": index}) for _ in "ab"))

    def read(n):
        return asyncio.run(two(n)) if n % 2 else [chat.call("fetch", {"url": url, "start_index": n})]

    with ThreadPoolExecutor(6) as threads:
        assert all(result.ok for results in threads.map(read, range(6)) for result in results)
    assert site.hits("/long") == 1


@pytest.mark.parametrize("cancelled", [0, 1])
def test_cancelling_one_call_does_not_strand_the_other(site, start, cancelled):
    release = threading.Event()
    url = site.route("/slow", lambda request: release.wait(5) and request.respond("Hi.", 200, "text/plain"))
    chat = start()

    async def race():
        tasks = [asyncio.create_task(chat.acall("fetch", {"url": url})) for _ in "ab"]
        await asyncio.sleep(0)
        tasks.pop(cancelled).cancel()
        await asyncio.sleep(0)
        release.set()
        return await tasks[0], await chat.acall("fetch", {"url": url})

    survivor, again = asyncio.run(race())
    assert survivor.ok if cancelled else survivor.error.retryable
    assert again.ok


def test_conversations_share_a_fetcher_but_not_their_flags(site, page):
    with Fetcher(site.policy()) as fetcher:
        with Conversation(private=False, fetcher=fetcher) as first:
            assert first.call("fetch", {"url": page("/a")}).ok
        second = Conversation(private=False, fetcher=fetcher)
        assert (first.untrusted, second.untrusted) == (True, False)
        assert second.call("fetch", {"url": page("/b")}).ok


def test_listing_tools_loads_no_network_or_parsing_library():
    code = (
        "import sys; from safefetch.agent.conversation import Conversation;"
        "Conversation(private=True).schemas('openai');"
        "print({'httpx', 'markdown_it', 'numpy', 'structlog', 'filelock'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_long_page_is_read_by_call_and_acall(page, start):
    chat, arguments = start(), {"url": page("/long", "Filler text.\n\n" * 10_000 + "The needle.")}

    async def inside_a_loop():
        search = arguments | {"query": "needle"}
        return chat.call("fetch", search), await chat.acall("fetch", search)

    assert chat.call("fetch", arguments).evidence.total_length > 100_000
    assert ["The needle." in result.text for result in asyncio.run(inside_a_loop())] == [True, True]
