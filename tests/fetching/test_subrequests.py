"""A reader's requests for resources, shown with a format that is one more row in the table."""

import threading

import pytest

import safefetch
from safefetch import Document, FetchError
from safefetch.audit.chain import AuditLog
from safefetch.extraction.formats import table
from safefetch.extraction.options import Options
from safefetch.extraction.resources import MAX_NEEDS, MAX_ROUNDS, Need, Resource, Resources
from safefetch.workers.jobs import ExtractJob
from tests.helpers import TEXT, failure, head
from tests.workers.test_pool import reply_to

AT_ONCE = 8
LIST = "application/x-url-list"


def read_list(body, options):
    """Each word is a URL, and is replaced by what is there. A resource may be such a list itself."""

    def words(resource):
        if resource is None:
            return "missing"
        return (
            read_list(resource.body, options).markdown
            if resource.content_type == LIST
            else resource.body.decode()
        )

    found = options.resources.require(*map(Need, body.decode().split()))
    return Document(" ".join(map(words, found)), "text")


@pytest.fixture(autouse=True)
def list_format(monkeypatch):
    monkeypatch.setattr(table, "resolve_me", read_list, raising=False)
    row = table.Format("list", f"{table.__name__}:resolve_me", LIST)
    monkeypatch.setattr(table, "FORMATS", [row, *table.FORMATS])


def read(site, urls, *others, on_redirect=None, **tables):
    policy = site.policy(*others, extraction={"isolate": False}, **tables)
    with safefetch.Fetcher(policy) as fetcher:
        return fetcher.fetch(site.add("/page", " ".join(urls), content_type=LIST), on_redirect=on_redirect)


def part(site, name, content_type=TEXT):
    return site.add(f"/{name}", name, content_type=content_type)


def test_resources_arrive_and_leave_the_pages_provenance_alone(site, other_site):
    nested = site.add("/nested", part(site, "three"), content_type=LIST)
    page = read(
        site, [part(site, "one"), site.redirect("/moved", part(other_site, "two")), nested], other_site
    )
    assert page.content == "one two three"
    assert (page.provenance.final_url, page.provenance.redirects) == (site.url("/page"), ())


def test_without_a_fetcher_the_reader_does_without():
    assert safefetch.extract("https://a.test/", LIST).markdown == "missing"


def test_needs_and_answers_cross_to_a_worker_and_back():
    def across(**answers):
        job = ExtractJob(b"a b", Options(LIST, resources=Resources(answers, may_ask=True)))
        return job.result_of(reply_to(job))

    assert across() == (Need("a"), Need("b"))
    assert across(a=None, b=Resource("b", TEXT, b"bee")).markdown == "missing bee"


@pytest.mark.parametrize(
    "url",
    [
        "https://127.0.0.2/",
        "https://169.254.169.254/",
        "file:///etc/passwd",
        "https://denied.test/",
        "/absent",
    ],
)
def test_one_that_the_guard_refuses_or_that_fails_is_missing(site, url):
    page = read(site, [url, part(site, "one")], network={"deny_domains": ["denied.test"]})
    assert page.content == "missing one"


def test_a_public_page_cannot_load_from_an_admitted_host(site, other_site, network):
    network.answers, network.routes = {site.host: [["93.184.216.34"]]}, {"93.184.216.34": site.port}
    policy = other_site.policy(extraction={"isolate": False})
    site.add("/page", part(other_site, "secret"), content_type=LIST)
    assert safefetch.fetch(f"https://{site.host}/page", policy).content == "missing"
    assert other_site.connections == 0


def test_a_credential_goes_only_to_the_pages_own_origin(site, other_site, monkeypatch):
    monkeypatch.setenv("TOKEN", "sesame-sesame")
    credentials = [{"origin": each.origin, "env": "TOKEN"} for each in (site, other_site)]
    urls = [part(site, "own"), part(other_site, "other"), site.redirect("/via", other_site.url("/other"))]
    assert read(site, urls, other_site, credentials=credentials).content == "own missing missing"
    assert [r.headers["authorization"] for r in site.requests if r.path == "/own"] == ["sesame-sesame"]
    assert other_site.connections == 0


def test_the_callers_hook_can_refuse_one(site):
    def refuse(target):
        if target.path == "/two":
            raise FetchError("approval_required", "No.")

    assert read(site, [part(site, "one"), part(site, "two")], on_redirect=refuse).content == "one missing"
    assert site.hits("/two") == 0


