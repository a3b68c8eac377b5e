import asyncio
import threading

import pytest

import safefetch
from safefetch.policy.target import parse_url
from safefetch.testing import LocalSite
from safefetch.transport.cookies import Cookies
from tests.helpers import TEXT


@pytest.mark.parametrize(
    ("source", "line", "target", "is_sent"),
    [
        ("a.example.com/", "c=1", "a.example.com/x", True),
        ("example.com/", "c=1", "a.example.com/", False),
        ("a.example.com/", "c=1", "example.com/", False),
        ("a.example.com/", "c=1; Domain=Example.com; Secure; HttpOnly", "b.example.com/", True),
        ("example.com/", "c=1; Domain=.example.com", "example.com/", True),
        ("example.com/", "c=1; Domain=example.com", "notexample.com/", False),
        ("a.example.com/", "c=1; Domain=b.example.com", "b.example.com/", False),
        ("example.com/", "c=1; Domain=example.org", "example.org/", False),
        ("a.co.uk/", "c=1; Domain=co.uk", "b.co.uk/", False),
        ("a.github.io/", "c=1; Domain=github.io", "b.github.io/", False),
        ("10.0.0.1/", "c=1; Domain=0.0.1", "11.0.0.1/", False),
        ("[::1]:8443/", "c=1", "[::1]:8443/", True),
        ("wiki:8443/", "c=1", "wiki:8443/", True),
        ("wiki:8443/", "c=1", "wiki.local/", False),
        ("example.com/login/a", "c=1", "example.com/page", False),
        ("example.com/login/a", "c=1; Path=/", "example.com/page", True),
        ("example.com/", "c=1; Path=/a", "example.com/ab", False),
        ("example.com/", "c=1; Max-Age=0", "example.com/", False),
        ("example.com/", "c=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "example.com/", False),
        ("example.com/", "c=1; Expires=Thu, 01-Jan-70 00:00:01 GMT", "example.com/", False),
        ("example.com/", "c=1; Max-Age=9; Expires=Thu, 01-Jan-70 00:00:01 GMT", "example.com/", True),
        ("example.com/", "c=1; Expires=Wed, 01 Foo 2030 00:00:00 GMT; Max-Age", "example.com/", True),
        ("example.com/", "c = 1 ; Domain=; Path=foo; Version=2; Max-Age=" + "9" * 400, "example.com/", True),
        ("wiki:8443/", "c=1; Domain=wiki", "wiki:8443/", True),
        ("wiki:8443/", "c=1; Domain=wiki", "a.wiki/", False),
        ("github.io/", "c=1; Domain=github.io", "a.github.io/", False),
    ],
)
def test_a_cookie_follows_its_own_scope(source, line, target, is_sent):
    cookies = Cookies()
    cookies.store(parse_url(source), (line,))
    assert cookies.header_for(parse_url(target)) == ("c=1" if is_sent else None)


def test_a_cookie_is_replaced_and_deleted_and_the_jar_is_bounded():
    cookies, url = Cookies(), parse_url("example.com/a/b")
    cookies.store(url, ("a=1; Path=/", "b=1", "c=1", "b=2\xc3\xa0", "c=; Max-Age=-1"))
    assert cookies.header_for(url) == "b=2\xc3\xa0; a=1"
    cookies.store(url, tuple(f"n{number}=1" for number in range(80)))
    assert cookies.header_for(url) == "; ".join(f"n{number}=1" for number in range(30, 80))


def echo(site, path="/page"):
    """It may be cached, so that a reply to one call's cookie would show up in the next."""
    fresh = {"cache-control": "max-age=600"}
    return site.route(path, lambda request: request.respond(str(request.headers["cookie"]), 200, TEXT, fresh))


def numbering(site, status, header, before=lambda: None):
    def answer(request):
        before()
        headers = {"set-cookie": f"n={site.hits('/start')}", "cache-control": "max-age=600", **header}
        request.respond("", status, headers=headers)

    echo(site)
    return site.route("/start", answer)


HOPS = pytest.mark.parametrize("hop", [(301, {"location": "/page"}), (200, {"refresh": "0; url=/page"})])


@HOPS
def test_each_call_gets_its_own_cookie_and_keeps_none(site, hop):
    url = numbering(site, *hop)
    with safefetch.Fetcher(site.policy()) as fetcher:
        assert [fetcher.fetch(url).content for _ in range(2)] == ["n=1", "n=2"]
        assert fetcher.fetch(site.url("/page")).content == "None"


@HOPS
@pytest.mark.anyio
async def test_calls_at_the_same_time_share_no_cookie(site, hop):
    both_started = threading.Event()
    url = numbering(site, *hop, before=lambda: both_started.wait(10))
    async with safefetch.AsyncFetcher(site.policy(politeness={"robots": "ignore"})) as fetcher:
        asyncio.get_running_loop().call_later(0.05, both_started.set)
        pages = await asyncio.gather(fetcher.fetch(url), fetcher.fetch(url))
    assert sorted(page.content for page in pages) == ["n=1", "n=2"]


def test_no_cookie_reaches_the_cache_folder(site, tmp_path):
    headers = {"set-cookie": "id=sesame", "cache-control": "max-age=600"}
    safefetch.fetch(site.add("/", "hello", headers=headers), site.policy(cache={"directory": tmp_path}))
    (entry,) = tmp_path.glob("*.entry")
    assert b"sesame" not in entry.read_bytes()


@pytest.mark.parametrize("header", ["Authorization", "cookie"])
def test_a_cookie_that_answers_a_credential_goes_only_where_the_credential_does(monkeypatch, header):
    monkeypatch.setenv("SITE_AUTH", "key=open-sesame")
    with LocalSite("wiki.corp.test") as wiki, LocalSite("blog.corp.test") as blog:
        credentials = [{"origin": wiki.origin, "header": header, "env": "SITE_AUTH"}]
        wiki.redirect("/next", blog.redirect("/away", echo(wiki, "/back")))
        session = {"location": "/next", "set-cookie": "session=1; Domain=corp.test"}
        safefetch.fetch(wiki.add("/", "", 302, headers=session), wiki.policy(blog, credentials=credentials))
    sent = {request.path: request.headers.get_all("cookie") for request in wiki.requests + blog.requests}
    assert sent["/next"] == ["key=open-sesame; session=1" if header == "cookie" else "session=1"]
    assert sent["/away"] is sent["/back"] is None
