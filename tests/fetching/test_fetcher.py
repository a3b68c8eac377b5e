import asyncio
import hashlib
import logging
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import structlog

import safefetch
from tests.helpers import TEXT, drip, failure, refusal

PAGE = "<title>Guide</title><main><h1>Guide</h1><p>Read the <a href='../ref#opts'>reference</a> first.</main>"


def run_script(source, *arguments):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", source, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=100, check=True)


@pytest.mark.parametrize("isolate", [True, False])
def test_a_page_becomes_labelled_evidence(site, isolate):
    url = site.add("/docs/guide", PAGE)
    result = safefetch.fetch(url, site.policy(extraction={"isolate": isolate})).model_dump(mode="json")
    assert result["content"].strip() == f"# Guide\n\nRead the [reference]({site.url('/ref#opts')}) first."
    assert (result["status"], result["trust"], result["title"]) == ("ok", "untrusted", "Guide")
    expected = {"url": url, "final_url": url, "redirects": [], "site": "site.test", "address": "127.0.0.1"}
    expected |= {"http_status": 200, "bytes": len(PAGE), "sha256": hashlib.sha256(PAGE.encode()).hexdigest()}
    assert result["provenance"].items() >= expected.items()
    assert len(result["provenance"]["certificate_sha256"]) == 64


def test_markdown_is_asked_for_unless_markup_is_wanted(site):
    def negotiate(request):
        served = request.headers["accept"].startswith("text/markdown")
        request.respond("# Served" if served else PAGE, 200, "text/markdown" if served else "text/html")

    with safefetch.Fetcher(site.policy()) as fetcher:
        assert fetcher.fetch(site.route("/", negotiate)).content.strip() == "# Served"
        assert fetcher.fetch(site.url(), selector="h1").content.strip() == "# Guide"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"mode": "raw"}, "mode_not_allowed"),
        ({"mode": "all"}, "invalid_arguments"),
        ({"max_length": 0}, "invalid_arguments"),
        ({"selector": 5}, "invalid_arguments"),
    ],
)
def test_bad_arguments_send_nothing(site, arguments, code):
    assert refusal(site.url(), site.policy(extends="strict"), **arguments).code == code
    assert site.connections == 0


def test_an_error_survives_pickling():
    error = refusal("https://127.0.0.2/")
    assert pickle.loads(pickle.dumps(error)).model_dump() == error.model_dump()


def test_extract_takes_text_whatever_charset_it_declares():
    assert safefetch.extract("<meta charset=shift_jis><p>naïve 日本語").text.strip() == "naïve 日本語"
    assert failure(safefetch.extract, bytes(10_000_001)).code == "too_large"


def test_extract_reads_its_url_as_fetch_does():
    assert safefetch.extract("<p>See <a href=b>this</a>.", url=" a.test/a").links[0].url == "https://a.test/b"


@pytest.mark.parametrize("arguments", [(None,), (b"", None), (b"", "text/html", 5)])
def test_extract_names_a_bad_argument(arguments):
    assert failure(safefetch.extract, *arguments).code == "invalid_arguments"


def test_the_sync_api_works_in_a_running_loop_and_from_threads(site):
    url = site.route("/", lambda request: request.respond(request.path, 200, TEXT))

    async def inside_a_loop():
        return fetcher.fetch(url).content

    with safefetch.Fetcher(site.policy()) as fetcher, ThreadPoolExecutor(8) as threads:
        assert asyncio.run(inside_a_loop()) == "/"
        contents = threads.map(lambda number: fetcher.fetch(f"{url}?{number}").content, range(40))
        assert list(contents) == [f"/?{number}" for number in range(40)]


def test_one_async_fetcher_serves_successive_loops(site):
    url, fetcher = site.add("/", "hello", content_type=TEXT), safefetch.AsyncFetcher(site.policy())
    assert [asyncio.run(fetcher.fetch(url)).content for _ in range(3)] == ["hello"] * 3
    asyncio.run(fetcher.aclose())


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fetcher_works_on_both_sides_of_a_fork_and_is_silent(site):
    script = """
import os, sys, safefetch
fetcher = safefetch.Fetcher(sys.argv[1])
fetcher.fetch(sys.argv[2])
if os.fork() == 0:
    print(fetcher.fetch(sys.argv[2]).title, flush=True)
    fetcher.close()
    sys.exit()
os.wait()
print(fetcher.fetch(sys.argv[2]).title)
"""
    done = run_script(script, site.policy_file(), site.add("/", PAGE))
    assert (done.stdout, done.stderr, site.connections) == ("Guide\nGuide\n", "", 2)


