import pytest

from safefetch.evidence.model import Evidence, Provenance
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.text.document import Document


@pytest.fixture(scope="session")
def evidence_of():
    def build(content, *, provenance=(), **document):
        fields = {
            "url": "https://example.com/page",
            "final_url": "https://example.com/page",
            "site": "example.com",
            "http_status": 200,
            "content_type": "text/html",
            "fetched_at": "2026-01-01T00:00:00Z",
            "bytes": len(content),
            "sha256": "0" * 64,
        }
        return Evidence.from_document(Document(content, **document), Provenance(**fields | dict(provenance)))

    return build


@pytest.fixture(scope="session")
def served(evidence_of):
    """Evidence of a body that went through extraction, so that its structure is the reader's own."""

    def build(body, content_type="text/html", url="https://example.com/page", mode="full"):
        document = extract(body.encode(), Options(f"{content_type}; charset=utf-8", url, mode))
        return Evidence.from_document(document, evidence_of("").provenance)

    return build