def test_they_do_not_wait_for_pacing(site):
    urls = [part(site, f"part{number}") for number in range(10)]
    page = read(site, urls, politeness={"requests_per_second": 0.01, "robots": "ignore"})
    assert "missing" not in page.content


def test_their_number_is_bounded(site):
    url = part(site, "one")
    page = read(site, [f"{url}?{number}" for number in range(MAX_NEEDS + 5)])
    assert (site.hits("/one"), page.content.count("missing")) == (MAX_NEEDS, 5)


def test_their_number_is_bounded_even_if_the_reader_ignores_that(site, monkeypatch):
    monkeypatch.setattr("safefetch.extraction.resources.MAX_NEEDS", 1000)
    url = part(site, "one")
    read(site, [f"{url}?{number}" for number in range(MAX_NEEDS + 5)])
    assert site.hits("/one") == MAX_NEEDS


def test_one_gets_none_of_the_pages_cookies(site):
    url = site.add("/page", part(site, "one"), content_type=LIST, headers={"set-cookie": "session=1"})
    safefetch.fetch(url, site.policy(extraction={"isolate": False}))
    assert (site.requests[-1].path, site.requests[-1].headers["cookie"]) == ("/one", None)


def test_one_that_cannot_be_audited_fails_the_page(site, tmp_path):
    class Failing(AuditLog):
        def append(self, event, fields):
            if event == "subrequest_allowed":
                raise FetchError("audit_failed", "The disk is full.")

    url = site.add("/page", part(site, "one"), content_type=LIST)
    with pytest.raises(FetchError, match="disk is full"):
        safefetch.fetch(url, site.policy(extraction={"isolate": False}), audit_log=Failing(tmp_path / "log"))
    assert site.hits("/one") == 0


def test_their_rounds_are_bounded(site):
    url = site.route("/deeper", lambda request: request.respond(request.path + "x", 200, LIST))
    assert read(site, [f"{url}?"]).content == "missing"
    assert site.hits("/deeper") == MAX_ROUNDS


def test_their_bytes_are_bounded_each_and_together(site):
    large, url = site.add("/large", "x" * 30_000), site.add("/part", "x" * 20_000)
    assert read(site, [large], limits={"max_bytes": 100_000}).content == "missing"
    page = read(site, [f"{url}?{number}" for number in range(40)], limits={"max_bytes": 100_000})
    assert page.content.count("x") == 100_000
    assert site.hits("/part") <= 5 + AT_ONCE


def test_ones_that_fail_are_charged_and_not_retried(site):
    cut_off = site.route("/cut", lambda request: request.write(head("Content-Length: 20001") + b"x" * 20_000))
    read(site, [f"{cut_off}?{number}" for number in range(40)], limits={"max_bytes": 100_000})
    assert 5 <= site.hits("/cut") <= 5 + AT_ONCE
    loop = site.route(
        "/loop", lambda request: request.respond("", 302, TEXT, {"location": request.path + "x"})
    )
    read(site, [f"{loop}?{number}" for number in range(MAX_NEEDS)])
    assert site.hits("/loop") == 2 * MAX_NEEDS


def test_no_robots_txt_is_fetched_for_one(site, other_site):
    page = read(site, [part(other_site, "one")], other_site, politeness={"robots": "obey"})
    assert (page.content, site.hits("/robots.txt"), other_site.hits("/robots.txt")) == ("one", 1, 0)


def test_the_gate_does_not_take_one_for_the_page(site, other_site):
    url = site.add("/page", part(other_site, "one"), content_type=LIST)
    policy = site.policy(other_site, extraction={"isolate": False})
    with safefetch.Conversation(private=False, policy=policy) as chat:
        assert chat.call("fetch", {"url": url}).evidence.content == "one"
        assert list(chat.state()["sources"]) == [url]


def test_a_slow_one_does_not_use_up_the_deadline(site):
    release = threading.Event()
    page = read(
        site, [site.route("/slow", lambda _: release.wait(30)), part(site, "one")], limits={"timeout": 2}
    )
    release.set()
    assert page.content == "missing one"


def test_a_refresh_is_a_need_that_counts_as_a_redirect(site):
    stub = b'<meta http-equiv=refresh content="0; url=/loop">'
    options = Options(url="https://a.test/", resources=Resources(may_leave=True))
    assert ExtractJob(stub, options).run() == (Need("https://a.test/loop", replaces_page=True),)
    site.add("/loop", stub.replace(b"/loop", b"/back"))
    assert failure(safefetch.fetch, site.add("/back", stub), site.policy()).code == "too_many_redirects"
