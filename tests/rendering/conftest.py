import json

import pytest

from safefetch import Fetcher


@pytest.fixture(scope="module", autouse=True)
def warm_browser(browser):
    """The browsers stay warm for as long as a fetcher that has used them is open."""
    from safefetch.testing import LocalSite

    with LocalSite() as site, Fetcher(site.policy(rendering={"when": "always"})) as fetcher:
        fetcher.fetch(site.add("/", "<p>Warm.</p>"))
        yield


@pytest.fixture
def render(site, tmp_path):
    """Serves a page, fetches it with rendering on, and keeps the audit log's records in `render.events`."""

    def render(body, *others, mode="full", when="always", headers=None, fragment="", selector=None, **tables):
        url = site.add("/", f"<!doctype html><title>App</title>{body}", headers=headers) + fragment
        log = tmp_path / "audit.jsonl"
        try:
            with Fetcher(site.policy(*others, rendering={"when": when}, **tables), audit_log=log) as fetcher:
                return fetcher.fetch(url, mode=mode, selector=selector)
        finally:
            render.events = [json.loads(line) for line in log.read_text().splitlines()]

    return render
