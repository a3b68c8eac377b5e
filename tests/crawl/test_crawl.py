import asyncio
import gzip
import json
from itertools import permutations
from urllib.parse import parse_qs, urlsplit

import pytest

from safefetch import AsyncFetcher, Fetcher, FetchError
from safefetch.fetching.crawl import throttle
from tests.crawl.sites import add, add_text, crawl, html, path_of, urlset


def test_every_linked_page_under_the_folder_is_read_once(site, other_site):
    outside = ["/blog", "/docs-old/a", "..%2fblog", other_site.url("/docs/a"), "mailto:a@b.test"]
    add(site, "/docs/", "a", "a#part", "%61?utm_source=x", "sub/b", "logo.png", "missing", "blob", *outside)
    add(site, "/docs/a", "./", "c?y=2&x=1")
    add(site, "/docs/sub/b", "../c?x=1&y=2", "../secret")
    add(site, "/docs/c")
    site.add("/docs/blob", b"\x89PNG", content_type="image/png")
    add_text(site, "/robots.txt", "User-agent: *\nDisallow: /docs/secret")
    found = [path.partition("?")[0] for path in crawl(site, "/docs/", site.policy(other_site))]
    assert found == ["/docs/", "/docs/a", "/docs/c", "/docs/sub/b", "http_error"]
    asked = [
        request.path for request in site.requests if not ("sitemap" in request.path or ".txt" in request.path)
    ]
    assert len(asked) == 6 and not other_site.requests


@pytest.mark.parametrize("start", ["/docs", "/docs/intro", "/old"])
def test_the_scope_follows_the_start(site, start):
    add(site, "/docs", "/docs/intro", "/blog")
    add(site, "/docs/intro", "/docs", "/blog")
    site.redirect("/old", "/docs/intro")
    assert crawl(site, start) == ["/docs", "/docs/intro"]


def test_a_start_may_move_to_another_origin_but_a_link_may_not(site, other_site):
    site.redirect("/", other_site.url("/en/"))
    add(other_site, "/en/", "/fr/", "/away", "/alias", "/again")
    add(other_site, "/fr/")
    other_site.redirect("/away", site.url("/back"))
    other_site.redirect("/alias", "/fr/")
    other_site.redirect("/again", "/en/")
    assert crawl(site, policy=site.policy(other_site)) == ["/en/", "/fr/"]
    assert (site.hits("/back"), other_site.hits("/fr/"), other_site.hits("/en/")) == (0, 1, 1)


def test_pages_that_pass_through_one_gate_are_all_read(site):
    def page(request):
        if request.headers.get("cookie"):
            return request.respond(html(request.path))
        return request.respond(
            "", 302, headers={"location": "/gate", "set-cookie": f"to={request.path}; Path=/gate"}
        )

    def gate(request):
        back = request.headers["cookie"].partition("=")[2]
        request.respond("", 302, headers={"location": back, "set-cookie": "ok=1; Path=/"})

    add(site, "/", "a", "b")
    site.route("/gate", gate), site.route("/a", page), site.route("/b", page)
    assert crawl(site) == ["/", "/a", "/b"]


def test_patterns_widen_and_narrow_the_scope(site, other_site):
    add(site, "/docs/", "a", "/api/b", "/api/old/c", add(other_site, "/d"))
    add(site, "/api/b")
    include = ["/api/*", other_site.url("/")]
    assert crawl(site, "/docs/", site.policy(other_site), include=include, exclude="/api/old") == [
        "/api/b",
        "/d",
        "/docs/",
    ]


def test_sitemaps_and_llms_txt_add_pages(site, other_site):
    add(site, "/docs/")
    pages = [add(site, f"/docs/{name}") for name in "abcd"]
    maps = [site.url("/one.xml.gz"), site.url("/two.txt"), site.url("/index.xml"), other_site.url("/x.xml")]
    add_text(site, "/robots.txt", f"Sitemap: {site.url('/index.xml')}")
    index = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in maps)
    add_text(site, "/index.xml", f"<sitemapindex>{index}</sitemapindex>", "text/xml")
    add_text(
        site, "/one.xml.gz", gzip.compress(urlset(pages[0], site.url("/blog")).encode()), "application/gzip"
    )
    add_text(site, "/two.txt", f"{pages[1]}\r\n")
    add_text(site, "/docs/sitemap.xml", urlset(pages[2]), "text/xml")
    add_text(site, "/llms.txt", "# Site\n- [D](docs/d): more\n- [A](/docs/a.md)\n<!-- [X](/docs/x) -->")
    assert crawl(site, "/docs/", site.policy(other_site)) == ["/docs/", *(f"/docs/{name}" for name in "abcd")]
    assert not other_site.requests
    assert crawl(site, "/docs/sitemap.xml") == [f"/docs/{name}" for name in "abcd"]


