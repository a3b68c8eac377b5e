import pytest

from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options
from safefetch.fetching.crawl.nofollow import says_nofollow

STYLE = "<style>.off, li ul, .dropdown-content {display:none} .faded {visibility:hidden}</style>"
LINK = "<a href=x>Guide</a>"
FOLLOWED = {
    "menu": f"<nav>{LINK}</nav>",
    "details": f"<details><summary>More</summary>{LINK}</details>",
    "submenu": f"<nav><ul><li><a href=#>Docs</a><ul><li>{LINK}</ul></ul></nav>",
    "nested submenu": f"<nav><ul><li>Docs<ul><li><span>API</span><ul><li>{LINK}</ul></ul></ul></nav>",
    "invisible submenu": f"<nav><ul><li><a href=#>Docs</a><div class='faded submenu'>{LINK}</div></ul></nav>",
    "dropdown": f"<div class=dropdown><button>Docs</button><div class=dropdown-content>{LINK}</div></div>",
    "hamburger": f"<button aria-controls=m>Menu</button><nav id=m hidden>{LINK}</nav>",
    "frame": "<iframe src=x></iframe>",
    "picture": "<a href=x><img src=a.png></a>",
    "icon": "<a href=x><i class=arrow></i></a>",
    "image map": "<img src=a.png usemap=#m><map name=m><area href=x></map>",
    "also without nofollow": f"<a href=x rel=nofollow>Guide</a> {LINK}",
}
IGNORED = {
    "hidden": f"<div hidden>{LINK}</div>",
    "class": "<a class=off href=x>Trap</a>",
    "off screen": "<a style='position:absolute;left:-9999px' href=x>Trap</a>",
    "white": "<a style='color:#fff' title=a href=x>Trap</a>",
    "empty": "<a href=x></a>",
    "speck": "<a href=x><img src=a.png width=1 height=1></a>",
    "in a menu": f"<nav><a href=#>Docs</a><div class=off>{LINK}</div></nav>",
    "a menu's item": f"<nav><ul><li><a href=#>Docs</a><li class=off>{LINK}</ul></nav>",
    "in a submenu": "<nav><ul><li>Docs<ul><li><a href=#>API</a> <a class=off href=x>Trap</a></ul></ul></nav>",
    "submenu of a hidden menu": f"<nav class=off><ul><li>Docs<ul><li>{LINK}</ul></ul></nav>",
    "comment and template": f"<!-- {LINK} --><template>{LINK}</template>",
    "nofollow": "<a href=x rel='noopener NOFOLLOW'>Guide</a>",
    "hidden frame": "<iframe src=x class=off></iframe>",
    "unused map": "<map name=m><area href=x></map>",
}


def read(markup, **options):
    return extract(markup.encode(), Options(url="https://a.test/docs/", **options))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", [*FOLLOWED, *IGNORED])
def test_a_link_is_followed_only_if_a_reader_could_click_it(name, strict):
    page = f"{STYLE}<h1>Title</h1><p>Some text.</p>{(FOLLOWED | IGNORED)[name]}"
    document = read(page, finds_leads=True, strict=strict)
    assert document.leads.urls == (("https://a.test/docs/x",) if name in FOLLOWED else ())
    ordinary = read(page, strict=strict)
    assert (document.markdown, ordinary.leads) == (ordinary.markdown, None)


def test_a_frameset_and_a_base_are_honoured():
    page = "<base href=/v2/><frameset cols=20%,80%><frame src=menu><frame src=body#top></frameset>"
    urls = read(page, finds_leads=True).leads.urls
    assert urls == ("https://a.test/v2/menu", "https://a.test/v2/body#top")


@pytest.mark.parametrize(
    ("header", "meta", "expected"),
    [
        ("noindex, NOFOLLOW", "", True),
        ("none", "", True),
        ("otherbot: noindex, nofollow", "", False),
        ("otherbot: noindex, safefetch: nofollow", "", True),
        ("unavailable_after: Sun, 06 Nov 2030 08:49:37 GMT, nofollow", "", True),
        ("max-image-preview: none", "", False),
        ("", "<meta name=ROBOTS content='noindex,nofollow'>", True),
        ("", "<meta name=safefetch content=none>", True),
        ("", "<meta name=otherbot content=nofollow>", False),
        ("", "<meta name=robots content='follow, max-image-preview: none'>", False),
    ],
)
def test_nofollow_counts_only_when_it_is_meant_for_us(header, meta, expected):
    names = read(f"{meta}<p>Text", finds_leads=True).leads.nofollow_for
    assert says_nofollow(header, names, {"safefetch"}) is expected
