"""A page that misbehaves costs only its own call."""

import threading

import pytest

from safefetch import FetchError
from tests.rendering.pages import PROSE, app, codes, paths

SHORT = {"timeout": 5}


def assert_next_page_works(render):
    assert render(app("say('Next')")).text == "Next"


@pytest.mark.parametrize(
    "script", ["for (;;);", "setInterval(() => { for (;;); }); (async () => { for (;;) await 0 })()"]
)
def test_an_endless_loop_gives_the_text_so_far(render, script):
    page = render(PROSE + app(f"say('Before'); {script}"), limits=SHORT)
    assert "Before" in page.text
    assert "render_incomplete" in codes(page)


def test_dialogs_are_dismissed(render):
    assert render(app("alert(1); say(`${confirm('Sure?')} ${prompt('Name?')}`)")).text == "false null"


def test_an_allocation_bomb_meets_the_memory_cap(render):
    script = """const held = [];
        try { while (held.length < 30) held.push(new Uint8Array(1e8).fill(1)) } catch {}
        say(`held ${held.splice(0).length}`)"""
    try:
        assert int(render(app(script)).text.removeprefix("held ")) <= 10
    except FetchError as error:
        assert error.code == "render_failed"
    assert_next_page_works(render)


def test_a_crash_fails_only_its_call(render):
    with pytest.raises(FetchError) as caught:
        render(app("const held = []; for (;;) held.push(new Array(1e7).fill(1.5))"))
    assert caught.value.code == "render_failed"
    assert_next_page_works(render)


def test_a_long_poll_does_not_hold_a_page_that_has_its_text(site, render):
    ended = threading.Event()
    site.route("/poll", lambda request: ended.wait(30))
    try:
        page = render(PROSE + app("new EventSource('/poll'); setTimeout(() => say('Late'), 3000)"))
    finally:
        ended.set()
    assert "Late" in page.text


def test_a_synchronous_request_that_hangs_gives_the_text_so_far(site, render):
    ended = threading.Event()
    site.route("/hang", lambda request: ended.wait(30))
    script = "const request = new XMLHttpRequest(); request.open('GET', '/hang', false); request.send()"
    try:
        assert "Boats leave" in render(PROSE + app(script), limits=SHORT).text
    finally:
        ended.set()


def test_a_page_has_no_history_to_go_back_through(render):
    assert "Boats leave" in render(f"<script>history.back()</script>{PROSE}").text


def test_a_frame_whose_scripts_did_not_get_to_run_is_not_read(site, render):
    ended = threading.Event()
    site.route("/hide.js", lambda request: ended.wait(30))
    frame = site.add("/frame", "<p>Not hidden yet</p><script src=/hide.js></script>")
    try:
        page = render(f"{PROSE}<iframe src={frame}></iframe>", limits=SHORT)
    finally:
        ended.set()
    assert "Not hidden" not in page.content
    assert f"[embedded frame]({frame})" in page.content
    assert "render_incomplete" in codes(page)


def test_a_reload_loop_is_not_followed(site, render):
    assert "Boats leave" in render(PROSE + app("location.reload()")).text
    assert site.hits("/") == 1


def test_a_page_sends_nothing_once_its_call_has_ended(site, render):
    render(PROSE + app("setInterval(() => fetch('/tick'), 400)"))
    assert_next_page_works(render)
    sent = len(paths(site))
    assert_next_page_works(render)
    assert len(paths(site)) == sent > 0
