"""What a page's scripts may ask for, and what goes with it."""

import json
import threading
from io import BytesIO

import pytest
from PIL import Image

from safefetch import Fetcher, FetchError
from safefetch.fetching.browser_requests import MAX_POST_BYTES, MAX_REQUESTS
from safefetch.testing import LocalSite
from tests.rendering.pages import PROSE, app, codes, paths

OPEN = {
    "access-control-allow-origin": "*",
    "access-control-allow-headers": "*",
    "access-control-allow-methods": "*",
}


def lines(page):
    return set(page.text.splitlines())


def request_for(site, path):
    return next(request for request in site.requests if request.path == path and request.method != "OPTIONS")


@pytest.fixture
def credential(site, monkeypatch):
    monkeypatch.setenv("SITE_KEY", "Bearer hush-4f9a27c1e0")
    return [{"origin": site.origin, "env": "SITE_KEY"}]


def test_scripts_get_reads_and_small_posts_to_their_own_site(site, other_site, render):
    for each in (site, other_site):
        each.add("/api", "ok", headers=OPEN)
    script = f"""await Promise.all([
        ...['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'].map(
            (method) => tried(method, `/api?${{method}}`,
                {{method, body: method == 'POST' ? 'query' : null}})),
        tried('large', '/api?large', {{method: 'POST', body: 'x'.repeat({MAX_POST_BYTES + 1})}}),
        tried('huge', '/api?huge', {{method: 'POST', body: 'x'.repeat(5e6)}}),
        tried('override', '/api?override', {{headers: {{'X-HTTP-Method-Override': 'a', 'X-Mine': 1}}}}),
        tried('headers', '/api?headers', {{headers: {{'X-Mine': 'x'.repeat(40000)}}}}),
        tried('missing', '/missing'),
        tried('preflight', '{other_site.url("/api?preflight")}', {{headers: {{'X-Mine': '1'}}}}),
        tried('foreign', '{other_site.url("/api?foreign")}', {{method: 'POST', body: 'a'}}),
    ])"""
    assert lines(render(app(script), other_site)) - {""} == {
        *("GET 200", "HEAD 200", "POST 200", "override 200", "preflight 200", "missing 404"),
        *(f"{name} refused" for name in ("PUT", "PATCH", "DELETE", "OPTIONS", "large", "huge", "foreign")),
        "headers refused",
    }
    assert set(paths(site)) == {"/api?GET", "/api?HEAD", "/api?POST", "/api?override", "/missing"}
    assert [request.method for request in other_site.requests] == ["OPTIONS", "GET"]
    assert request_for(site, "/api?POST").body == b"query"
    headers = request_for(site, "/api?override").headers
    assert (headers["x-mine"], headers["x-http-method-override"]) == ("1", None)
    assert headers.get_all("user-agent") == [site.policy().network.user_agent]


def test_every_hop_of_a_scripts_request_passes_the_guard(site, other_site, render):
    other_site.add("/api", "ok", headers=OPEN)
    site.redirect("/onward", other_site.url("/api"))
    site.redirect("/inward", "https://127.0.0.2/admin")
    site.redirect("/post", other_site.url("/api?posted"), 307)
    site.redirect("/loop", "/loop")
    script = """await Promise.all([
        ...['onward', 'inward', 'loop'].map((name) => tried(name, `/${name}`)),
        tried('post', '/post', {method: 'POST', body: 'a'}), tried('file', 'file:///etc/passwd')])"""
    said = lines(render(app(script), other_site))
    assert {"onward 200", "inward refused", "loop refused", "post refused", "file refused"} <= said
    assert paths(other_site) == ["/api"]
    assert site.hits("/loop") <= 7
    denied = [event["data"]["code"] for event in render.events if event["event"] == "subrequest_denied"]
    assert "private_address" in denied


def test_a_public_page_or_frame_cannot_reach_an_admitted_host(site, other_site, network):
    public = network.publish(other_site)
    site.add("/secret", "ok", headers=OPEN)
    other_site.add("/", app(f"await tried('inside', '{site.url('/secret')}')"))
    outer = site.add("/outer", app("await tried('own', '/secret?own')", f'<iframe src="{public}/"></iframe>'))
    with Fetcher(site.policy(rendering={"when": "always"})) as fetcher:
        assert fetcher.fetch(public).text == "inside refused"
        assert {"own 200", "inside refused"} <= lines(fetcher.fetch(outer, mode="full"))
    assert "/secret" not in paths(site)


def test_a_public_frame_cannot_send_the_window_to_an_admitted_host(site, other_site, network):
    other_site.add("/", f"<script>top.location = '{site.url('/reset')}'</script>")
    outer = site.add("/outer", f'{PROSE}<iframe src="{network.publish(other_site)}/"></iframe>')
    with Fetcher(site.policy(rendering={"when": "always"})) as fetcher:
        assert "Boats leave" in fetcher.fetch(outer).text
    assert paths(site) == ["/outer"]


