"""Links in what the command line prints, and several pages in one output."""

import io
import json

import pytest

from safefetch.cli import main
from safefetch.cli.inputs import listed_urls
from tests.outside_page import page_with

LINKS = "<p>See <a href=/charts>the charts</a> and <a href=#top>the top</a>."


@pytest.fixture
def run(capsys, site):
    def run(*words, status=0):
        assert main([*words, "--policy", str(site.policy_file())]) == status
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("command", ["fetch", "extract"])
def test_links_can_be_dropped_or_listed(run, site, tmp_path, command):
    html, charts = page_with(footer=LINKS), site.url("/charts")
    url, file = site.add("/", html), tmp_path / "page.html"
    file.write_text(html, encoding="utf-8")
    page = [url] if command == "fetch" else ["extract", str(file), "--url", url]
    footer = [*page, "--selector", "footer", "--format"]
    assert run(*footer, "markdown") == f"See [the charts]({charts}) and the top.\n"
    assert run(*footer, "markdown", "--no-links") == "See the charts and the top.\n"
    assert "links" not in json.loads(run(*footer, "json"))
    first, *others = json.loads(run(*footer, "json", "--list-links"))["links"]
    assert first == {"url": charts, "text": "the charts", "in_content": True}
    assert [(link["text"], link["in_content"]) for link in others] == [
        (name, False) for name in ("Moorings", "Ferries", "Weather")
    ]
    assert run(*page, "--list-links", status=2) == ""


def test_sitemaps_as_text_can_be_piped_back_in(run, site, monkeypatch):
    dates = ["", "2024-01-02", "2024-01", "2024-01-02T03:04:05+01:00", "2024-01-02 03:04", "Tue, 02 Jan 2024"]
    urls = [site.add(f"/a_{number}", "<p>Text.") for number in range(len(dates))]
    entries = [
        f"<url><loc>{url}</loc><lastmod>{date}</lastmod></url>" for url, date in zip(urls, dates, strict=True)
    ]
    sitemaps = [
        site.add(
            f"/{start}.xml",
            f"<urlset>{''.join(entries[start : start + 3])}</urlset>",
            content_type="text/xml",
        )
        for start in (0, 3)
    ]
    urls.append(site.add("/report%202024-01.html", "<p>Text."))
    listed = run(*sitemaps, "--format", "text") + site.url("/report 2024-01.html")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(listed.encode())))
    results = map(json.loads, run("-i", "-", "--format", "json").splitlines())
    assert [result["provenance"]["url"] for result in results] == urls


def test_only_a_date_at_the_end_of_a_line_is_cut_from_a_url(tmp_path):
    urls = ["example.com/Minutes 2024-01-02 final.pdf", "example.com/a", "example.com/b"]
    file = tmp_path / "urls.txt"
    file.write_text("{}\n{} Tue, 02 Jan 2024 03:04:05 GMT\n{} 2024-01-02T03:04:05.6Z # new\n".format(*urls))
    assert list(listed_urls(str(file))) == urls


def test_several_pages_as_markdown_are_set_apart_with_their_urls(run, site):
    code, text = site.add("/code", "<pre>" + "line\n" * 9), site.add("/text", "<p>Words.")
    moved = site.redirect("/moved", "/text")
    assert run(code, moved, "--format", "markdown", "--max-length", "15") == (
        f"Source: <{code}>\n\n```\nline\nline\n```\n\n---\n\n"
        f"Source: <{text}>, redirected from <{moved}>\n\nWords.\n\n---\n\n"
    )
