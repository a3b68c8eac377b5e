"""When a page is rendered, and what comes of it."""

import asyncio
import json
import subprocess
import sys
import time

import pytest

from safefetch import AsyncFetcher, Fetcher, FetchError
from tests.rendering.pages import PROSE, app, codes, paths

JSON = "application/json"


def test_a_shell_is_refused_with_the_way_to_render_it(render):
    with pytest.raises(FetchError) as caught:
        render(app("say('Hello')"), when="never")
    assert caught.value.code == "needs_javascript"
    assert "--render needed" in caught.value.hint


def test_a_shell_is_rendered_and_provenance_and_the_log_say_so(site, render):
    site.add("/tides.json", '{"high": "High water is at 06:12."}', content_type=JSON)
    script = "say((await (await fetch('/tides.json')).json()).high); fetch('https://127.0.0.2/')"
    page = render(app(script), when="needed", mode="main")
    assert page.content == "High water is at 06:12."
    assert (page.provenance.rendered, page.title, site.hits("/")) == (True, "App", 1)
    done = render.events[-1]["data"]
    assert (done["subrequests"], done["subrequests_refused"]) == (1, 1)


@pytest.mark.parametrize(
    ("markup", "is_rendered"),
    [
        (PROSE, False),
        ("<p>Closed on Sundays.</p>", False),
        ("<header><h1>Tide tables</h1></header><main></main>", True),
        ("<h1>Tide tables</h1><p>For the outer harbour.</p><p>Loading…</p>", True),
    ],
)
def test_needed_renders_only_a_page_that_waits_for_its_content(render, markup, is_rendered):
    page = render(f"{markup}<script>document.body.append('Added')</script>", when="needed")
    assert page.provenance.rendered == ("Added" in page.text) == is_rendered


@pytest.mark.parametrize(
    ("mode", "headers"),
    [
        ("raw", {}),
        ("full", {"content-type": "application/octet-stream"}),
        ("full", {"content-disposition": "attachment"}),
    ],
)
def test_only_what_a_browser_would_show_as_a_page_is_run(site, render, mode, headers):
    page = render(f"{PROSE}<script>fetch('/ran')</script>", mode=mode, headers=headers)
    assert not page.provenance.rendered
    assert not paths(site)


def test_the_pages_content_security_policy_holds(render):
    page = render(PROSE + app("say('Injected')"), headers={"content-security-policy": "script-src 'none'"})
    assert page.provenance.rendered
    assert "Injected" not in page.text


def test_timers_frames_slow_answers_and_scrolling_are_waited_for(site, render):
    site.route("/slow", lambda request: (time.sleep(0.6), request.respond("ok")))
    script = """
        setTimeout(() => tried('timer', '/slow'), 4000);
        let frames = 10; (function draw() { frames-- ? requestAnimationFrame(draw) : say('drawn') })();
        new IntersectionObserver(([last]) => last.isIntersecting && say('scrolled')).observe(end);
        if (navigator.onLine) say('online');"""
    page = render(app(script, '<div style="height:4000px"></div><hr id="end">'))
    assert {"timer 200", "drawn", "scrolled", "online"} <= set(page.text.splitlines())
    assert "render_incomplete" not in codes(page)


def test_a_page_gets_the_animation_frames_that_it_asks_for(render):
    script = """let frames = 12; const draw = () => frames-- ? requestAnimationFrame(draw) : say('Drawn');
        setTimeout(draw, 1200)"""
    assert render(app(script)).text == "Drawn"


def test_an_empty_page_is_given_real_time(render):
    work = "let sum = 0; for (let n = 0; n < 2e8; n++) sum += n % 7; postMessage('Computed')"
    script = f"""say('Loading…');
        const worker = new Worker(URL.createObjectURL(new Blob(["{work}"])));
        worker.onmessage = ({{data}}) => root.innerText = data"""
    assert render(app(script)).text == "Computed"


def test_a_page_that_names_no_charset_is_read_as_it_is_without_a_browser(site):
    url = site.add("/", "<p>Caf\u00e9".encode(), content_type="text/html")
    with Fetcher(site.policy(rendering={"when": "always"})) as fetcher:
        assert fetcher.fetch(url).text == "Caf\u00e9"


def test_a_fragment_chooses_the_route_and_stays_in_the_url(site, render):
    page = render(app("say(`Welcome to the route ${location.hash}`)"), fragment="#/guide")
    assert page.text == "Welcome to the route #/guide"
    assert page.provenance.final_url == site.url("/#/guide")
    assert page.verify_quote("Welcome to").url.startswith(site.url("/#/guide:~:text="))
    assert not page.warnings


