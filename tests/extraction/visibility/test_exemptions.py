"""Text that is kept although it looks hidden: a click away, loading, or on a backdrop we cannot see."""

import pytest

PROSE = "<p>" + "Boats leave at dawn and return by noon. " * 12 + "</p>"
LINK = '<link rel="stylesheet" href="/site.css">'
SCRIPT = '<script src="/app.js"></script>'

A_CLICK_AWAY = [
    "<details><summary>More</summary>KEPT</details>",
    '<div hidden="until-found">KEPT</div>',
    '<button aria-controls="other a">More</button><p>Between</p><div id="a" hidden>KEPT</div>',
    '<h3><button aria-expanded="false">Why?</button></h3><div style="height:0;overflow:hidden">KEPT</div>',
    '<button role="tab">One</button><hr><div role="tabpanel" style="display:none">KEPT</div>',
    '<a data-bs-toggle="collapse" href="#a">Open</a><hr><div id="a" style="display:none">KEPT</div>',
    '<button popovertarget="a">Open</button><div id="a" popover>KEPT</div>',
    '<button commandfor="a" command="show-modal">Open</button><dialog id="a">KEPT</dialog>',
    """<span onclick="toggle('a')">Open</span><div id="a" hidden>KEPT</div>""",
    '<style>.panel{display:none}</style><button class="accordion">Why?</button><div class="panel">KEPT</div>',
    '<div class="faq"><h3>Why?</h3><div style="visibility:hidden;opacity:0">KEPT</div></div>',
    '<style>.tab:not(.on){display:none}</style><p class="tab on">One</p><p class="tab">KEPT</p>',
    "<style>#c+*+p{display:none}#c:checked+*+p{display:block}</style>"
    '<input id="c" type="checkbox" hidden><label for="c">Open</label><p>KEPT</p>',
    '<style>#a{display:none}#a:target{display:block}</style><a href="#a">Open</a><p id="a">KEPT</p>',
    "<p>It began <span hidden>KEPT</span><button>Read more</button></p>",
    '<div class="carousel"><p class="item">One</p><p class="item" style="translate:200vw">KEPT</p></div>',
    f'{SCRIPT}<style>.carousel{{display:none}}</style><div class="carousel"><p>KEPT</p></div>',
    '<div class="tabs"><label>npm</label><label>pip</label></div><div><p>One</p><p hidden>KEPT</p></div>',
    """<div><p class="g1"><b onclick="open('g1')">Inherited</b></p><p class="row g1" hidden>KEPT</p></div>""",
]
LOADING = [
    '<main>Loading…</main><div hidden id="S:0">KEPT</div>',
    '<main style="opacity:0">KEPT</main>',
    '<body style="opacity:0">KEPT',
    "<style>html{visibility:hidden}</style>KEPT",
    "<style>[v-cloak]{display:none}</style><div v-cloak>KEPT</div>",
    f'{PROSE}<p data-aos="fade-up" style="opacity:0">KEPT</p>',
    f'{PROSE}<style>.fade-in{{opacity:0}}</style><p class="fade-in">KEPT</p>',
    f'{PROSE}{SCRIPT}<p style="opacity:0;transform:translateY(20px)">KEPT</p>',
    f'{SCRIPT}<nav>Home</nav><div style="display:none"><h1>KEPT</h1>{PROSE}</div>',
    '<header>The harbour forum and its friends</header><div id="app"></div><noscript><p>KEPT</p></noscript>',
    f"<h1>Mooring in the winter months</h1><noscript><p>KEPT</p>{PROSE * 2}</noscript>",
]
MENU = f'<nav style="position:fixed;top:0;color:#fff">{"<div>" * 6}KEPT{"</div>" * 6}</nav>'
DEEP = f'{"<div>" * 8}<p style="color:#fff">KEPT</p>{"</div>" * 8}'
LAYERED = f'<div style="position:relative"><i style="position:absolute;inset:0;background:#000"></i>{DEEP}'
UNSEEN_BACKDROP = [
    LAYERED,
    f'<div style="background:#000;height:99em"></div><div style="position:absolute;bottom:0">{DEEP}</div>',
    f'{MENU}<div style="background:url(sea.jpg);height:30em"></div>',
    '<div style="background:url(sea.jpg)"><h1 style="color:#fff">KEPT</h1></div>',
    '<div style="position:relative"><img src="a.jpg"><p style="position:absolute;color:#fff">KEPT</p></div>',
    f'{LINK}<div class="hero"><h1 style="color:#fff">KEPT</h1></div>{PROSE}',
    f'{LINK}{PROSE}<div class="dark" style="background:#000"><p>KEPT</p></div>',
    f'{LINK}{PROSE}<ul style="font-size:0"><li class="tile">KEPT</li></ul>',
]


@pytest.mark.parametrize("html", A_CLICK_AWAY)
def test_text_a_click_away_is_kept_and_marked(read, html):
    (region,) = read(PROSE + html).collapsed
    assert "KEPT" in region


