"""A document and its provenance as untrusted evidence: envelope, slices, passages, quotes. No I/O."""
