"""More pages than browsers."""

import asyncio
import threading

import pytest

from safefetch import AsyncFetcher, Fetcher, FetchError, Policy
from safefetch.fetching.batch import Batch
from tests.rendering.pages import app


def test_a_call_that_gets_no_browser_in_time_is_told_so(site):
    ended = threading.Event()
    site.route("/held", lambda request: ended.wait(30))
    held = [site.add(f"/{n}", app(f"await fetch('/held?{n}')")) for n in range(4)]

    async def fill_the_pool_and_ask():
        async with AsyncFetcher(site.policy(rendering={"when": "needed"})) as fetcher:
            calls = [asyncio.create_task(fetcher.fetch(url)) for url in held]
            for _ in range(400):
                if site.hits("/held") >= 2:
                    break
                await asyncio.sleep(0.05)
            try:
                async with AsyncFetcher(fetcher.policy.replace(limits={"timeout": 3})) as hasty:
                    await hasty.fetch(site.add("/", app("say('Read')")))
            finally:
                for call in calls:
                    call.cancel()
                await asyncio.gather(*calls, return_exceptions=True)

    with pytest.raises(FetchError) as caught:
        asyncio.run(fill_the_pool_and_ask())
    ended.set()
    assert (caught.value.code, caught.value.retryable) == ("overloaded", True)
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        assert fetcher.fetch(site.url("/")).text == "Read"


def test_a_batch_slows_down_to_what_the_browsers_can_take():
    running = 0

    async def fetch(url):
        nonlocal running
        if running == 2:
            raise FetchError("overloaded", "Every browser was busy.")
        running += 1
        await asyncio.sleep(0.001)
        running -= 1
        return url

    async def run_all():
        batch = Batch(urls, fetch, Policy(), 16)
        return await asyncio.gather(*map(batch.run, urls))

    urls = [f"https://site{n}.example/" for n in range(40)]
    assert asyncio.run(run_all()) == urls
