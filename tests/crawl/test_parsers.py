"""What a crawl parses of a site's or a user's input, on any input."""

import gzip
import json
from contextlib import closing
from pathlib import PureWindowsPath
from tempfile import TemporaryDirectory
from urllib.parse import quote
from xml.sax.saxutils import escape

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from safefetch import FetchError
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.extraction.sitemaps import read_sitemap
from safefetch.fetching.crawl.corpus import Corpus
from safefetch.fetching.crawl.file_names import file_names, is_safe_name
from safefetch.fetching.crawl.nofollow import says_nofollow
from safefetch.fetching.crawl.scope import Scope
from safefetch.fetching.crawl.urls import key_of, shape_of
from safefetch.policy.target import parse_url
from safefetch.transport.client.robots_rules import RobotsFile
from tests.crawl.sites import urlset

BASE = "https://a.test/"


def soup(*pieces):
    return st.lists(
        st.sampled_from(pieces) | st.text("aZ0 <>\"'\\\0\x1b\u202eé😀İß", max_size=4), max_size=14
    ).map("".join)


PATH_PIECES = "/ / .. . %2e%2e %2f %5c %00 %ff ? & = # CON nul.txt .md .html A : ~1 é"
TAGS = "<urlset> <url> <loc> </loc> </url> <sitemapindex> <sitemap> &a; <![CDATA["
MARKUP = (
    "<nav>|<ul>|<li>|</ul>|</a>|<details>|<table>|<svg>|<frameset>|<ul hidden>|<a href=x>|<a href='//['>"
    "|<map name=m><area href=y>|<img usemap=#m>|<iframe src=z>"
)
PATHS = soup(*PATH_PIECES.split(), "x" * 90, "%20")


@given(soup(*TAGS.split(), BASE, "\n"), st.integers(0, 200))
def test_any_sitemap_gives_only_web_urls(text, cut):
    for body in (text.encode(), gzip.compress(text.encode())[:cut]):
        listing = read_sitemap(body, BASE, 1000)
        assert all(url.startswith("http") for url in listing.pages + listing.sitemaps)


@given(st.lists(st.from_regex(r"[a-z]{1,5}\?a=1&b=[0-9]", fullmatch=True), unique=True), st.integers(1, 400))
def test_a_sitemap_that_is_cut_gives_only_whole_urls(paths, most):
    urls = tuple(BASE + path for path in paths)
    for text in (urlset(*map(escape, urls)), "\n".join(urls)):
        assert read_sitemap(text.encode(), BASE, 0).pages == urls
        pages = read_sitemap(gzip.compress(text.encode()), BASE, most).pages
        assert pages == urls[: len(pages)]


def test_a_sitemap_expands_no_entity_and_lists_no_picture():
    inner = "<loc>/a&e;</loc><image:image><image:loc>/b.png</image:loc></image:image>"
    text = f'<!DOCTYPE urlset [<!ENTITY e "boom">]><urlset><url>{inner}</url></urlset>'
    assert read_sitemap(text.encode(), BASE, 0).pages == (f"{BASE}a&e;",)


@given(soup("User-agent: *\n", "Crawl-delay: ", "Sitemap: ", "\n", "nan", "inf", "-1", "1e99", "2.5", BASE))
def test_any_crawl_delay_is_a_usable_number(text):
    assert 0 <= RobotsFile(f"User-agent: *\n{text}".encode(), "safefetch/1").listing().crawl_delay <= 86_400


@given(soup("nofollow", "none", ",", ":", " ", "otherbot", "safefetch"))
def test_a_leading_nofollow_holds_whatever_comes_after(rest):
    assert says_nofollow(f"nofollow,{rest}", (), {"safefetch"})


@given(soup(*MARKUP.split("|")), st.booleans())
def test_any_page_leads_only_to_web_urls(markup, strict):
    options = Options(url=BASE, finds_leads=True, strict=strict, mode="full")
    try:
        leads = extract(f"<p>Text</p>{markup}".encode(), options).leads
    except FetchError as error:
        assert error.code == "unsupported_content"
    else:
        assert all(url.startswith(BASE) for url in leads.urls)


@given(PATHS)
@example("?/&..")
def test_any_url_gets_names_that_are_safe_everywhere(path):
    target = parse_url(BASE + path)
    assert key_of(parse_url(key_of(target))) == key_of(target) and shape_of(target).startswith(BASE)
    for _, name in zip(range(3), file_names(target.whole_url), strict=False):
        *folders, _ = parts = name.split("/")
        assert is_safe_name(name) and len(name) <= 185 and PureWindowsPath(name).parts == tuple(parts)
        assert not any(
            part[0] == "." or part[-1] in ". " or set(part) & set('<>:"\\|?*\0~') for part in parts
        )
        assert not any(folder.lower().endswith((".md", ".jsonl")) for folder in folders)


@pytest.mark.parametrize(
    ("path", "start"),
    [
        ("docs/Guide.html", "a.test/docs/Guide.md"),
        ("docs/", "a.test/docs/index.md"),
        (quote("日本語"), "a.test/日本語.md"),
        ("a.md/b", "a.test/a.md_/b-"),
        ("aux.html", "a.test/_aux-"),
        ("AGENTS.md", "a.test/AGENTS-"),
        ("list?page=2", "a.test/list_page_2-"),
    ],
)
def test_a_name_is_plain_unless_it_loses_something(path, start):
    assert next(file_names(BASE + path)).startswith(start)


@given(soup(*["*", "/", "?", "[", "]", "!", "https://", "a.test", ".", "%"]), PATHS)
def test_any_pattern_is_refused_or_stays_on_its_host(pattern, path):
    try:
        scope = Scope(parse_url(BASE), ["/" + pattern], [pattern])
    except FetchError as error:
        assert error.code == "invalid_arguments"
    else:
        assert scope.excludes(parse_url(BASE + path)) in (True, False)
        assert not scope.covers(parse_url("https://b.test/" + path))


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("/blog", "a.test/blog/a", "a.test/blogs"),
        ("/docs/*/api", "a.test/docs/v1/api/x", "a.test/docs/v1/guide"),
        ("api/*", "a.test/docs/api/x", "a.test/api/x"),
        ("*.pdf", "a.test/docs/a.pdf?x=1", "b.test/docs/a.pdf"),
        ("*?lang=*", "a.test/docs/a?lang=fr", "a.test/docs/aXlang=fr"),
        ("https://*.a.test/*", "x.a.test/y", "b.test/x.a.test/y"),
        ("b.test/café", "b.test/caf%C3%A9", "b.test/café/..%2fsecret"),
    ],
)
def test_patterns_work_as_people_write_them(pattern, inside, outside):
    scope = Scope(parse_url(f"{BASE}docs/"), [pattern], [])
    assert [scope.covers(parse_url(url)) for url in (inside, outside)] == [True, False]


VALUES = st.none() | st.integers() | PATHS | PATHS.map(BASE.__add__) | st.lists(PATHS, max_size=2)


@given(st.dictionaries(st.sampled_from(["run_began", "url", "file", "links", "likeness", "etag"]), VALUES))
def test_any_manifest_line_is_refused_or_names_a_safe_file(line):
    with TemporaryDirectory() as folder:
        with open(f"{folder}/manifest.jsonl", "w") as file:
            file.write(f'{{"format": "safefetch-crawl", "version": 1}}\n{json.dumps(line)}\n')
        try:
            with closing(Corpus(folder)) as corpus:
                assert not list(corpus.manifest.earlier_urls()) or is_safe_name(line["file"])
        except FetchError as error:
            assert "damaged at line 2" in error.message