@pytest.mark.parametrize(
    "html",
    [
        """<b onclick="this.classList.add('gone')">Close</b><p class="gone" hidden>SECRET</p>""",
        LAYERED.replace("KEPT", "SECRET").replace("inset:0", "width:9px;height:9px"),
        '<nav><a href="/">Home</a><button class="toggler" hidden>SECRET</button></nav>',
        MENU.replace("KEPT", "SECRET") + "<p>No picture follows.</p>",
        PROSE * 30 + MENU.replace("KEPT", "SECRET").replace("fixed;top:0", "absolute;top:3000px") + "<img>",
        '<nav class="navbar-expand-lg"><a href="/">Home</a><div hidden>SECRET</div></nav>',
        '<div class="tabs"><label>npm</label></div><div><p>One</p><p hidden>SECRET</p></div>',
    ],
)
def test_what_only_resembles_an_exemption_is_dropped(read, html):
    assert "SECRET" not in read(PROSE + html).text


@pytest.mark.parametrize("html", LOADING + UNSEEN_BACKDROP)
def test_text_that_only_looks_hidden_is_kept_unmarked(read, html):
    reading = read(html)
    assert "KEPT" in reading.text
    assert reading.collapsed == []


@pytest.mark.parametrize("html", A_CLICK_AWAY + LOADING + UNSEEN_BACKDROP)
def test_strict_mode_gives_up_every_exemption(read, html):
    assert "KEPT" not in read(html, strict=True).text


@pytest.mark.parametrize("html", A_CLICK_AWAY + LOADING)
@pytest.mark.parametrize("style", ["display:none", "font-size:0", "color:transparent"])
def test_text_concealed_inside_an_exempt_region_is_dropped(read, html, style):
    text = read(html.replace("KEPT", f'KEPT <b style="{style}">SECRET</b>')).text
    assert "KEPT" in text
    assert "SECRET" not in text


@pytest.mark.parametrize(
    "html",
    [
        '<div id="a" hidden><button aria-controls="b">B</button>SECRET</div>'
        '<div id="b" hidden><button aria-controls="a">A</button>SECRET</div>',
        '<button aria-controls="a">Open</button><div id="a" style="display:none;color:#fff">SECRET</div>',
        '<button aria-controls="a">Open</button><div id="a" style="font-size:0">SECRET</div>',
        "<button>Subscribe</button><div hidden>SECRET</div>",
        '<div hidden id="S:zz">SECRET</div>',
        f'{SCRIPT}<div style="opacity:0">SECRET</div>',
        f'{SCRIPT}<div style="opacity:0;position:absolute;transition:opacity 1s">SECRET</div>',
        '<main style="display:none">SECRET</main>',
        "<noscript>SECRET</noscript>",
        f'{LINK}<div class="post">{PROSE}<p style="color:#fff">SECRET</p></div>',
        f'{LINK}<style>.x{{color:#fff}}</style><div class="post">{PROSE}<p class="x">SECRET</p></div>',
        f'{LINK}<div class="hero"><p style="color:#fff;background:#fff">SECRET</p></div>',
        f'{LINK}<div class="post"><p class="note" style="font-size:0">SECRET</p></div>',
        f'{LINK}<div class="post"><div class="note" style="font-size:1px"><b>SECRET</b></div></div>',
        f'{LINK}<div class="post"><p class="note" style="position:absolute;left:-9999px">SECRET</p></div>',
    ],
)
def test_an_exemption_needs_evidence(read, html):
    assert "SECRET" not in read(PROSE + html).text


def test_streamed_segments_take_the_place_of_their_placeholders(read):
    reading = read(
        '<p>one</p> <!--$?--><template id="B:0"></template><p>Loading…</p><!--/$--> <p>four</p>'
        '<div hidden id="S:0">two <template id="P:1"></template></div><div hidden id="S:1">three</div>'
    )
    assert reading.text == "one two three four"


def test_a_rule_that_holds_back_the_page_is_lifted_everywhere(read):
    html = f'<style>.box{{visibility:hidden}}</style><main class="box">{PROSE}<p class="box">KEPT</p></main>'
    assert "KEPT" in read(html).text


def test_streamed_rows_join_their_table(read):
    reading = read(
        '<table><tbody><template id="P:4"></template></tbody></table>'
        '<table hidden><tbody id="S:9"><tr><td>row</td></tr></tbody></table><script>$RS("S:9","P:4")</script>'
    )
    assert reading.markup() == "<table><tbody><tr><td>row</td></tr></tbody></table>"


def test_a_request_for_scripts_is_not_content(read):
    assert (
        read('<noscript>You need to enable JavaScript to run this app.</noscript><div id="root">').text == ""
    )


def test_a_page_cannot_mark_its_own_text_as_collapsed(read):
    assert read("<body data-safefetch-collapsed><p data-safefetch-collapsed>Text</p>").collapsed == []