def test_a_scripts_navigation_is_a_redirect(site, render):
    site.add("/new", PROSE)
    page = render(app("location.replace('/new')"), fragment="#old")
    assert "Boats leave" in page.text
    assert page.provenance.redirects == (site.url("/new"),)
    with pytest.raises(FetchError) as caught:
        render(app("location.href = 'https://127.0.0.2/'"))
    assert caught.value.code == "private_address"


def test_a_page_with_content_is_not_left_for_a_timer(site, render):
    page = render(PROSE * 3 + app("setTimeout(() => location.href = '/expired', 3000)"))
    assert "Boats leave" in page.text
    assert not paths(site)


def test_shadow_trees_and_frames_are_read_and_a_frame_is_labelled(site, other_site, render):
    framed = other_site.add("/notes/", '<p>Fog is expected. <a href="more">More</a></p>')
    hidden = other_site.add("/hidden", "<p>Unseen frame</p>")
    markup = f"<div id=host><i>slotted</i></div><iframe src={framed}></iframe><iframe hidden src={hidden}>"
    script = "host.attachShadow({mode: 'closed'}).innerHTML = '<p>Closed root, <slot></slot></p>'"
    body = app(script, f"{markup}</iframe>")
    assert render(body, other_site).content == (
        f"Closed root, *slotted*\n\n> Frame from {other_site.origin}:\n>\n"
        f"> Fog is expected. [More]({framed}more)"
    )
    picked = render(body, other_site, selector="p:has(a)")
    assert picked.text.startswith(f"Frame from {other_site.origin}:")


def test_a_frame_that_is_refused_becomes_a_link(render):
    page = render(f'{PROSE}<iframe src="https://127.0.0.2/map"></iframe>')
    assert "[embedded frame](https://127.0.0.2/map)" in page.content


def test_a_script_cannot_forge_what_is_read(render):
    script = """say('Shown');
        for (const name of ['outerHTML', 'innerHTML', 'innerText', 'textContent'])
            Object.defineProperty(Element.prototype, name, {get: () => 'Forged'});
        getComputedStyle = () => ({display: 'block'});
        const odd = document.createElement('p'); odd.append(document.createElement('div'), 'Odd \\ud800');
        odd.hidden = true; root.append(odd);"""
    assert render(app(script)).text == "Shown"


def test_a_bot_wall_is_reported_before_its_scripts_run(site, render):
    wall = "<h1>Just a moment...</h1><script>window._cf_chl_opt = {}; fetch('/solved')</script>"
    with pytest.raises(FetchError) as caught:
        render(wall)
    assert caught.value.code == "bot_challenge"
    assert not paths(site)


def test_a_challenge_behind_a_shell_is_reported_and_not_loaded(site, render):
    site.add("/api", "<script>fetch('/solved')</script>", 403, headers={"cf-mitigated": "challenge"})
    script = (
        "import('/cdn-cgi/challenge-platform/solver.js'); document.write(await (await fetch('/api')).text())"
    )
    with pytest.raises(FetchError) as caught:
        render(app(script))
    assert caught.value.code == "bot_challenge"
    assert paths(site) == ["/api"]


def test_a_page_that_stays_empty_says_why(render):
    with pytest.raises(FetchError) as caught:
        render(app("await fetch('https://127.0.0.2/'); say('Never')"))
    assert caught.value.code == "needs_javascript"
    assert "refused 1 of its requests" in caught.value.hint


def test_many_pages_share_the_browsers_from_any_loop(site):
    urls = [site.add(f"/{n}", app(f"say(await (await fetch('/text/{n}')).text())")) for n in range(5)]
    for n in range(5):
        site.add(f"/text/{n}", f"Page {n}")

    async def read_all():
        async with AsyncFetcher(site.policy(rendering={"when": "needed"})) as fetcher:
            return [page.text async for page in fetcher.fetch_many(urls)]

    assert asyncio.run(read_all()) == [f"Page {n}" for n in range(5)]


def test_text_outside_the_main_content_can_be_searched_without_a_second_render(site):
    markup = f"<main><h1>Harbour</h1>{PROSE * 4}</main><footer><a href='/a'>Imprint</a></footer>"
    url = site.add("/", f"<script>document.write(`{markup}`)</script>")
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        page = fetcher.fetch(url)
    assert "Imprint" not in page.content
    assert "Imprint" in page.search("imprint").content


def test_the_command_line_renders(site):
    url = site.add("/", app("say('From a script')"))
    flags = ["--render", "Needed", "--format", "json", "--policy", site.policy_file()]
    result = subprocess.run([sys.executable, "-m", "safefetch", url, *flags], capture_output=True, check=True)
    page = json.loads(result.stdout)
    assert (page["content"], page["provenance"]["rendered"], result.stderr) == ("From a script", True, b"")
