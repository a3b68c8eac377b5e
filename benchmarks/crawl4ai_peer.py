"""Crawl4AI with a warm browser, in a process and an environment of its own.

Make the environment with `python -m venv PEER && PEER/bin/pip install crawl4ai`. It uses the Chromium on
PATH, as safefetch does. Its other launch settings are its own, which turn Chromium's sandbox off.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partialmethod

from process_tree import adopt_orphans


class Peer:
    def __init__(self, process):
        self._process, self.pid = process, process.pid

    def read(self, url, **settings):
        """The page's Markdown, or None if the crawl failed. `settings` are those of CrawlerRunConfig."""
        print(json.dumps([url, settings]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline() or sys.exit("Crawl4AI has stopped."))


@contextmanager
def crawl4ai(python):
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"CRAWL4_AI_BASE_DIRECTORY": home, "CRAWL4AI_NO_CLOUD_NOTICE": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([python, __file__], env=environment, **pipes) as process:
            yield Peer(process)


async def answer_requests(answers):
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CrawlerRunConfig
    from playwright.async_api import BrowserType

    # Crawl4AI has no setting for the browser's path.
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=shutil.which("chromium"))
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False)) as crawler:
        while line := await asyncio.to_thread(sys.stdin.readline):
            url, settings = json.loads(line)
            result = await crawler.arun(url, CrawlerRunConfig(verbose=False, **settings))
            print(json.dumps(str(result.markdown) if result.success else None), file=answers, flush=True)


if __name__ == "__main__":
    adopt_orphans()
    # Whatever Crawl4AI prints goes to standard error, away from the answers.
    with open(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        asyncio.run(answer_requests(answers))
