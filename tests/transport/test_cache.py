import asyncio
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import safefetch
from safefetch.transport.client.cache import HEADERS, HttpCache
from safefetch.transport.client.cache_storage import MemoryStorage
from safefetch.transport.reply import Reply
from tests.helpers import TEXT, failure, head

FRESH = {"cache-control": "max-age=600"}


def counting(site, headers, path="/"):
    return site.route(path, lambda request: request.respond(f"copy {site.hits(path)}", 200, TEXT, headers))


def test_a_hit_says_so_and_when_it_was_really_fetched(site):
    url = counting(site, FRESH)
    with safefetch.Fetcher(site.policy()) as fetcher:
        first, second = fetcher.fetch(url), fetcher.fetch(url)
    assert (first.provenance.cached, second.content) == (False, "copy 1")
    assert second.provenance == first.provenance.model_copy(update={"cached": True})


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"cache-control": "no-store, max-age=600"},
        {"cache-control": "private, max-age=600"},
        {"cache-control": "no-cache, max-age=600"},
        {"cache-control": "max-age=0"},
        {"expires": "never"},
        {"cache-control": 'max-age="é, =', "date": "Mon, 99 Jan 99999999999999 00:00:00 GMT"},
        {**FRESH, "age": "700"},
        {**FRESH, "age": "9" * 30},
        {**FRESH, "vary": "accept, *"},
        {"cache-control": "max-age=600" + ", a" * 2000},
    ],
)
def test_what_may_not_be_reused_is_not(site, headers):
    url = counting(site, headers)
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["copy 1", "copy 2"]


@pytest.fixture
def pass_time(monkeypatch):
    def by(seconds):
        monkeypatch.setattr(time, "time", lambda before=time.time: before() + seconds)

    return by


@pytest.mark.parametrize(
    "headers",
    [
        {"cache-control": "s-maxage=31536000"},
        {"cache-control": "max-age=31536000, immutable"},
        {"last-modified": "Mon, 01 Jan 2001 00:00:00 GMT"},
        {"expires": "Thu, 01 Jan 2099 00:00:00 GMT"},
    ],
)
@pytest.mark.parametrize("seconds", [61, -5])
def test_the_server_is_asked_again_past_max_age_whatever_it_promised(site, pass_time, headers, seconds):
    url = counting(site, headers)
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["copy 1", "copy 1"]
        pass_time(seconds)
        assert fetcher.fetch(url).content == "copy 2"
    assert not any(request.headers["cache-control"] for request in site.requests)


def test_a_confirmed_copy_is_used_for_another_max_age(site, pass_time):
    headers = {"cache-control": "max-age=9999", "etag": '"1"'}
    url = site.route(
        "/",
        lambda r: (
            r.respond("", 304, None, headers)
            if r.headers["if-none-match"]
            else r.respond("one", 200, TEXT, headers)
        ),
    )
    with safefetch.Fetcher(site.policy(cache={"max_age": 100})) as fetcher:
        pages = []
        for seconds in (0, 90, 20, 90):
            pass_time(seconds)
            pages.append((fetcher.fetch(url).provenance.confirmed_at is not None, site.hits("/")))
    assert pages == [(False, 1), (False, 1), (True, 2), (True, 2)]


def test_a_date_in_the_future_does_not_keep_an_entry_fresh(site):
    url = counting(site, {"cache-control": "max-age=1", "date": formatdate(time.time() + 9999, usegmt=True)})
    with safefetch.Fetcher(site.policy()) as fetcher:
        fetcher.fetch(url)
        time.sleep(1.1)
        assert fetcher.fetch(url).content == "copy 2"


@pytest.mark.parametrize("directive", ["private", "No-Cache"])
def test_an_entry_is_never_used_without_a_header_that_it_needs(site, directive):
    headers = {"location": counting(site, {}), "cache-control": f'max-age=600, {directive}="location"'}
    url = site.add("/old", "", 301, headers=headers)
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["copy 1", "copy 2"]


def test_an_empty_second_etag_does_not_spoil_the_next_request(site):
    url = site.route("/", lambda request: request.write(head("ETag: a", "ETag:", "Content-Length: 1") + b"x"))
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["x", "x"]