def test_a_folder_without_an_index_is_read_from_a_sitemap_of_a_rarer_name(site):
    add_text(site, "/sitemap.xml.gz", gzip.compress(urlset(add(site, "/a")).encode()), "application/gzip")
    assert crawl(site) == ["/a", "http_error"]


def test_nofollow_and_links_that_a_stylesheet_hides_are_not_followed(site):
    sheet = "<link rel=stylesheet href=/s.css>"
    add_text(site, "/s.css", ".off {display:none}", "text/css")
    add(site, "/", "a", "b", "c", head=sheet)
    add(site, "/a", "x", head="<meta name=robots content=nofollow>")
    add(site, "/b", "x", headers={"x-robots-tag": "nofollow"})
    add(site, "/c", head=sheet, body="<a class=off href=x>Trap</a>")
    assert crawl(site) == ["/", "/a", "/b", "/c"]
    assert (site.hits("/x"), site.hits("/s.css")) == (0, 1)


def test_a_canonical_drops_only_a_page_that_is_like_it(site):
    words = " ".join(f"word{number}" for number in range(60))
    canonical = "<link rel=canonical href={}>".format
    add(site, "/", "print", "copy", "wrong", "ring1", "ring2", "real", title="Home")
    add(site, "/copy", "only-here", title="Home")
    add(site, "/only-here", head=canonical("/nowhere"))
    add(site, "/print", title="Real", head=canonical("/real"), body=f"{words} Printed.")
    add(site, "/real", title="Real", body=words)
    add(site, "/wrong", title="Real", head=canonical("/real"), body=words.replace("word", "term"))
    add(site, "/ring1", head=canonical("/ring2"))
    add(site, "/ring2", head=canonical("/ring1"))
    site.add("/copy", html("Home", "only-here", *"?" * 5))
    assert crawl(site) == ["/", "/only-here", "/real", "/ring1", "/ring2", "/wrong"]


def test_a_calendar_and_filters_cannot_starve_the_real_pages(site):
    def calendar(request):
        day = int(parse_qs(urlsplit(request.path).query)["day"][0])
        request.respond(html(request.path, *(f"?day={day * 30 + step}" for step in range(30))))

    site.route("/calendar", calendar)
    site.route("/find", lambda request: request.respond(html(request.path)))
    filters = ["find?" + "&".join(f"f={name}" for name in names) for names in permutations("abcde")]
    add(site, "/", "calendar?day=1", *filters, "page1")
    for number in range(1, 11):
        add(site, f"/page{number}", f"page{min(number + 1, 10)}")
    found = crawl(site, max_pages=60)
    assert len(found) == 60 and sum(path.startswith("/page") for path in found) == 10


def test_depth_counts_the_shortest_way_and_other_limits_are_reported(site):
    add(site, "/", "a"), add(site, "/a", "b"), add(site, "/b", "c")
    assert crawl(site, max_depth=0) == ["/"]
    assert crawl(site, max_depth=2) == ["/", "/a", "/b"]
    assert crawl(site, max_total_bytes=10) == ["/", "limit_reached"]
    add_text(site, "/robots.txt", "User-agent: *\nCrawl-delay: 3600")
    assert crawl(site, max_seconds=0.1) == ["deadline_exceeded"]


def test_crawl_delay_comes_before_each_request_and_is_outside_the_deadline(site, monkeypatch):
    waits, sleep, clock = [], asyncio.sleep, [0.0]

    async def pretend(seconds):
        if seconds > 1:
            waits.append((round(seconds), len(site.requests)))
            clock[0] += seconds
        await sleep(0)

    monkeypatch.setattr(throttle, "monotonic", lambda: clock[0])
    monkeypatch.setattr(asyncio, "sleep", pretend)
    add_text(site, "/robots.txt", "User-agent: *\nCrawl-delay: 5\n\nUser-agent: safefetch\nCrawl-delay: 30")
    add(site, "/", "a", "b"), site.redirect("/a", "/c"), add(site, "/b"), add(site, "/c")
    assert crawl(site) == ["/", "/b", "/c"]
    assert waits == [(30, count) for count in range(1, len(site.requests))]


def test_429_is_waited_out_unless_the_wait_is_too_long(site):
    def busy(request):
        is_refused = site.hits("/a") == 1
        request.respond(html("A", "b"), 429 if is_refused else 200, headers={"retry-after": "0"})

    add(site, "/", "a"), site.route("/a", busy)
    site.add("/b", "", 429, headers={"retry-after": "9999"})
    assert crawl(site, policy=site.policy(limits={"retries": 0})) == ["/", "/a", "rate_limited"]
    assert site.hits("/b") == 1


