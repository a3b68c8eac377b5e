"""A query searches all that a reader sees, and marks what lies outside the main content."""

import asyncio
import pickle
import re
from collections import Counter
from pathlib import Path

import pytest

import safefetch
from safefetch.evidence.parts import OUTSIDE_START
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.extraction.resources import Resources
from safefetch.fetching import bridge
from safefetch.fetching.second_reading import SecondReading
from safefetch.workers.jobs import ExtractJob
from tests.helpers import refusal
from tests.outside_page import ARTICLE, FACT, page_with

WHOLE_PAGES = sorted(Path(__file__).parent.parent.glob("extraction/main_content/pages/*.html"))


def codes(evidence):
    return [warning.code for warning in evidence.warnings]


@pytest.fixture(params=["with the fetch", "afterwards"])
def search(request, site):
    def search(html, query, policy=None, mode="main", **arguments):
        url, policy = site.add("/", html), policy or site.policy()
        if request.param == "afterwards":
            return safefetch.fetch(url, policy, mode=mode).search(query, **arguments)
        return safefetch.fetch(url, policy, mode=mode, query=query, **arguments)

    return search


@pytest.mark.parametrize("mode", ["main", "lean"])
def test_a_passage_from_outside_is_found_and_marked(search, site, mode):
    found = search(page_with(), "office Fridays", mode=mode)
    (passage,) = found.passages
    assert passage.outside_main and "outside_main" in codes(found)
    for shown in (found.content, found.text, str(found)):
        assert f"[{passage.start_index}] (outside the main content)" in shown and FACT in shown
    assert site.hits("/") == 1
    assert FACT not in found.view().content and "outside_main" not in codes(found.view())


def test_the_main_content_is_not_marked_and_comes_first(search):
    assert "outside" not in str(search(page_with(), "fishermen"))
    both = search(page_with(), "number 7 Fridays")
    assert [passage.outside_main for passage in both.passages][-2:] == [False, True]
    assert [each.outside_main for each in search(page_with(), "Fridays", mode="full").passages] == [False]


def test_it_is_marked_even_when_no_label_fits(search):
    found = search(page_with(menu=""), "Fridays", max_length=len(FACT))
    assert found.content == FACT and "Warning (outside_main)" in str(found)


def test_concealed_text_is_never_searched(search, site):
    site.add("/site.css", ".gone { display: none }", content_type="text/css")
    hidden = "<p hidden>zebra</p><p class=gone>zebra</p><!-- zebra --><script>zebra</script>"
    head = "<link rel=stylesheet href=/site.css><meta name=description content=zebra>"
    html = page_with(f"<p>{FACT} <span style='font-size:0'>zebra</span>{hidden}", head=head)
    assert "no_match" in codes(search(html, "zebra"))
    assert FACT in search(html, "Fridays").content


def test_a_selector_bounds_the_search(site):
    found = safefetch.fetch(site.add("/", page_with()), site.policy(), selector="main", query="Fridays")
    assert found.passages == ()


def test_a_credential_is_scrubbed_from_it(search, site, monkeypatch):
    monkeypatch.setenv("SITE_AUTH", "Bearer open_sesame_42")
    policy = site.policy(credentials=[{"origin": site.origin, "env": "SITE_AUTH"}])
    head = "<meta name=description content=open_ses&#97;me_42><link rel=canonical href=/open_ses&#97;me_42>"
    found = search(page_with("<p>Fridays open_<b>sesame</b>_42", head=head), "Fridays", policy)
    assert "Fridays" in found.text and found.description and found.canonical_url
    assert "sesame" not in found.text + found.model_dump_json()


def test_a_credential_is_scrubbed_even_if_it_is_replaced_before_the_search(site, monkeypatch):
    monkeypatch.setenv("SITE_AUTH", "open_sesame_42")
    policy = site.policy(credentials=[{"origin": site.origin, "env": "SITE_AUTH"}])
    page = safefetch.fetch(site.add("/", page_with("<p>Fridays open_ses&#97;me_42")), policy)
    monkeypatch.setenv("SITE_AUTH", "another-token")
    assert "Fridays REDACTED" in page.search("Fridays").text


def test_menus_do_not_crowd_out_the_main_content(search):
    menu = "".join(f"<li><a href=/{n}>Harbour tide {n}: harbour tide times</a>" for n in range(300))
    found = search(page_with(menu=menu), "harbour tide", max_length=1500)
    lengths = Counter()
    for passage in found.passages:
        lengths[passage.outside_main] += passage.end_index - passage.start_index
    assert lengths[False] > 900 and lengths[True] < 400


