"""Crawls a site with a peer, and prints a JSON line with each page's text. `crawl.py` runs this.

    PEER/bin/python benchmarks/crawl_peers.py crawl4ai|trafilatura URL CA_FILE

Each peer's politeness delays are off, as safefetch's pacing is, and each writes Markdown with links.
"""

import asyncio
import json
import os
import sys


def crawl4ai(start, report):
    from crawl4ai import AsyncWebCrawler, CacheMode, CrawlerRunConfig, HTTPCrawlerConfig
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
    from crawl4ai.deep_crawling import BFSDeepCrawlStrategy

    async def crawl():
        config = CrawlerRunConfig(
            deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=100),
            cache_mode=CacheMode.BYPASS,
            stream=True,
            verbose=False,
            mean_delay=0,
            max_range=0,
        )
        async with AsyncWebCrawler(crawler_strategy=AsyncHTTPCrawlerStrategy(HTTPCrawlerConfig())) as crawler:
            async for result in await crawler.arun(start, config):
                if result.success:
                    report(result.url, str(result.markdown))

    asyncio.run(crawl())


def trafilatura(start, report):
    import certifi

    certifi.where = lambda: os.environ["SSL_CERT_FILE"]
    from trafilatura import extract, spider
    from trafilatura.settings import DEFAULT_CONFIG

    # The origin is the benchmark's own, on loopback.
    DEFAULT_CONFIG["DEFAULT"].update(SLEEP_TIME="0", SSRF_PROTECTION="off")
    process_links = spider.process_links

    def read_and_process_links(html, parameters, url=""):
        """Its crawler returns only URLs. Reading each page here saves it a second download."""
        report(url, extract(html, url=url, output_format="markdown", include_links=True) or "")
        process_links(html, parameters, url)

    spider.process_links = read_and_process_links
    spider.focused_crawler(start, max_seen_urls=10**6, max_known_urls=10**6, config=DEFAULT_CONFIG)


if __name__ == "__main__":
    name, start, os.environ["SSL_CERT_FILE"] = sys.argv[1:]
    # Whatever a peer prints goes to standard error, away from the results.
    with open(os.dup(1), "w") as results:
        os.dup2(2, 1)
        {"crawl4ai": crawl4ai, "trafilatura": trafilatura}[name](
            start,
            lambda url, text: print(json.dumps({"url": url, "content": text}), file=results, flush=True),
        )