def test_events_link_up_and_hold_no_query_value_or_body(site):
    url = site.redirect("/a", site.add("/b", "the-body", content_type=TEXT) + "?next=their-value")
    try:
        with structlog.testing.capture_logs() as events:
            safefetch.fetch(url + "?q=our-value", site.policy())
            refusal("https://127.0.0.2/?q=our-value")
    finally:
        structlog.reset_defaults()
    names = ["url_allowed", "connection_opened", "redirect_allowed", "fetch_completed", "fetch_denied"]
    assert [event["event"] for event in events] == names
    assert events[0]["fetch_id"] == events[3]["fetch_id"] != events[4]["fetch_id"]
    assert "-value" not in str(events) and "the-body" not in str(events)
    assert not structlog.is_configured()
    assert logging.getLogger("safefetch").level == logging.NOTSET


def test_a_batch_keeps_its_order_and_goes_on_after_failures(site):
    url = site.route("/", lambda request: request.respond(request.path, 200, TEXT))
    urls = [f"{url}?1", "not a url", site.url("/missing"), f"{url}?2"]

    async def asynchronously():
        async with safefetch.AsyncFetcher(site.policy()) as fetcher:
            return [result async for result in fetcher.fetch_many(urls)]

    with safefetch.Fetcher(site.policy()) as fetcher:
        for results in (fetcher.fetch_many(urls), asyncio.run(asynchronously())):
            outcomes = [getattr(result, "code", None) or result.content for result in results]
            assert outcomes == ["/?1", "invalid_url", "http_error", "/?2"]
        assert failure(list, fetcher.fetch_many(url)).code == "invalid_arguments"


def test_a_batch_reads_only_a_little_ahead(site):
    url, numbers = site.add("/", "hello", content_type=TEXT), count()
    with safefetch.Fetcher(site.policy()) as fetcher:
        results = fetcher.fetch_many((f"{url}?{number}" for number in islice(numbers, 5000)), concurrency=2)
        assert len(list(islice(results, 5))) == 5
        results.close()
    assert next(numbers) <= 21


def test_a_slow_site_in_a_batch_does_not_hold_every_place(site, other_site):
    slow, quick = site.route("/", drip), other_site.add("/", "hello", content_type=TEXT)
    policy = site.policy(other_site, limits={"timeout": 3}, politeness={"connections_per_host": 2})
    with safefetch.Fetcher(policy) as fetcher:
        results = fetcher.fetch_many([*(f"{slow}?{number}" for number in range(10)), quick], concurrency=3)
        assert next(results).code == "deadline_exceeded"
        assert other_site.hits("/") == 1
        results.close()


@pytest.mark.parametrize(
    ("path", "mark"),
    [
        ("/a.", "full stop"),
        ("/a?b=1,", "comma"),
        ("/a)", "closing bracket"),
        ("/a。", "full stop"),
        ("/a_(b)", None),
        ("/a", None),
    ],
)
def test_a_missing_page_names_the_punctuation_that_its_url_ends_in(site, path, mark):
    hint = refusal(site.url(path), site.policy()).hint
    assert mark in hint if mark else "punctuation" not in hint


@pytest.mark.parametrize(
    ("body", "content_type", "mode"),
    [
        ("", None, "main"),
        ("Wait.", "text/plain", "raw"),
        (f"<script>{'x' * 900}</script>Wait.", "text/html", "main"),
    ],
)
def test_a_refresh_header_is_followed_like_a_redirect(site, body, content_type, mode):
    end = site.add("/end", "arrived", content_type="text/plain") + "?sig=" + "a" * 7000
    url = site.add("/", body, 200, content_type, {"refresh": f"1; URL={end}"})
    assert safefetch.fetch(url, site.policy(), mode=mode).provenance.final_url == end
    site.add("/", body, 200, content_type, {"refresh": "0;url=https://10.0.0.1/"})
    assert refusal(url, site.policy(), mode=mode).code == "private_address"


@pytest.mark.parametrize(
    ("refresh", "words"), [("300; url=/end", 1), ("0", 1), ("0; url=/", 1), ("5; url=/end", 200)]
)
def test_a_refresh_header_does_not_replace_a_page_that_is_there_to_be_read(site, refresh, words):
    url = site.add("/", "<p>" + "Scores " * words, headers={"refresh": refresh})
    assert safefetch.fetch(url, site.policy()).content.startswith("Scores")


@pytest.mark.parametrize(
    ("content_type", "target"), [("application/json", "/end"), ("text/html", "app://open")]
)
def test_a_refresh_header_does_not_replace_an_answer_or_lead_to_an_application(site, content_type, target):
    url = site.add("/", "[1]", 200, content_type, {"refresh": f"0; url={target}"})
    assert safefetch.fetch(url, site.policy()).text.strip() == "[1]"