def test_reading_on_from_a_passage_stays_outside_and_ends(site):
    footer = f"<p>{FACT}" + "".join(f"<p><small>Notice {n} of the port authority.</small>" for n in range(20))
    url, policy = site.add("/", page_with(footer)), site.policy()
    page = safefetch.fetch(url, policy)
    (passage,) = page.search("Fridays").passages[:1]
    rest = safefetch.fetch(url, policy, start_index=passage.start_index)
    assert FACT in rest.content[: passage.end_index - passage.start_index]
    assert rest.content.endswith("Notice 19 of the port authority.") and rest.next_index is None
    assert "of the text outside the main content: this is the end." in str(rest)
    assert (rest.id, rest.total_length) == (page.id, page.total_length)
    assert "Notice 19" in rest.text and "Notice 19" in rest.soup().get_text()

    slices = [page.slice(passage.start_index, 200)]
    while slices[-1].next_index:
        slices.append(page.slice(slices[-1].next_index, 200))
    assert len(slices) > 2 and "".join(each.content for each in slices) == rest.content
    assert all("outside_main" in codes(each) for each in slices)

    assert page.next_index is None
    for index in (page.total_length, OUTSIDE_START - 1, passage.start_index + len(rest.content)):
        assert refusal(url, policy, start_index=index).code == "invalid_arguments"


def test_a_start_index_outside_searches_only_from_there(site):
    page = safefetch.fetch(site.add("/", page_with()), site.policy())
    assert page.view(query="fishermen", start_index=OUTSIDE_START).passages == ()
    assert FACT in page.view(query="Fridays", start_index=5).content


def test_a_quotation_from_outside_is_verified_and_marked(site):
    page = safefetch.fetch(site.add("/", page_with()), site.policy())
    quote = page.verify_quote(FACT)
    assert quote.outside_main and page.slice(quote.start_index).content.startswith(FACT)
    assert not page.verify_quote("the boats turned").outside_main
    assert page.verify_quote("The office never shuts.") is None


def test_a_fetch_without_a_query_writes_nothing_outside_until_it_is_searched(site, monkeypatch):
    from safefetch.extraction.html import read

    written, write = [], read.write_outside
    monkeypatch.setattr(read, "write_outside", lambda *arguments: written.append(1) or write(*arguments))
    url, policy = site.add("/", page_with()), site.policy(extraction={"isolate": False})
    page = safefetch.fetch(url, policy)
    assert page.slice(5, 100).verify_quote("the boats turned") and not written
    assert page.search("Fridays").passages and page.slice(5).search("office").passages
    assert len(written) == 1


def test_a_page_is_read_again_only_in_a_worker_and_from_any_thread(site, monkeypatch):
    page = safefetch.fetch(site.add("/", page_with()), site.policy())
    monkeypatch.delattr("safefetch.workers.jobs.extract")

    async def search_a_copy():
        return pickle.loads(pickle.dumps(page)).search("Fridays")

    assert FACT in asyncio.run(search_a_copy()).content
    assert FACT in bridge.run(search_a_copy()).content


def test_the_body_is_counted_and_kept_only_while_it_is_needed(site):
    url = site.add("/", page_with(head=f"<script>{'x' * 100_000}</script>"))
    assert safefetch.fetch(url, site.policy()).snapshot_size > 100_000
    for arguments in ({"query": "Fridays"}, {"mode": "full"}):
        assert safefetch.fetch(url, site.policy(), **arguments).snapshot_size < 20_000


def test_too_much_text_outside_does_not_fail_the_page(monkeypatch):
    monkeypatch.setattr("safefetch.extraction.html.limits._MOST_CONTENT", len(ARTICLE))
    menu = "<li><a href=https://example.com/>Home</a>" * 200
    document = extract(page_with(menu=menu).encode(), Options(outside=True))
    assert "fishermen" in document.markdown and document.outside is None
    assert "outside_too_large" in codes(document)


def test_it_means_what_the_page_meant():
    footer = (
        "<p>Fare <del>9€</del><ins>7€</ins><br>log<sub>2</sub>8 <b>in</b><span> </span><i>all</i></p>"
        "<table><tr><th>Day<th>Opens<th>Shuts<tr><td>Friday<td><td>noon</table>"
    )
    outside = extract(page_with(footer, menu="").encode(), Options(outside=True)).outside
    assert outside.markdown == safefetch.extract(footer, mode="full").markdown


@pytest.mark.parametrize("mode", ["main", "lean"])
@pytest.mark.parametrize("path", WHOLE_PAGES, ids=lambda path: path.stem)
def test_the_two_parts_hold_each_word_that_a_reader_sees_once(path, mode):
    def words(*documents):
        return Counter(word for each in documents for word in re.findall(r"\w+", each.text))

    body = page_with(article=path.read_text(encoding="utf-8")).encode()
    document = extract(body, Options(mode=mode, outside=True))
    assert words(document, document.outside) == words(extract(body, Options(mode="full")))


def test_a_second_reading_follows_no_refresh():
    stub = b'<meta http-equiv=refresh content="0; url=/next">Moved'
    job = ExtractJob(stub, Options(url="https://a.test/", resources=Resources(may_leave=True)))
    assert SecondReading(job, safefetch.Policy.load("default")).read().text.strip() == "Moved"
