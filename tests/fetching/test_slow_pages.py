"""Work that a page can make long ends with its call, and holds up nothing else.

These check where the work runs, and that it stops. `benchmarks/slow_pages.py` measures the times.
"""

import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import Client

import safefetch
from safefetch import Conversation
from safefetch.cli import main
from safefetch.integrations.mcp import create_server, shared_conversation
from safefetch.policy.credentials import Scrubber
from safefetch.text import turns
from safefetch.text.cancellation import PIECE_LENGTH, checkpoint
from safefetch.workers.jobs import ExcerptJob, ExtractJob
from safefetch.workers.pool import WorkerPool, shared_pool
from tests.helpers import TEXT, eventually, failure, refusal

# Searching this takes many seconds, though fetching it takes none.
MANY_WORDS = " ".join(f"w{number:x}" for number in range(1_200_000))
QUERY = "which needle is where"
SOON = {"timeout": 1.5}


def no_worker_is_busy():
    return not any(worker.ticket for worker in shared_pool()._workers)


def two_workers_search():
    tickets = [worker.ticket for worker in shared_pool()._workers]
    return sum(bool(ticket) and isinstance(ticket.job, ExcerptJob) for ticket in tickets) >= 2


def by_library(policy, url):
    return refusal(url, policy, query=QUERY).code


def by_conversation(policy, url):
    with Conversation(private=False, policy=policy) as chat:
        return chat.call("fetch", {"url": url, "query": QUERY}).error.code


def by_mcp(policy, url):
    async def call():
        async with Client(create_server(shared_conversation(policy))) as client:
            return await client.call_tool("fetch", {"url": url, "query": QUERY})

    return "deadline_exceeded" if "deadline_exceeded" in asyncio.run(call()).content[0].text else "other"


@pytest.mark.parametrize("surface", [by_library, by_conversation, by_mcp])
def test_a_slow_query_ends_at_the_deadline_on_every_surface(site, surface):
    assert (
        surface(site.policy(limits=SOON), site.add("/", MANY_WORDS, content_type=TEXT)) == "deadline_exceeded"
    )
    assert eventually(no_worker_is_busy)


@pytest.mark.parametrize(
    "body",
    [
        "a" + "\u0301" * 60_000 + "\u0316" * 60_000,
        "<table><tr><th>a<th>b<tr><td>c<td>d</table><code>" + "](\\)" * 100_000,
    ],
    ids=["accents", "brackets"],
)
def test_a_text_fragment_that_a_server_chose_is_answered(site, body):
    url = site.redirect("/", site.add("/page", body) + "#:~:text=zz")
    page = safefetch.fetch(url, site.policy(limits={"timeout": 15}))
    assert "fragment_not_found" in [warning.code for warning in page.warnings]


@pytest.mark.parametrize("arguments", [{"query": "word"}, {"url": "#:~:text=zz"}, {"url": "#heading"}])
def test_a_search_of_a_long_page_never_runs_in_the_callers_process(site, monkeypatch, arguments):
    for search in ("best_passages", "fragment_start"):
        monkeypatch.delattr(f"safefetch.evidence.excerpts.{search}")
    url = site.add("/", "word " * 1000, content_type=TEXT) + arguments.get("url", "")
    assert safefetch.fetch(url, site.policy(), query=arguments.get("query"))
    with Conversation(private=False, policy=site.policy()) as chat:
        assert chat.call("fetch", arguments | {"url": url}).ok


def test_a_large_robots_txt_is_never_read_in_the_callers_process(site, monkeypatch):
    monkeypatch.delattr("safefetch.transport.client.robots_rules.RobotsFile.allows")
    site.add("/robots.txt", "User-agent: *\n" + "Disallow: /closed\n" * 2000, content_type=TEXT)
    assert refusal(site.add("/closed", "Text."), site.policy()).code == "robots_disallowed"
    assert safefetch.fetch(site.add("/open", "Text."), site.policy())


@pytest.mark.parametrize(
    ("body", "content_type"),
    [(MANY_WORDS, TEXT), ("*a* [b](c) `d`\n\n" * 300_000, "text/markdown")],
    ids=["query", "markdown"],
)
def test_without_workers_the_thread_stops_when_the_call_ends(site, monkeypatch, body, content_type):
    endings = []

    def noting(run):
        def noted(job):
            try:
                return run(job)
            except safefetch.FetchError as error:
                endings.append(error.code)
                raise

        return noted

    for job in (ExcerptJob, ExtractJob):
        monkeypatch.setattr(job, "run", noting(job.run))
    policy = site.policy(limits=SOON, extraction={"isolate": False})
    assert by_library(policy, site.add("/", body, content_type=content_type)) == "deadline_exceeded"
    assert eventually(lambda: endings == ["deadline_exceeded"])


