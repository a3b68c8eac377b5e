"""The job that reads a site's own lists for a crawl. `jobs.py` describes how a job works."""

import json
from dataclasses import dataclass
from typing import Literal

from safefetch.extraction.extract import extract, reported_as_fetch_errors
from safefetch.extraction.options import Options
from safefetch.text.onward import Listing
from safefetch.transport.client.robots_rules import QUICK_BYTES, RobotsFile
from safefetch.workers.packing import as_json
from safefetch.workers.wire import Part


@dataclass(frozen=True)
class ListingJob:
    body: bytes
    kind: Literal["robots", "sitemap", "llms"]
    url: str
    user_agent: str
    max_bytes: int

    @property
    def size(self) -> int:
        return len(self.body)

    @property
    def is_quick(self) -> bool:
        return self.kind == "robots" and self.size <= QUICK_BYTES

    @property
    def needs_isolation(self) -> bool:
        return self.kind != "robots"

    def run(self) -> Listing:
        with reported_as_fetch_errors():
            if self.kind == "robots":
                return RobotsFile(self.body, self.user_agent).listing()
            if self.kind == "sitemap":
                from safefetch.extraction.sitemaps import read_sitemap

                return read_sitemap(self.body, self.url, self.max_bytes)
            options = Options("text/markdown", self.url, max_bytes=self.max_bytes, finds_leads=True)
            leads = extract(self.body, options).leads
            return Listing(leads.urls if leads else ())

    def request(self) -> list[Part]:
        return ["listing", as_json([self.kind, self.url, self.user_agent, self.max_bytes]), self.body]

    def result_of(self, reply: list[memoryview]) -> Listing:
        from safefetch.workers.replies import parse_reply

        listing: Listing = parse_reply(bytes(reply[0]), "listing")[1]
        return listing


def answer_listing(request: list[memoryview]) -> list[Part]:
    return [as_json({"listing": ListingJob(bytes(request[1]), *json.loads(bytes(request[0]))).run()})]
