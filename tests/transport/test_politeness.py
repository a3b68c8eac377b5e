import asyncio
import threading
import time
import tracemalloc

import pytest

import safefetch
from safefetch import FetchError
from safefetch.transport.client.robots_rules import RobotsFile
from tests.helpers import TEXT, drip, eventually, failure, refusal


def robots(site, text, status=200):
    site.add("/robots.txt", text, status, TEXT)


def page(site, path="/page"):
    return site.add(path, "hello", content_type=TEXT)


def test_robots_txt_is_obeyed_and_remembered(site):
    robots(site, "\ufeffUser-agent: *\r\nDisallow: /private\r\nAllow: /private/open$\r\n")
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert failure(fetcher.fetch, page(site, "/private/a")).code == "robots_disallowed"
        assert fetcher.fetch(page(site, "/private/open")).content == "hello"
    assert (site.hits("/robots.txt"), site.hits("/private/a")) == (1, 0)
    assert safefetch.fetch(site.url("/private/a"), site.policy(politeness={"robots": "ignore"}))


def test_groups_match_the_product_token_alone(site):
    robots(site, "User-agent: reader\nDisallow: /\n\nUser-agent: safe\nDisallow: /")
    assert safefetch.fetch(page(site), site.policy()).content == "hello"
    robots(site, "User-agent: *\nAllow: /\n\nUser-agent: SafeFetch\nDisallow: /")
    assert refusal(page(site), site.policy()).code == "robots_disallowed"


@pytest.mark.parametrize(
    "user_agent",
    [
        "Mozilla/5.0 (compatible; AcmeBot/1.0)",
        "Mozilla/5.0 (compatible; AcmeBot; +https://acme.test/help/1)",
        "Mozilla/5.0 AppleWebKit/537 (KHTML, like Gecko; compatible; AcmeBot/1.0) Chrome/120 Safari/537",
        "AcmeBot",
        "AcmeBot/1.0(+https://acme.test/bot)",
        "Mozilla/5.0 (compatible; AcmeBot/1.0;+https://acme.test/bot)",
        "Mozilla/5.0 (compatible) AcmeBot",
    ],
)
def test_a_bot_that_begins_as_a_browser_gets_its_own_group(user_agent):
    rules = b"User-agent: Mozilla\nUser-agent: Chrome\nUser-agent: help\nDisallow: /a\n"
    rules += b"User-agent: acmebot\nDisallow: /b"
    file = RobotsFile(rules, user_agent)
    assert (file.allows("https://a.test/a"), file.allows("https://a.test/b")) == (True, False)


def test_robots_txt_is_obeyed_on_every_hop(site, other_site):
    robots(other_site, "User-agent: *\nDisallow: /")
    assert refusal(site.redirect("/", page(other_site)), site.policy(other_site)).code == "robots_disallowed"


@pytest.mark.parametrize("status", [401, 403, 404, 429])
def test_a_4xx_allows(site, status):
    robots(site, "User-agent: *\nDisallow: /", status)
    assert safefetch.fetch(page(site), site.policy()).content == "hello"


def test_a_5xx_is_a_retryable_error_and_is_not_remembered(site):
    robots(site, "", 503)
    with safefetch.Fetcher(site.policy(limits={"retries": 0})) as fetcher:
        error = failure(fetcher.fetch, page(site))
        assert (error.code, error.retryable, site.hits("/page")) == ("server_error", True, 0)
        assert "robots.txt" in error.message
        robots(site, "")
        assert fetcher.fetch(page(site)).content == "hello"


def test_robots_txt_is_blamed_only_when_it_is_at_fault(network, site):
    assert "robots.txt" not in refusal("https://misspelt.test/").message
    site.redirect("/robots.txt", "https://misspelt.test/")
    assert "robots.txt" in refusal(page(site), site.policy()).message


def test_its_redirects_go_through_the_guard(site):
    site.redirect("/robots.txt", site.add("/rules", "User-agent: *\nDisallow: /", content_type=TEXT))
    assert refusal(page(site), site.policy()).code == "robots_disallowed"
    site.redirect("/robots.txt", "https://127.0.0.2/")
    assert refusal(page(site), site.policy()).code == "private_address"
    site.redirect("/robots.txt", "/robots.txt")
    assert safefetch.fetch(page(site), site.policy()).content == "hello"


