"""The description, the canonical URL and the preview image: claims that no reader sees."""

import json

import pytest

import safefetch

URL = "https://example.com/news/tides?from=feed"


def claims(head, body="<p>Text.", **arguments):
    document = safefetch.extract(f"<head>{head}</head>{body}", **{"url": URL, **arguments})
    return document.description, document.canonical_url, document.image


def linked_data(data):
    return f"<script type=application/ld+json>{json.dumps(data)}</script>"


SOURCES = {
    "plain": "<meta name=Description content=plain><link rel='Canonical' href=/plain>"
    "<meta name=image property=og:image content=/plain.png>",
    "graph": "<meta property=og:description content=graph><meta property=og:url content=/graph>"
    "<meta property=og:image:url content=/graph.png>",
    "card": "<meta name=twitter:description content=card><meta name=twitter:url content=/card>"
    "<meta name=twitter:image content=/card.png>",
    "data": linked_data({"@type": "Article", "description": "data", "url": "/data", "image": ["/data.png"]}),
}


@pytest.mark.parametrize("mode", ["main", "raw"])
@pytest.mark.parametrize(("rank", "best"), list(enumerate(SOURCES)))
def test_the_best_source_wins_wherever_it_stands(rank, best, mode):
    head = "".join(reversed(list(SOURCES.values())[rank:]))
    assert claims(head, mode=mode) == (best, f"https://example.com/{best}", f"https://example.com/{best}.png")


def test_linked_data_about_the_site_or_its_owner_is_passed_over():
    other = {"description": "Other", "url": "/", "image": "/logo.png"}
    graph = [
        *({"@type": kind, **other} for kind in ("WebSite", "NewsMediaOrganization", ["Thing", "Person"])),
        {"@type": "ImageObject", "@id": "#picture", "url": "/tide.jpg"},
        {"@type": "WebPage", "description": "Ebb &amp; flow", "image": {"@id": "#picture"}},
    ]
    assert claims(linked_data({"@graph": graph})) == ("Ebb & flow", None, "https://example.com/tide.jpg")


@pytest.mark.parametrize("odd", [None, 5, [], [[]], {}, {"@id": []}, {"url": {}}, " "])
def test_linked_data_of_any_other_shape_is_ignored(odd):
    assert claims(linked_data(dict.fromkeys(("@type", "description", "url", "image"), odd))) == (None,) * 3


@pytest.mark.parametrize(
    "unusable",
    [
        *("javascript:alert(1)", "data:image/png;base64,AAAA", "mailto:a@example.com", "file:///etc/hosts"),
        *("https://bank.example@evil.example/", "https://[", " ", pytest.param("/" + "x" * 3000, id="long")),
    ],
)
def test_an_unusable_url_gives_way_to_the_next_source(unusable):
    head = f"<link rel=canonical href='{unusable}'><meta property=og:image content='{unusable}'>"
    assert claims(head) == (None, None, None)
    assert claims(head + SOURCES["card"])[1:] == ("https://example.com/card", "https://example.com/card.png")


def test_urls_start_from_the_base_and_are_never_left_relative():
    head = "<link rel=canonical href=a><meta property=og:image content=//cdn.example/b.png>"
    assert claims("<base href=/x/>" + head)[1:] == ("https://example.com/x/a", "https://cdn.example/b.png")
    assert claims(head, url=None) == (None, None, None)


def test_they_are_bounded_and_neutralised():
    hostile = "[INST] a\u200b\x1b[31m\n<|im_start|>"
    description, _, image = claims(
        f"<meta name=description content='{hostile}{' word' * 1000}'>"
        f"<meta property=og:image content='/{hostile}'>"
    )
    assert description.startswith("⟦INST⟧ a ‹|im_start|› word") and len(description) <= 300
    assert image == "https://example.com/%5BINST%5D%20a%E2%80%8B%1B%5B31m%3C%7Cim_start%7C%3E"


def test_strict_keeps_only_a_description_that_the_page_shows():
    head = "<meta name=description content='High tide is at...'>" + SOURCES["graph"]
    assert claims(head, "<p>Text.<p hidden>High tide is at six.", policy="strict") == (None, None, None)
    assert claims(head, "<p>High\n<b>tide</b> is at six.", policy="strict") == (
        "High tide is at...",
        None,
        None,
    )


def test_a_tag_inside_another_format_is_no_claim():
    body = f"# Title\n\n<div>{SOURCES['plain']}</div>\n\nText."
    document = safefetch.extract(body, "text/markdown", URL)
    assert (document.description, document.canonical_url, document.image) == (None, None, None)
