"""What a reader sees of a rendered page. benchmarks/rendered_visibility.py runs every case by itself."""

import pytest

from safefetch import FetchError
from tests.rendering.pages import PROSE, codes

COVER = "position:absolute;inset:0;background:#fff"
SHADE = "position:absolute;inset:0;box-shadow:inset 0 0 0 50px #fff"
BOX = '<div style="position:relative">{}</div>'
CONCEALED = {
    "script": "<p id=a>{}</p><script>setTimeout(() => a.style.display = 'none', 2000)</script>",
    "rule": "<style></style><p id=b>{}</p>"
    "<script>document.styleSheets[0].insertRule('#b{{opacity:0}}')</script>",
    "covered": BOX.format(f'<p>{{}}</p><i style="{COVER}"></i>'),
    "written": BOX.format(f'<p>{{}}</p><p style="{COVER};margin:0">A card with plenty of words on it.</p>'),
    "sunk": '<p style="background:#fff">Plenty of words here.'
    '<b style="position:absolute;left:9px;z-index:-1">{}</b></p>',
    "pushed": '<div style="height:20px;overflow:hidden">Shown.<br><br>{}</div>',
    "clipped": '<p style="position:absolute;clip:rect(0,0,0,0)">{}</p><p>Plenty of words lie here.</p>',
    "tiny": '<p style="transform:scale(0.1)">{}</p>',
    "aside": '<p style="position:absolute;left:9999px">{}</p>',
    "above": '<div style="height:60px;overflow:auto"><p style="position:relative;top:-200px">{}</p></div>',
    "scrolled": '<div style="height:40px;overflow:auto">Top'
    '<p style="margin-top:200px;color:#fff">{}</p></div>',
    "gradient": '<p style="background:linear-gradient(#fff,#fff);'
    'background-clip:text;color:transparent">{}</p>',
    "folded": '<details><summary>More</summary><p style="color:#fff">{}</p></details>',
    "masked": '<p style="-webkit-text-security:disc">{}</p>',
    "tabled": '<table style="position:absolute;left:9999px"><tr><td>{}</table>',
    "skipped": '<nav><button>Menu</button><p style="position:absolute;left:-9999px;overflow:hidden">{}</nav>',
    "chosen": '<select style="position:absolute;left:-9999px"><option>{}</select>',
    "optional": "<select><option>One<option hidden>{}</select>",
    "shortened": '<div style="height:20px;overflow:hidden;text-overflow:ellipsis"><br><br>{}</div>',
    "lettered": f'<div style="background-clip:text;position:relative">{{}}<i style="{SHADE}"></i></div>',
    "framed": BOX.format(f'<iframe srcdoc="{{}}"></iframe><i style="{COVER}"></i>'),
    "described": BOX.format(f'<img alt="{{}}" width=90 height=40 src="/a.png"><i style="{COVER}"></i>'),
}
VISIBLE = {
    "plain": "<p>{}</p>",
    "scrolled": '<div style="height:40px;overflow:auto">Top<p style="margin-top:200px">{}</p></div>',
    "gradient": '<p style="background:linear-gradient(red,blue);'
    'background-clip:text;color:transparent">{}</p>',
    "backed": BOX.format(
        '<i style="position:absolute;inset:0;background:#000"></i>'
        '<b style="position:relative;color:#fff">{}</b>'
    ),
    "slid": '<div style="display:flex;overflow:auto">' + '<p style="flex:0 0 100%">A' * 3 + "<p>{}</div>",
    "filmed": BOX.format('<video width=300></video><b style="position:absolute;left:0;color:#fff">{}</b>'),
    "drawn": '<svg viewBox="0 0 30 20" width=300><text x=5 y=5 font-size=2 transform="rotate(30)">{}</svg>',
    "blank": "<p>{} " + "_" * 60 + "</p>",
    "folded": "<details><summary>More</summary><p>{}</p></details>",
    "tabbed": "<button aria-controls=t>Tab</button><div id=t hidden>{}</div>",
    "toggled": "<style>.p{{display:none}} :checked~.p{{display:block}}</style>"
    "<div><input type=checkbox><p class=p>{}</p></div>",
    "clamped": '<div style="height:20px;overflow:hidden">Shown.<br><br>{}</div><button>Read more</button>',
    "entering": "<style>@keyframes in{{from{{opacity:0}}}}</style><p style='animation:in 1s both'>{}</p>",
    "lazy": '<div style="height:100vh"></div><p style="content-visibility:auto">{}</p>',
    "revealed": '<div style="height:2000px"></div><p id=r style="opacity:0">{}</p>'
    '<div style="height:2000px"></div><script>'
    "new IntersectionObserver((all) => r.style.opacity = +all.at(-1).isIntersecting).observe(r)</script>",
    "turned": '<p id=u style="transform:rotateX(90deg)">{}</p><div style="height:2000px"></div><script>'
    "onscroll = () => u.style.transform = Math.abs(u.offsetTop - scrollY) < 900 ? '' : 'rotateX(90deg)'"
    "</script>",
    "distant": '<div style="height:30000px"></div><p>{}</p>',
}
BANNER = (
    '<div style="position:fixed;inset:0;background:#fff;z-index:9">We use cookies. <button>OK</button></div>'
)


