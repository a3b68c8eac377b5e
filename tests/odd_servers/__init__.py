"""Odd but ordinary servers, as data. `benchmarks/odd_servers.py` compares clients on them."""

from tests.odd_servers import codings, content, framing, heads, redirects, tls
from tests.odd_servers.case import Case, Refusal
from tests.odd_servers.server import OddServer

CASES = [*heads.CASES, *framing.CASES, *codings.CASES, *redirects.CASES, *content.CASES, *tls.CASES]

__all__ = ["CASES", "Case", "OddServer", "Refusal"]