def test_the_start_of_a_huge_file_is_obeyed(site):
    robots(site, "User-agent: *\nDisallow: /page\n" + f"# {'filler' * 100}\n" * 3000)
    assert refusal(page(site), site.policy()).code == "robots_disallowed"


@pytest.mark.parametrize("line", ["User-agent: *{}", "User-agent: .{}", "user  agent bot{}"])
def test_many_agents_do_not_multiply_the_rules(line):
    body = "".join(line.format(number) + "\n" for number in range(300)) + "Disallow: /x\n" * 300
    RobotsFile(b"#", "safefetch/1").allows("/")  # the import is not what we measure
    tracemalloc.start()
    RobotsFile(body.encode(), "safefetch/1").allows("/")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * len(body)


@pytest.mark.parametrize("agent", [": *", ":*# all", " : * ", " *", ": *safefetch*", " safefetch/1.0"])
def test_agent_lines_as_sites_write_them(site, agent):
    robots(site, f"User-agent{agent}\nDisallow: /")
    assert refusal(page(site), site.policy()).code == "robots_disallowed"


def test_requests_are_paced_per_site(site):
    url = page(site)
    policy = site.policy(politeness={"requests_per_second": 4, "robots": "ignore"})
    began = time.monotonic()
    with safefetch.Fetcher(policy) as fetcher:
        assert all(result.content for result in fetcher.fetch_many(f"{url}?{n}" for n in range(9)))
    assert time.monotonic() - began >= 2


def test_a_turn_past_the_deadline_is_refused_at_once(site, other_site):
    policy = site.policy(other_site, politeness={"requests_per_second": 0.01, "robots": "ignore"})
    with safefetch.Fetcher(policy) as fetcher:
        fetcher.fetch(page(site))
        error = failure(fetcher.fetch, page(site))
        assert fetcher.fetch(page(other_site)).content == "hello"
    assert (error.code, site.hits("/page")) == ("rate_limited", 1)
    assert 50 < error.retry_after <= 100


@pytest.mark.anyio
async def test_a_slow_host_is_capped_and_starves_no_other(site, other_site):
    url = site.route("/slow", drip)
    policy = site.policy(other_site, politeness={"connections_per_host": 2, "robots": "ignore"})
    async with safefetch.AsyncFetcher(policy) as fetcher:
        slow = [asyncio.create_task(fetcher.fetch(f"{url}?{n}")) for n in range(50)]
        assert await asyncio.to_thread(eventually, lambda: site.hits("/slow") >= 2)
        assert (await fetcher.fetch(page(other_site))).content == "hello"
        assert site.connections == 2
        for task in slow:
            task.cancel()
        await asyncio.wait(slow)


@pytest.mark.anyio
async def test_identical_fetches_share_a_request_and_its_failure(site):
    async with safefetch.AsyncFetcher(site.policy(cache={"enabled": False})) as fetcher:
        url = page(site)
        results = await asyncio.gather(*(fetcher.fetch(url) for _ in range(20)))
        errors = await asyncio.gather(
            *(fetcher.fetch(site.url("/no")) for _ in range(5)), return_exceptions=True
        )
    assert {result.content for result in results} == {"hello"}
    assert all(isinstance(error, FetchError) and error.http_status == 404 for error in errors)
    assert [request.path for request in site.requests] == ["/robots.txt", "/page", "/no"]


@pytest.mark.anyio
async def test_cancelling_the_first_caller_spares_the_others(site):
    release = threading.Event()
    url = site.route("/", lambda request: (release.wait(10), request.respond("hello", 200, TEXT)))
    async with safefetch.AsyncFetcher(site.policy()) as fetcher:
        first, second = (asyncio.create_task(fetcher.fetch(url)) for _ in range(2))
        assert await asyncio.to_thread(eventually, lambda: site.hits("/"))
        first.cancel()
        release.set()
        assert (await second).content == "hello"
