import pickle

import pydantic
import pytest

from safefetch.errors import FetchError
from safefetch.evidence.excerpts import ExcerptRequest
from safefetch.evidence.model import Evidence
from safefetch.text.document import Link, Notice

PAGE = (
    "# Guide\n\nRead the [**manual**](https://example.com/m) first.\n\n## Limits\n\nTen requests a minute.\n"
)


def test_the_dump_has_the_documented_shape(evidence_of):
    dump = evidence_of(PAGE, title="Guide", warnings=(Notice("unfiltered", "Raw."),)).model_dump(mode="json")
    provenance = dump.pop("provenance")
    assert dump.pop("id")
    assert dump == {
        "status": "ok",
        "trust": "untrusted",
        "title": "Guide",
        "author": None,
        "date": None,
        "language": None,
        "description": None,
        "canonical_url": None,
        "image": None,
        "content": PAGE,
        "start_index": 0,
        "next_index": None,
        "total_length": len(PAGE),
        "outline": [],
        "passages": None,
        "warnings": [{"code": "unfiltered", "message": "Raw."}],
    }
    assert set(provenance) == {
        *("url", "final_url", "redirects", "site", "address", "address_checked_by", "http_status"),
        *("content_type", "fetched_at", "bytes", "sha256", "certificate_sha256", "cached", "confirmed_at"),
        "rendered",
    }


def test_evidence_cannot_be_relabelled(evidence_of):
    evidence = evidence_of(PAGE)
    with pytest.raises(pydantic.ValidationError):
        evidence.trust = "trusted"
    with pytest.raises(pydantic.ValidationError):
        Evidence.model_validate(evidence.model_dump() | {"trust": "trusted"})


def test_the_id_names_the_snapshot(evidence_of):
    evidence = evidence_of(PAGE)
    assert evidence.id == evidence.slice(9, 20).id == evidence.search("limits").id == evidence_of(PAGE).id
    assert evidence.id != evidence_of(PAGE + "changed").id
    assert evidence.id != evidence_of(PAGE, provenance={"final_url": "https://other.test/"}).id


def test_any_view_reaches_the_whole_snapshot(evidence_of):
    evidence = evidence_of(PAGE, links=(Link("https://example.com/m", "manual"),))
    narrow = evidence.search("requests").slice(3, 2)
    assert narrow.slice() == evidence
    assert narrow.verify_quote("Ten requests")
    assert narrow.links == evidence.links != ()
    assert narrow.snapshot_size == evidence.snapshot_size > len(PAGE)


def test_text_and_soup_show_the_view(evidence_of):
    top = evidence_of(PAGE).slice(0, 70)
    assert top.text == "Guide\n\nRead the manual first."
    assert top.soup().a["href"] == "https://example.com/m"
    assert evidence_of("<p id=a>x</p>", syntax="html").soup().p["id"] == "a"


def test_views_keep_the_snapshots_warnings_but_not_each_others(evidence_of):
    changed = Notice("page_changed", "It changed.")
    missed = evidence_of(PAGE).with_warning(changed).search("zebra")
    assert [warning.code for warning in missed.warnings] == ["page_changed", "no_match"]
    assert missed.slice(0, 10).warnings == (changed,)


def test_repr_holds_nothing_of_the_page(evidence_of):
    evidence = evidence_of("PLANTED", title="PLANTED", provenance={"final_url": "https://a.test/PLANTED"})
    assert "PLANTED" not in repr([evidence, evidence.verify_quote("PLANTED")])
    assert f"{evidence}" == str(evidence)


def test_metadata_is_bounded_in_the_dump(evidence_of):
    long = "x\n" * 25_000
    evidence = evidence_of("a", title=long, author=long, date=long, provenance={"content_type": long})
    assert len(evidence.model_dump_json()) < 2000


def test_pickling_keeps_the_snapshot(evidence_of):
    assert pickle.loads(pickle.dumps(evidence_of(PAGE).slice(0, 10))).slice().content == PAGE


def test_evidence_loaded_from_json_offers_what_it_holds(evidence_of):
    whole, part = (
        Evidence.model_validate_json(evidence_of(PAGE).slice(0, n).model_dump_json()) for n in (None, 9)
    )
    assert "Ten requests" in whole.search("requests").content
    assert "# Guide" in str(part)
    with pytest.raises(FetchError, match="only part of its snapshot"):
        part.slice(9, 10)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((None, -1, None), "start_index"),
        ((None, "3", None), "start_index"),
        ((None, True, None), "start_index"),
        ((None, 0, 0), "max_length"),
        ((None, 0, 1.5), "max_length"),
        ((7, 0, None), "query"),
        (("q" * 5000, 0, None), "query"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(FetchError) as refusal:
        ExcerptRequest(*arguments)
    assert refusal.value.code == "invalid_arguments"
    assert refusal.value.message.startswith(named)
