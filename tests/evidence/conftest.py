import pytest

from safefetch.evidence.model import Evidence, Provenance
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
