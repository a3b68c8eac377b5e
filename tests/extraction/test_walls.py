import pytest

from safefetch.errors import FetchError
from safefetch.extraction.bot_walls import is_challenge
from safefetch.extraction.extract import extract
from safefetch.extraction.options import Options

SCRIPT = '<script src="/app.js"></script>'
ASK = "<noscript>You need to enable JavaScript to run this app.</noscript>"
STORY = (
    "<p>The harbour reopened on Monday after three weeks of dredging, and the first ferry left at dawn.</p>"
)
CAPTCHA = '<form><label>Verify you are human</label><div class="g-recaptcha"></div>{}</form>'

WALLS = {
    "title and notice": "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>",
    "notice in noscript": "<noscript>Enable JavaScript and cookies to continue</noscript>",
    "title alone": f"<title>Just a moment…</title>{SCRIPT}",
    "title and a request": "<title>Security check</title><p>Tick the box to continue.</p>",
    "explained": """<title>Just a moment...</title><h1>a.test</h1><p>Verifying you are human. This may take a
        few seconds.</p><p>a.test needs to review the security of your connection before proceeding.</p>
        <footer>Ray ID: 0123456789abcdef. Performance &amp; security by Cloudflare</footer>""",
    "any language": "<title>Chwileczkę</title><p>Trwa sprawdzanie.</p><script>window._cf_chl_opt={}</script>",
    "German": "<h1>a.test</h1><p>Bestätigen Sie, dass Sie ein Mensch sind.</p>",
    "frame": '<iframe src="https://geo.captcha-delivery.com/captcha/?x=1"></iframe>',
    "press and hold": '<div id="px-captcha"></div><p>Press &amp; Hold to confirm you are a human.</p>',
    "puzzle": "<title>Making sure you&#39;re not a bot!</title><script id=anubis_challenge>{}</script>",
}
SHELLS = {
    "old browser, any mount": f"<p>Please upgrade your browser.</p><div id=shop-app></div>{SCRIPT}",
    "empty root": f'<div id="root"></div>{SCRIPT}',
    "with a notice": f'<title>App</title>{ASK}<div id="app"></div>{SCRIPT}',
    "loading": f"<main><p>Loading…</p></main>{SCRIPT}",
    "inline script": "<body><script>document.write('x')</script>",
    "linked notice": f"<p>Please <a href=/help>enable JavaScript</a> to view this site.</p>{SCRIPT}",
    "French": f"<noscript>Veuillez activer JavaScript.</noscript>{SCRIPT}",
    "menus only": f'<nav><a href="/">Home</a></nav><app-root></app-root><footer>© Acme</footer>{SCRIPT}',
    "name only": f'<h1>Acme</h1>{ASK}<div id="root"></div>{SCRIPT}',
    "old browser": f"""<div><h3>Your browser is out of date</h3><p>Some features will fail.</p>
        <a href=/c>Chrome</a></div><div id="app"></div>{SCRIPT}""",
    "old browser, unboxed": f"<p>Unsupported browser.</p><p>Get Firefox</p><div id=app></div>{SCRIPT}",
    "old browser in the root": f'<div id="root"><p>Ihr Browser ist veraltet.</p></div>{SCRIPT}',
    "logo only": f'<div id="root"><img src=l.png alt=""></div>{SCRIPT}',
}
PAGES = {
    "short": f"<p>OK</p>{SCRIPT}",
    "short with a widget": f'<p>We are closed today.</p><div id="app"></div>{SCRIPT}',
    "short with a notice": f"<h1>Status</h1><p>All up.</p>{ASK}{SCRIPT}",
    "rendered root": f'{ASK}<div id="root"><p>Hello</p></div>{SCRIPT}',
    "picture": f'<img src=a.png alt="A chart of sales">{SCRIPT}',
    "lives in noscript": f'<div id="app"></div><noscript>{STORY}</noscript>{SCRIPT}',
    "streamed": f'<main>Loading…</main><div hidden id="S:0">{STORY}</div>{SCRIPT}',
    "captcha form": f"<h1>News</h1>{STORY}{CAPTCHA.format('')}{SCRIPT}",
    "contact form": f"<h1>Contact</h1>{CAPTCHA.format('<textarea></textarea>')}{SCRIPT}",
    "named like a wall": f"<title>Just a moment</title><h1>Just a moment</h1>{STORY}",
    "airport notice": f"<title>Security check</title><h1>Security check</h1><p>Lane 4 is shut.</p>{SCRIPT}",
    "office notice": "<title>Security check</title><p>Human resources will inspect all badges.</p>",
    "gate notice": "<title>Security check</title><p>Passengers with a connection use gate 4.</p>",
    "notice that asks for proof": "<title>Security check</title><p>Bring a passport for verification.</p>",
    "bank notice": "<title>Security check</title><p>We saw unusual activity from your account. Call us.</p>",
    "about old browsers": f"<h1>Update your browser</h1><p>We no longer support old browsers.</p>{SCRIPT}",
    "old browser, and a story": f"<div><p>Update your browser.</p></div>{STORY}<div id=app></div>{SCRIPT}",
    "only a frame": f"<body><iframe src=https://a.test/book></iframe>{SCRIPT}",
    "about walls": "<h1>Tips</h1><p>It says “Enable JavaScript and cookies to continue”.</p>",
    "about JavaScript": f"<h1>Install</h1><p>This library requires JavaScript modules.</p>{SCRIPT}",
    "headed about JavaScript": f"<p>JavaScript needs no compiler.</p>{SCRIPT}",
    "long, with every sign": WALLS["title and notice"] + WALLS["any language"] + STORY * 20,
    "vendor's script": '<p>Hi</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
}


def verdict(html, **options):
    try:
        return "content" if extract(html.encode(), Options(**options)).markdown.strip() else "empty"
    except FetchError as error:
        return error.code


@pytest.mark.parametrize("name", WALLS)
def test_walls(name):
    assert verdict(WALLS[name]) == "bot_challenge"
    assert is_challenge(WALLS[name].encode(), {})


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", SHELLS)
def test_shells(name, strict):
    assert verdict(SHELLS[name], strict=strict) == "needs_javascript"


@pytest.mark.parametrize("name", PAGES)
def test_pages_with_content_pass(name):
    assert verdict(PAGES[name]) == "content"


def test_raw_mode_shows_a_wall_as_it_is():
    assert verdict(WALLS["title and notice"], mode="raw") == "content"


@pytest.mark.parametrize("headers", [{"cf-mitigated": "challenge"}, {"x-amzn-waf-action": "Captcha"}])
def test_headers_can_tell(headers):
    assert is_challenge(b"", headers)


@pytest.mark.parametrize(
    "body",
    [
        b"<title>403 Forbidden</title><h1>Access denied</h1>",
        b"<title>Maintenance</title><p>We will be back in just a moment.</p>",
        b'{"error": "Too many requests"}',
        PAGES["vendor's script"].encode(),
        (STORY * 300 + CAPTCHA.format("")).encode(),
        b"\xff\x00" * 100,
    ],
    ids=len,
)
def test_ordinary_errors_are_no_challenge(body):
    assert not is_challenge(body, {"server": "cloudflare"})