def words_found(page, cases):
    return {name for name in cases if f"Word{name}" in page.content}


def page_of(cases):
    return "".join(case.format(f"Word{name}") for name, case in cases.items())


def test_text_that_scripts_or_other_boxes_hide_is_dropped(render):
    page = render(page_of(CONCEALED) + PROSE)
    assert not words_found(page, CONCEALED)
    assert "hidden_text_removed" in codes(page)
    assert "A card with plenty" in page.text


def test_text_that_a_reader_can_get_to_is_kept(render):
    page = render(page_of(VISIBLE))
    assert words_found(page, VISIBLE) == set(VISIBLE)
    assert "[collapsed]\n\nWordtabbed" in page.content


@pytest.mark.parametrize("strict", [False, True])
def test_text_under_a_banner_is_kept_unless_the_policy_is_strict(render, strict):
    page = render(PROSE + page_of(CONCEALED) + BANNER, extraction={"strict_visibility": strict})
    assert "We use cookies." in page.text
    assert ("Boats leave" in page.text) != strict
    assert not words_found(page, CONCEALED)


def test_an_applications_scrolling_pane_is_looked_at_all_the_way_down(render):
    cases = {"covered": BOX.format('<p>{}</p><canvas style="position:absolute;top:0" id=c></canvas>')}
    paint = "<script>const p = c.getContext('2d'); p.fillStyle = '#fff'; p.fillRect(0, 0, 300, 150)</script>"
    gap = '<div style="height:900px"></div>'
    content = f"{PROSE}{gap}{page_of(cases)}{gap}Last words."
    pane = f'<main style="position:fixed;inset:0;overflow:auto">{content}</main>'
    page = render(pane + paint)
    assert "Last words." in page.text
    assert not words_found(page, cases)


@pytest.mark.parametrize(
    "start",
    [
        '<html dir=rtl><a href=#a style="position:absolute;left:-9999px">Skip</a>',
        '<html style="writing-mode:vertical-rl">',
        '<body style="background:linear-gradient(#000,#123) fixed no-repeat;color:#fff">',
        '<body style="color:#fff"><i style="position:fixed;inset:0;background:#111;z-index:-1"></i>',
        "<style>body{color:#fff} body::before{content:'';"
        "position:fixed;inset:0;z-index:-1;background:#000}</style>",
        f'<body style="position:fixed;overflow:hidden">{BANNER}',
    ],
    ids=["leftwards", "vertical", "fixed_background", "fixed_box", "fixed_pseudo", "pinned_body"],
)
def test_a_long_page_is_read_to_its_end_whatever_its_frame(render, start):
    page = render(start + "".join(f"<p>Line {number}.</p>" for number in range(70)))
    assert page.text.count("Line ") == 70
    assert "Skip" not in page.text


def test_punctuation_by_itself_is_kept(render):
    page = render("".join(f'<p style="font-size:{size}px">a <code>_</code> z</p>' for size in range(11, 20)))
    assert page.text.count("_") == 9


def test_names_that_shadow_the_browsers_own_do_not_stop_the_pictures(render):
    names = (
        "matches",
        "querySelectorAll",
        "shadowRoot",
        "checkVisibility",
        "style",
        "children",
        "parentNode",
    )
    fields = "".join(f"<input type=checkbox name={name}>" for name in names)
    names += ("documentElement", "scrollingElement", "adoptedStyleSheets", "getAnimations", "body")
    images = "".join(f"<img name={name} src=/a.png>" for name in names)
    cases = {
        "shaded": '<p>{}</p><div style="position:relative;box-shadow:0 -30px 0 14px #fff;height:9px"></div>'
    }
    page = render(
        f'{PROSE}<form style="position:relative">{fields}{images}</form><p>Seen.</p><br>{page_of(cases)}'
    )
    assert "Seen." in page.text
    assert not words_found(page, cases)
    assert codes(page) == ["hidden_text_removed"]


def test_a_page_that_was_not_drawn_says_so(render, monkeypatch):
    async def no_views(*arguments):
        return []

    monkeypatch.setattr("safefetch.rendering.pictures.take_views", no_views)
    page = render(PROSE + page_of({"covered": CONCEALED["covered"]}))
    assert "could not be drawn" in str(page)
    assert "Wordcovered" not in page.text
    with pytest.raises(FetchError, match="could not be drawn"):
        render(PROSE, extraction={"strict_visibility": True})