def test_a_frame_cannot_take_another_origins_name(site, other_site, render):
    away = other_site.add("/nothing", "", 204)
    site.add("/frame", f"<script>location = '{away}'; setTimeout(() => fetch('/api'), 900)</script>")
    render(f"{PROSE}<iframe src=/frame></iframe>", other_site)
    assert request_for(site, "/api").headers["referer"] == site.url("/")


def test_a_sandboxed_page_cannot_use_its_origins_credential(site, render, credential):
    headers = {"content-security-policy": "sandbox allow-scripts"}
    render(f"{PROSE}<script src=/private.js></script>", headers=headers, credentials=credential)
    assert not paths(site)


def test_a_credential_that_comes_back_in_a_cookie_is_kept_from_scripts(site, render, credential):
    site.add("/plain", "ok", headers={"set-cookie": "plain=1"})
    body = app("await fetch('/plain'); say(document.cookie.split('; ').length)")
    assert render(body, headers={"set-cookie": "t=hush-4f9a27c1e0"}, credentials=credential).text == "1"


def test_odd_characters_in_a_scripts_headers_fail_no_more_than_their_request(site, render):
    script = """document.cookie = 'city=\\u6771\\u4eac'; await tried('cookie', '/api');
        await tried('control', '/other', {headers: {'X-Odd': 'a\\x0b\\x01b'}})"""
    assert "cookie 404" in render(app(script)).text
    assert request_for(site, "/api").headers["cookie"].encode("latin-1").decode() == "city=東京"


def test_a_credential_goes_only_to_its_origin_and_never_with_a_post(site, other_site, render, credential):
    site.route("/api", lambda request: request.respond(request.headers["authorization"], headers=OPEN))
    other_site.add("/api", "ok", headers=OPEN)
    other_site.redirect("/back", site.url("/api?back"))
    boxed = "<script>fetch('/api?boxed'); fetch('/api?boxed', {mode: 'no-cors'})</script>"
    markup = (
        f'<iframe src="{other_site.url("/frame")}"></iframe><iframe sandbox=allow-scripts srcdoc="{boxed}">'
    )
    script = f"""
        say(btoa(await (await fetch('/api', {{headers: {{authorization: 'mine'}}}})).text()));
        await tried('post', '/api?post', {{method: 'POST', body: 'a'}});
        await tried('other', '{other_site.url("/api")}');
        await tried('back', '{other_site.url("/back")}', {{mode: 'no-cors'}})"""
    page = render(app(script, f"{markup}</iframe>"), other_site, credentials=credential)
    assert {"post refused", "other 200"} <= lines(page)
    assert "QmVhcmVyIGh1c2g" not in page.text  # The echo was scrubbed before the script could encode it.
    assert request_for(site, "/api").headers.get_all("authorization") == ["Bearer hush-4f9a27c1e0"]
    carrying = [request.path for request in site.requests if request.headers["authorization"]]
    assert carrying == ["/", "/api"]
    assert not {"/api?post", "/api?boxed"} & set(paths(site))
    assert paths(other_site) == ["/api", "/back"]
    assert not any(request.headers["authorization"] for request in other_site.requests)


def test_no_page_reaches_a_sensitive_origin_but_its_own(site, other_site, credential):
    url = other_site.add("/", app(f"await tried('sensitive', '{site.url('/api')}', {{mode: 'no-cors'}})"))
    with Fetcher(site.policy(other_site, rendering={"when": "needed"}, credentials=credential)) as fetcher:
        assert fetcher.fetch(url).text == "sensitive refused"
    assert not site.requests


def test_a_cookie_that_answers_a_credential_stays_with_it(site, render, credential):
    with LocalSite(f"cdn.{site.host}") as sibling:
        script = f"""await fetch('/api');
            await fetch('{sibling.url("/api")}', {{mode: 'no-cors', credentials: 'include'}})"""
        headers = {"set-cookie": f"session=1; Secure; Domain={site.host}"}
        render(PROSE + app(script), sibling, headers=headers, credentials=credential)
    assert request_for(site, "/api").headers["cookie"] == "session=1"
    assert request_for(sibling, "/api").headers["cookie"] is None


def test_a_referer_is_only_an_origin(site, render):
    render(PROSE + app("await fetch('/api', {referrerPolicy: 'unsafe-url', referrer: '/chosen?by=model'})"))
    assert request_for(site, "/api").headers["referer"] == site.url("/")