def test_a_request_that_was_already_queued_waits_for_a_pause_too(site):
    add(site, "/", *(site.add(f"/p{n}", "", 429, headers={"retry-after": "9999"}) for n in range(4)))
    assert crawl(site, policy=site.policy(politeness={"connections_per_host": 1})) == ["/", "rate_limited"]
    assert sum(request.path.startswith("/p") for request in site.requests) == 1


def test_a_credentialed_origin_is_reached_only_from_its_own_pages(site, other_site, monkeypatch, tmp_path):
    monkeypatch.setenv("KEY", "Bearer 0123456789abcdef")
    credential = {"origin": other_site.origin, "header": "Authorization", "env": "KEY"}
    policy = site.policy(other_site, credentials=[credential])
    add(site, "/", add(other_site, "/", "a", site.url("/public")), "hop")
    site.redirect("/hop", other_site.url("/"))
    add_text(site, "/robots.txt", f"Sitemap: {other_site.url('/sitemap.xml')}")
    both = [site.url("/"), other_site.url("/")]
    assert crawl(site, "/", policy, include=both) == ["/", "domain_not_allowed"]
    assert crawl(site, "/hop", policy) == ["domain_not_allowed"] and not other_site.requests

    add(other_site, "/a"), add(site, "/public", other_site.url("/delete"))
    assert crawl(other_site, "/", policy, include=both) == ["/", "/a", "/public"]
    assert other_site.hits("/delete") == 0 and not any(r.headers["authorization"] for r in site.requests)


def test_a_public_page_cannot_lead_to_a_private_address(site, other_site, network):
    network.answers = {"site.test": [["93.184.216.34"]], "other.test": [["127.0.0.1"]]}
    network.routes = {"93.184.216.34": site.port, "127.0.0.1": other_site.port}
    add(site, "/", "https://other.test/"), add(other_site, "/")
    policy = site.policy().replace(network={"private_hosts": [], "allow_private_addresses": True})
    policy = policy.model_copy(update={"network": policy.network.model_copy(update={"resolve": {}})})
    with Fetcher(policy) as fetcher:
        results = fetcher.crawl("https://site.test/", include=["https://*.test/"])
        assert list(map(path_of, results)) == ["/", "private_address"] and not other_site.requests
        assert path_of(fetcher.fetch("https://other.test/")) == "/"


def test_each_request_is_in_the_audit_log(site, tmp_path):
    add(site, "/", "a"), add(site, "/a")
    with Fetcher(site.policy(), audit_log=tmp_path / "log") as fetcher:
        list(fetcher.crawl(site.url("/")))
        assert [each.code for each in fetcher.crawl("ftp://site.test/")] == ["https_required"]
    events = [json.loads(line)["event"] for line in (tmp_path / "log").read_text().splitlines()]
    assert (events.count("url_allowed"), events[-1]) == (len(site.requests) - 1, "fetch_denied")


@pytest.mark.anyio
async def test_closing_the_generator_ends_all_work(site):
    add(site, "/", *(add(site, f"/p{number}") for number in range(100)))
    before = asyncio.all_tasks()
    async with AsyncFetcher(site.policy()) as fetcher:
        results = fetcher.crawl(site.url("/"))
        assert path_of(await anext(results)) == "/" != path_of(await anext(results))
        await results.aclose()
        assert asyncio.all_tasks() == before and len(site.requests) < 30


def test_breaking_out_of_the_blocking_generator_ends_all_work(site):
    from safefetch.fetching import bridge

    add(site, "/", *(add(site, f"/p{number}") for number in range(100)))
    with Fetcher(site.policy()) as fetcher:
        for result in fetcher.crawl(site.url("/")):
            if path_of(result) != "/":
                break
        assert not [task for task in asyncio.all_tasks(bridge._loop()) if "_Crawl" in repr(task)]


@pytest.mark.parametrize(
    "arguments", [{"max_pages": 0}, {"max_seconds": float("nan")}, {"mode": "raw"}, {"include": ["^/a/.*"]}]
)
def test_bad_arguments_are_raised(site, arguments):
    with pytest.raises(FetchError, match="invalid_arguments"):
        crawl(site, **arguments)


def test_a_long_crawl_delay_is_explained(site, monkeypatch, caplog):
    monkeypatch.setattr("safefetch.fetching.crawl.visit.Throttle", lambda delay: throttle.Throttle(0))
    add(site, "/", "a"), add(site, "/a"), add_text(site, "/robots.txt", "User-agent: *\nCrawl-delay: 600")
    assert crawl(site) == ["/", "/a"] and caplog.text.count("600 s between requests") == 1