def test_where_no_process_can_start_text_is_still_read_and_searched(site, monkeypatch):
    monkeypatch.setattr("sys.frozen", True, raising=False)
    pool = WorkerPool(1)
    monkeypatch.setattr("safefetch.fetching.offload.shared_pool", lambda: pool)
    monkeypatch.setattr("safefetch.fetching.reading.shared_pool", lambda: pool)
    url = site.add("/", "Hay. " * 30_000 + "A needle.", content_type=TEXT)
    assert "A needle." in safefetch.fetch(url, site.policy(), query="needle").content
    assert refusal(site.add("/page", "<p>Parsed."), site.policy()).code == "extraction_failed"
    pool.close()


def test_a_huge_length_reaches_a_worker(site):
    url = site.add("/", "Hay. " * 3000 + "A needle.", content_type=TEXT)
    assert "A needle." in safefetch.fetch(url, site.policy(), query="needle", max_length=10**5000).content


def test_the_extract_command_has_the_policys_deadline(tmp_path, capsys):
    (tmp_path / "slow.md").write_text("*a* [b](c) `d`\n\n" * 250_000)
    (tmp_path / "policy.toml").write_text("[limits]\ntimeout = 0.5")
    assert main(["extract", str(tmp_path / "slow.md"), "--policy", str(tmp_path / "policy.toml")]) == 5
    assert "deadline_exceeded" in capsys.readouterr().err
    assert eventually(no_worker_is_busy)


def test_later_queries_and_quotations_have_the_same_deadline(site, monkeypatch):
    with Conversation(private=False, policy=site.policy(limits={"timeout": 10})) as chat:
        page = chat.call("fetch", {"url": site.add("/", "<pre>a</pre>" * 100)}).evidence
        assert chat.verify_quote(page.id, "a a")
        now = safefetch.text.cancellation.monotonic
        monkeypatch.setattr("safefetch.text.cancellation.monotonic", lambda: now() + 11)
        for work in (page.verify_quote, page.search, lambda words: chat.verify_quote(page.id, words)):
            assert failure(work, "a a").code == "deadline_exceeded"
    checkpoint()  # The limit ended with each of those calls.


def test_a_small_page_passes_six_slow_queries(site):
    large, small = site.add("/large", MANY_WORDS, content_type=TEXT), site.add("/small", "<p>Small.")

    async def scenario():
        async with safefetch.AsyncFetcher(site.policy(limits={"timeout": 120})) as fetcher:
            slow = [asyncio.create_task(fetcher.fetch(large, query=f"{QUERY} {n}")) for n in range(6)]
            assert await asyncio.to_thread(eventually, two_workers_search)
            page = await fetcher.fetch(small)
            finished = [task.done() for task in slow]
            for task in slow:
                task.cancel()
            await asyncio.gather(*slow, return_exceptions=True)
            return page.text, finished

    assert asyncio.run(scenario()) == ("Small.", [False] * 6)
    assert eventually(no_worker_is_busy)


def test_redis_and_dns_never_wait_for_the_loops_own_threads(site, redis_server, network, caplog):
    network.answers, network.routes = {site.host: [["93.184.216.34"]]}, {"93.184.216.34": site.port}
    network.answers["127.0.0.1"] = [["127.0.0.1"]]
    policy, release = safefetch.Policy().replace(network={"ca_file": site.ca_file}), threading.Event()
    site.add("/", "Small.", content_type=TEXT)

    async def scenario():
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(1))
        blocked = loop.run_in_executor(None, release.wait, 60)
        async with safefetch.AsyncFetcher(policy, store=redis_server.url) as fetcher:
            page = await fetcher.fetch(f"https://{site.host}/")
        release.set()
        await blocked
        return page.content

    with caplog.at_level(logging.WARNING):
        assert asyncio.run(scenario()) == "Small."
    assert "store_unavailable" not in caplog.text


def test_many_long_jobs_get_one_turn_between_two_rounds_of_the_loop(monkeypatch):
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    events = []

    async def job():
        await turns.wait_for_turn()
        async for _ in turns.in_turns(range(5)):
            events.append("j")

    async def scenario():
        jobs = asyncio.gather(*(job() for _ in range(20)))
        while not jobs.done():
            events.append(" ")
            await asyncio.sleep(0)

    asyncio.run(scenario())
    assert "".join(events).split() == ["j"] * 100


@pytest.mark.parametrize("offset", range(-40, 3, 7))
@pytest.mark.parametrize("encoded", [False, True])
def test_a_credential_is_scrubbed_wherever_the_pieces_are_cut(offset, encoded):
    scrubber = Scrubber(("open/sesame/123",))
    text = "." * (PIECE_LENGTH + offset) + "open\\u002fsesame%2f123open/sesame/123" + "." * PIECE_LENGTH
    pieces = list(scrubber.pieces(text.encode() if encoded else text))
    scrubbed = b"".join(pieces).decode() if encoded else "".join(pieces)
    assert scrubbed == scrubber.text(text)
    assert "sesame" not in scrubbed
