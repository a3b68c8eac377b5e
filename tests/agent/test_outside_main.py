"""What the model is shown of the text outside the main content, and what the gate makes of its links."""

import json

import pytest

from tests.outside_page import ARTICLE, FACT, page_with


def fetch(chat, url, **arguments):
    return chat.call("fetch", {"url": url, **arguments})


def codes(result):
    return [warning.code for warning in result.evidence.warnings]


@pytest.fixture
def research(site, start):
    """A private conversation that has read a page, and can pay for some of its links."""

    def research(html, bits=64):
        chat, url = start(private=True, conversation={"link_budget_bits": bits}), site.add("/", html)
        for path in ("/ferries", "/charts", "/canonical", "/preview.png"):
            site.add(path, "Some text.")
        assert fetch(chat, url).ok
        return chat, url

    return research


def test_a_later_query_and_reading_on_need_no_request(site, start):
    chat, url = start(), site.add("/", page_with())
    assert FACT not in fetch(chat, url).text
    found = fetch(chat, url, query="Fridays")
    assert FACT in found.text and "(outside the main content)" in found.text
    assert FACT in fetch(chat, url, start_index=found.evidence.passages[0].start_index).text
    assert chat.verify_quote(found.evidence.id, FACT).outside_main
    assert site.hits("/") == 1


def test_a_link_outside_can_be_followed_only_once_it_was_shown(site, research):
    chat, url = research(page_with())
    assert fetch(chat, site.url("/ferries")).rule == "unlisted_url"
    fetch(chat, url, query="fishermen")
    assert fetch(chat, site.url("/ferries")).rule == "unlisted_url"
    assert site.url("/ferries") in fetch(chat, url, query="ferries").text
    assert fetch(chat, site.url("/ferries")).rule == "shown_link"


def test_a_slice_outside_shows_only_its_own_whole_links(site, research):
    chat, url = research(page_with())
    start_index = fetch(chat, url, query="fishermen").evidence.search("ferries").passages[0].start_index
    assert "/ferries" not in fetch(chat, url, start_index=start_index, max_length=50).text
    assert fetch(chat, site.url("/ferries")).rule == "unlisted_url"
    fetch(chat, url, start_index=start_index)
    assert fetch(chat, site.url("/ferries")).rule == "shown_link"


@pytest.mark.parametrize(("bits", "rule"), [(2, "link_budget"), (2.4, "shown_link")])
def test_links_outside_raise_the_price_before_any_query(site, research, bits, rule):
    # One link in the article and three in the menu cost log2(5) bits.
    chat, _ = research(page_with(article=ARTICLE.replace("boats", "<a href=/charts>boats</a>", 1)), bits)
    assert fetch(chat, site.url("/charts")).rule == rule


def test_claims_reach_the_program_but_neither_the_model_nor_the_gate(site, research):
    head = (
        "<meta name=description content='Unseen words'><link rel=canonical href=/canonical>"
        "<meta property=og:image content=/preview.png>"
    )
    chat, url = research(page_with(head=head))
    for result in (fetch(chat, url), fetch(chat, url, query="unseen canonical preview")):
        claims = result.evidence.description, result.evidence.canonical_url, result.evidence.image
        assert claims == ("Unseen words", site.url("/canonical"), site.url("/preview.png"))
        assert not any(claim in result.text for claim in claims)
    assert [fetch(chat, claim).rule for claim in claims[1:]] == ["unlisted_url"] * 2


@pytest.mark.parametrize(("query", "code"), [("Fridays", "page_changed"), ("fishermen", "refetched")])
def test_a_change_outside_is_reported_only_if_that_text_was_shown(site, start, clock, query, code):
    chat, url = start(), site.add("/", page_with())
    first = fetch(chat, url, query=query)
    clock.ahead = 400
    assert "refetched" in codes(fetch(chat, url))
    site.add("/", page_with(f"<p>New. {FACT}"))
    clock.ahead = 800
    again = fetch(chat, url)
    assert {"page_changed", "refetched"} & set(codes(again)) == {code}
    assert again.evidence.id == first.evidence.id


def test_a_quotation_holds_after_only_the_text_outside_has_changed(site, start, clock):
    chat, url = start(), site.add("/", page_with())
    evidence_id = fetch(chat, url, query="Fridays").evidence.id
    site.add("/", page_with("<p>Closed on Mondays."))
    clock.ahead = 400
    assert fetch(chat, url, query="Mondays").evidence.id == evidence_id
    assert chat.verify_quote(evidence_id, FACT) and chat.verify_quote(evidence_id, "Closed on Mondays.")


def test_the_tool_does_not_offer_the_mode_lean(site, start):
    chat = start()
    assert "lean" not in json.dumps(chat.tools[0].schema["properties"]["mode"])
    assert not fetch(chat, site.add("/", page_with()), mode="lean").ok
