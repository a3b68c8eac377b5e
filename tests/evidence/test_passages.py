import pytest
from hypothesis import given
from hypothesis import strategies as st

from safefetch.errors import FetchError

FILLER = (
    "Nothing of note is said in this paragraph, which only takes up room on the page "
    "and goes on for a while.\n\n"
)


def buried(*paragraphs):
    return (FILLER * 20).join(["", *(f"{paragraph}\n\n" for paragraph in paragraphs), ""])


def test_passages_are_verbatim_labelled_and_in_page_order(evidence_of):
    page = buried("## Billing\n\nA quota applies.", "## API\n\nThe rate limit is a quota of ten.")
    found = evidence_of(page).search("rate limit quota", 1000)
    assert found.passages[-1].heading == "API"
    assert found.content.endswith(page[found.passages[-1].start_index : found.passages[-1].end_index])
    assert f"[{page.index('## API')}]" in found.content
    assert (found.total_length, found.next_index) == (len(page), None)
    assert [p.heading for p in evidence_of(page).search("quota", 1000).passages] == ["Billing", "API"]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("How are retries configured?", "Configuring a retry takes one line."),
        ("calling", "It is called once."),
        ("max size", "Set max\\_size to ten."),
        ("http server", "Use `ThreadingHTTPServer` here."),
        ("readTimeout", "The read timeout is short."),
        ("auth", "Authentication needs a key."),
        ("CAFE", "Le café est fermé."),
        ("ограничения", "Список ограничений ниже."),
        ("速率限制是多少", "本接口的速率限制为每分钟十次。"),
        ("猫", "我家的猫很可爱。"),
        ("タイムアウトの設定方法は？", "接続のタイムアウトは三十秒です。"),
        ("ราคาสินค้า", "ตรวจสอบราคาสินค้าได้ที่นี่"),
        ("요금은", "요금이 매월 청구됩니다."),
        ("कीमत", "इसकी कीमत दस रुपये है।"),
        ("404", "Status 404 means gone."),
        ("to be", "To be, or not."),
    ],
)
def test_the_answer_is_found(evidence_of, query, answer):
    assert answer in evidence_of(buried(answer)).search(query, 400).content


def test_headings_and_entries_tell_like_paragraphs_apart(evidence_of):
    sections = (
        f"{title}\n\n{FILLER * 3}The default timeout is {n}."
        for n, title in enumerate(["## Upload", "## Download", "connect(host)", "listen(port)"])
    )
    page = buried(*sections)
    evidence = evidence_of(page, anchors={name: page.index(name) for name in ("connect", "listen")})
    assert "timeout is 1" in evidence.search("download default timeout", 300).content
    found = evidence.search("default timeout of listen", 300)
    assert "timeout is 3" in found.content
    assert "Download > listen" in found.content


def test_words_that_stand_together_win(evidence_of):
    apart, together = "rate one two three four five six limit", "one two three rate limit four five six"
    assert together in evidence_of(buried(apart, together)).search("rate limit", 200).content


@pytest.mark.parametrize("query", ["zebra", "what is the zebra?", "example", "???", "量子计算", "notebook"])
def test_no_match_says_so(evidence_of, query):
    found = evidence_of(buried("# Top\n\nA [link](https://example.com/) for 孩子.")).search(query)
    assert (found.content, found.passages) == ("", ())
    assert [warning.code for warning in found.warnings] == ["no_match"]
    assert [heading.title for heading in found.outline] == ["Top"]


def test_a_blank_query_is_no_query_to_fetch_and_an_error_to_search(evidence_of):
    assert evidence_of("Text.").view(query=" ").content == "Text."
    with pytest.raises(FetchError, match="blank"):
        evidence_of("Text.").search(" ")


def test_a_query_searches_from_start_index(evidence_of):
    page = buried("The quota is one.", "The quota is two.")
    found = evidence_of(page).view(query="quota", start_index=page.index("one."))
    assert "is two" in found.content
    assert "is one" not in found.content


def test_text_without_borders_is_searched_too(evidence_of):
    found = evidence_of('{"k":1},' * 5000 + '{"needle":2},' + '{"k":1},' * 5000, syntax="text").search(
        "needle"
    )
    assert '{"needle":2}' in found.content
    assert len(found.content) < 2000


def test_the_default_length_is_modest(evidence_of):
    assert 3000 < len(evidence_of(FILLER * 500).search("paragraph").content) <= 4000


PIECES = ["needle ", "hay stack ", "\n\n", "\n", "\n## Needle\n", "\n```\n", "x" * 90 + " ", "針。"]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join), st.integers(1, 900))
def test_a_match_always_shows_something_and_never_too_much(evidence_of, page, max_length):
    found = evidence_of(page).search("needle", max_length)
    assert len(found.content) <= max_length
    assert bool(found.passages) == ("needle" in page.lower())
    edges = [edge for passage in found.passages for edge in (passage.start_index, passage.end_index)]
    assert edges == sorted(edges)
    assert all(page[p.start_index : p.end_index] in found.content for p in found.passages)


def test_code_that_a_passage_cuts_is_fenced_again(evidence_of):
    code = "```\n" + "filler = 1\n" * 200 + "needle = 2\n" + "filler = 1\n" * 200 + "```"
    found = evidence_of(buried(code, "A **needle** in prose.")).search("needle")
    assert "needle = 2" in found.soup().pre.text
    assert found.soup().strong.text == "needle"


def test_two_words_find_their_compound(evidence_of):
    page = buried(
        "Each host has a long and quite formal name.", "Call for the hostname.", "Any host will do."
    )
    assert "hostname" in evidence_of(page).search("host name", 400).content
