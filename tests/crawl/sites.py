"""Small sites, and ways to crawl them."""

import hashlib
import json
from urllib.parse import urlsplit

from safefetch import Fetcher, FetchError
from safefetch.cli import main


def html(title, *links, head="", body=""):
    menu = "".join(f'<a href="{link}">link</a> ' for link in links)
    content = f"<main><h1>{title}</h1><p>About {title}.{body}"
    return f"<!doctype html><title>{title}</title>{head}<nav>{menu}</nav>{content}"


def add(site, path, *links, headers=None, **parts):
    """A page that answers a conditional request, as a static server's does."""
    page = html(parts.pop("title", path), *links, **parts)
    tag = f'"{hashlib.sha256(page.encode()).hexdigest()[:8]}"'

    def answer(request):
        request.status = 304 if request.headers.get("if-none-match") == tag else 200
        request.respond(
            page * (request.status == 200), request.status, headers={"etag": tag, **(headers or {})}
        )

    return site.route(path, answer)


def add_text(site, path, text, content_type="text/plain"):
    return site.add(path, text, content_type=content_type)


def urlset(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return (
        f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    )


def path_of(result):
    """A page's path, or an error's code."""
    if isinstance(result, FetchError):
        return result.code
    return urlsplit(result.provenance.final_url)._replace(scheme="", netloc="").geturl()


def crawl(site, start="/", policy=None, **arguments):
    with Fetcher(policy or site.policy()) as fetcher:
        return sorted(map(path_of, fetcher.crawl(site.url(start), **arguments)))


def command(site, *words, start="/"):
    return main(["crawl", site.url(start), "--policy", str(site.policy_file()), *map(str, words)])


def files(folder):
    pages = (path for path in folder.rglob("*.md") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in pages}


def records(folder):
    _, *lines = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    return {urlsplit(line["url"]).path: line for line in lines if "url" in line}