def test_a_stale_entry_is_revalidated(site):
    version = "1"

    def answer(request):
        headers = {"etag": f'"{version}"', "cache-control": "no-cache"}
        unchanged = request.headers["if-none-match"] == headers["etag"]
        request.respond("" if unchanged else f"version {version}", 304 if unchanged else 200, TEXT, headers)

    url = site.route("/", answer)
    with safefetch.Fetcher(site.policy()) as fetcher:
        first, second = fetcher.fetch(url), fetcher.fetch(url)
        version = "2"
        third = fetcher.fetch(url)
    assert (second.content, second.provenance.cached) == ("version 1", True)
    assert second.provenance.fetched_at == first.provenance.fetched_at
    assert (third.content, third.provenance.cached, site.hits("/")) == ("version 2", False, 3)


def test_a_bypass_asks_the_server_and_renews_the_entry(site):
    url = counting(site, FRESH)
    with safefetch.Fetcher(site.policy()) as fetcher:
        contents = [fetcher.fetch(url, cache=use).content for use in (True, False, True)]
    assert contents == ["copy 1", "copy 2", "copy 2"]


def test_a_cached_redirect_is_checked_again(site):
    url = site.add("/old", "", 301, headers={**FRESH, "location": counting(site, FRESH)})

    def refuse(target):
        raise safefetch.FetchError("approval_required", "No.")

    with safefetch.Fetcher(site.policy()) as fetcher:
        fetcher.fetch(url)
        assert failure(fetcher.fetch, url, on_redirect=refuse).code == "approval_required"
    assert site.hits("/old") == 1


@pytest.fixture(params=["memory", "disk", "redis"])
def backend(request, tmp_path):
    store = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    return store, {"directory": tmp_path / "cache"} if request.param == "disk" else {}


def test_every_backend_is_bounded(site, backend):
    store, settings = backend
    url = site.add("/", "x" * 10_000, content_type=TEXT, headers=FRESH)
    with safefetch.Fetcher(site.policy(cache={**settings, "max_bytes": 60_000}), store=store) as fetcher:
        for number in range(12):
            fetcher.fetch(f"{url}?{number}")
        assert [fetcher.fetch(f"{url}?{number}").provenance.cached for number in (11, 0)] == [True, False]


def test_entries_never_cross_credentials(site, backend, monkeypatch):
    store, settings = backend
    url = counting(site, FRESH)
    policy = site.policy(cache=settings, credentials=[{"origin": site.origin, "env": "TOKEN"}])
    contents = []
    with safefetch.Fetcher(policy, store=store) as fetcher:
        for token in ("first-token", "second-token", "first-token"):
            monkeypatch.setenv("TOKEN", token)
            contents.append(fetcher.fetch(url).content)
    assert contents == ["copy 1", "copy 2", "copy 1"]


def test_entries_outlive_the_fetcher_but_never_cross_policies(site, tmp_path):
    url = counting(site, FRESH)
    policy = site.policy(cache={"directory": tmp_path})
    other = policy.replace(network={"deny_domains": ["a.test"]})
    assert [safefetch.fetch(url, each).content for each in (policy, other, policy)] == [
        "copy 1",
        "copy 2",
        "copy 1",
    ]


@pytest.mark.parametrize(
    "damage", [lambda entry: entry[:-1] + b"9", lambda entry: entry[:40], lambda entry: b""]
)
def test_a_corrupt_entry_is_a_miss(site, tmp_path, damage):
    url, policy = counting(site, FRESH), site.policy(cache={"directory": tmp_path})
    safefetch.fetch(url, policy)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert safefetch.fetch(url, policy).content == "copy 2"


def test_a_folder_that_cannot_be_written_only_costs_the_cache(site, tmp_path):
    (tmp_path / "file").touch()
    policy = site.policy(cache={"directory": tmp_path / "file"})
    assert safefetch.fetch(counting(site, FRESH), policy).content == "copy 1"


WORDS = ["max-age=", "s-maxage=", "private", "no-cache=", "date", '"', ", ", "-", "²", "9" * 5000, "1", "W/"]
WORDS += ["Mon, 01 Jan ", "0001 ", "9999 ", "2020 ", "00:00:00 ", "GMT", "+9999"]
VALUES = st.lists(st.sampled_from(WORDS), max_size=5).map("".join)


@given(st.dictionaries(st.sampled_from(HEADERS), VALUES))
def test_no_header_breaks_the_cache(headers):
    cache = HttpCache(MemoryStorage(10**6), 10**6, 60)

    async def send(conditions):
        status, body = (304, b"") if conditions else (200, b"page")
        return Reply(status, headers, body, "", None, None, time.time())

    for _ in range(3):
        assert asyncio.run(cache.get("key", send, credentialed=False, bypass=False)).body == b"page"
