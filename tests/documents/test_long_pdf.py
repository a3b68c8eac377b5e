"""A PDF that there is no time for. The reader's clock here counts pages, so nothing depends on speed."""

import re
import time

import pytest

import safefetch
from safefetch.extraction.formats.pdf import pages, read
from tests.documents.pdf_files import pdf, text

BODY = pdf(*[text(f"Leaf number {number}") for number in range(1, 51)])
TABLES = {"extraction": {"isolate": False}, "limits": {"timeout": 100}}


@pytest.fixture
def slow(monkeypatch):
    """Each page takes `slow.seconds` of the call's 100."""

    class Clock:
        seconds, passed = 3.3, 0.0

    def load(*arguments):
        Clock.passed += Clock.seconds
        return real_load(*arguments)

    def read_pages(*arguments):
        Clock.passed = 0.0
        return real_read(*arguments)

    real_load, real_read = pages._load, read._read_pages
    monkeypatch.setattr(pages, "_load", load)
    monkeypatch.setattr(read, "_read_pages", read_pages)
    for module in (read, pages):
        monkeypatch.setattr(module, "monotonic", lambda: time.monotonic() + Clock.passed)
    return Clock


def leaves(content):
    return [int(number) for number in re.findall(r"Leaf number (\d+)", content)]


def way_on(evidence):
    messages = [warning.message for warning in evidence.warnings if warning.code == "pages_omitted"]
    return re.search(r"#page=\d+", messages[0])[0] if messages else None


def test_the_warning_leads_through_every_page_once(site, slow):
    url, seen, fragment = site.add("/long.pdf", BODY, content_type="application/pdf"), [], ""
    for _ in range(10):
        page = safefetch.fetch(url + fragment, site.policy(**TABLES))
        seen += leaves(page.content)
        if (fragment := way_on(page)) == "#page=1":
            break
    assert seen == list(range(1, 51))
    assert 2 < site.hits("/long.pdf") < 10


def test_with_time_for_all_a_fragment_only_sets_the_start(site, slow):
    slow.seconds = 0.1
    url = site.add("/long.pdf", BODY, content_type="application/pdf")
    whole, part = (safefetch.fetch(url + end, site.policy(**TABLES)) for end in ("", "#page=40"))
    assert (part.id, way_on(part)) == (whole.id, None)
    assert leaves(part.content) == list(range(40, 51))


def test_the_page_asked_for_is_read_however_slow(site, slow):
    slow.seconds = 40
    url = site.add("/long.pdf", BODY, content_type="application/pdf")
    assert leaves(safefetch.fetch(f"{url}#page=30", site.policy(**TABLES)).content) == [30]


@pytest.mark.parametrize("when", ["never", "needed"])
def test_a_model_reads_on_unasked_and_keeps_each_part(site, slow, when):
    url = site.add("/long.pdf", BODY, content_type="application/pdf")
    policy = site.policy(**TABLES, cache={"enabled": False}, rendering={"when": when})
    with safefetch.Conversation(private=True, policy=policy) as chat:
        chat.add_user_message(f"Read {url}")
        first = chat.call("fetch", {"url": url}).evidence
        second = chat.call("fetch", {"url": url + way_on(first), "max_length": 100}).evidence
        rest = chat.call("fetch", {"url": url + way_on(first), "start_index": second.next_index}).evidence
        again = chat.call("fetch", {"url": url}).evidence
        inside = chat.call("fetch", {"url": f"{url}#page={leaves(rest.content)[-1]}"}).evidence
        beyond = chat.call("fetch", {"url": f"{url}#page=5000"}).evidence
    assert leaves(second.content)[0] == leaves(first.content)[-1] + 1
    assert (rest.id, inside.id, again.id, beyond.id) == (second.id, second.id, first.id, first.id)
    assert "page_changed" not in [warning.code for warning in second.warnings]
    assert site.hits("/long.pdf") == 2