def test_cookies_and_storage_last_for_one_page(site):
    script = """say(`before [${document.cookie}] [${localStorage.kept ?? ''}]`);
        document.cookie = 'mine=1; max-age=999'; localStorage.kept = 1; await fetch('/api')"""
    site.add("/app", app(script))
    first = site.add("/start", "", 302, headers={"location": "/app", "set-cookie": "hop=1"})
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        assert [fetcher.fetch(url).text for url in (first, site.url("/app"))] == ["before [] []"] * 2
    sent = [request.headers["cookie"] for request in site.requests if request.path == "/api"]
    assert sent == ["hop=1; mine=1", "mine=1"]


def test_what_text_does_not_need_is_never_fetched(site, render):
    site.add("/worker.js", "fetch('/from-service-worker')", content_type="text/javascript")
    markup = """<style>@font-face { font-family: a; src: url(/font) } p { font-family: a }</style>
        <link rel=prefetch href=/next><link rel=icon href=/icon><link rel=manifest href=/manifest>
        <img src=/photo width=200 height=100 alt="A boat"><video src=/film poster=/poster autoplay></video>
        <audio src=/song autoplay></audio><a id=file href=/download download></a>"""
    script = """navigator.sendBeacon('/beacon', 'a'); open('/popup'); file.click();
        navigator.serviceWorker.register('/worker.js').catch(() => {});
        navigator.geolocation.getCurrentPosition(() => say('located'), () => say('not located'));
        addEventListener('pagehide', () => fetch('/goodbye', {keepalive: true}))"""
    page = render(PROSE + app(script, markup))
    assert "A boat" in page.content
    assert "not located" in page.text
    render(PROSE)  # The browser's next page must not answer for this one.
    assert not paths(site)


@pytest.mark.parametrize(("colour", "is_legible"), [("navy", True), ("white", False)])
def test_a_picture_under_text_is_fetched_and_decides(site, render, colour, is_legible):
    Image.new("RGB", (8, 8), colour).save(picture := BytesIO(), "PNG")
    site.add("/hero.png", picture.getvalue(), content_type="image/png")
    page = render(f'{PROSE}<h2 style="color:#fff;background:url(/hero.png?v=1)">Sail with us</h2>')
    assert ("Sail with us" in page.text) == is_legible
    assert paths(site) == ["/hero.png?v=1"]


def test_requests_have_a_budget(site, render):
    site.add("/api", "ok")
    page = render(PROSE + app(f"for (let n = 0; n < {MAX_REQUESTS + 50}; n++) fetch(`/api?${{n}}`)"))
    assert site.hits("/api") == MAX_REQUESTS
    assert "render_incomplete" in codes(page)


def test_bytes_have_a_budget(site, render):
    site.add("/api", "x" * 90_000)
    script = "for (let n = 0; n < 9; n++) await tried(`part${n}`, `/api?${n}`)"
    page = render(app(script), limits={"max_bytes": 100_000})
    assert {"part2 200", "part3 refused"} <= lines(page)
    assert site.hits("/api") == 4
    assert "render_incomplete" in codes(page)


@pytest.mark.parametrize(
    ("markup", "code"),
    [
        ("<script src=/down></script>", "render_incomplete"),
        ("<link rel=stylesheet href=/down>", "styles_incomplete"),
    ],
)
def test_a_part_that_the_site_fails_to_give_is_reported(site, render, markup, code):
    site.add("/down", "", 503)
    assert codes(render(markup + PROSE)) == [code]


def test_a_script_that_was_slow_once_is_asked_for_again(site):
    url, ended = site.add("/", "<div id=root></div><script src=/app.js></script>"), threading.Event()
    site.route("/app.js", lambda request: ended.wait(30))
    with Fetcher(site.policy(rendering={"when": "needed"}, limits={"timeout": 4})) as fetcher:
        with pytest.raises(FetchError):
            fetcher.fetch(url)
        ended.set()
        site.add("/app.js", "root.append('Back')", content_type="text/javascript")
        assert fetcher.fetch(url).text == "Back"


def test_a_sites_scripts_are_kept_for_its_next_page_and_its_data_is_not(site):
    site.add("/data", json.dumps("Fresh"), content_type="application/json")
    site.add("/app.js", "root.append(await (await fetch('/data')).json())", content_type="text/javascript")
    urls = [
        site.add(path, '<div id=root></div><script type=module src="/app.js"></script>')
        for path in ("/a", "/b")
    ]
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher:
        assert [fetcher.fetch(url).text for url in urls] == ["Fresh", "Fresh"]
    assert (site.hits("/app.js"), site.hits("/data")) == (1, 2)


def test_the_caller_can_stop_a_page_before_its_scripts_run(site):
    def refuse(target):
        if target.is_rendered:
            raise FetchError("approval_required", f"Not {target.fragment}.")

    url = site.add("/", app("fetch('/ran')"))
    with Fetcher(site.policy(rendering={"when": "needed"})) as fetcher, pytest.raises(FetchError) as caught:
        fetcher.fetch(f"{url}#secret", on_redirect=refuse)
    assert caught.value.message == "Not secret."
    assert not paths(site)
