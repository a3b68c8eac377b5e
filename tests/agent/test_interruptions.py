"""A call that has reached the outside sets its flags, however it ends."""

import asyncio
import signal
import sys
import threading

import pytest

from safefetch.agent.conversation import Conversation


@pytest.fixture
def stall():
    """Waits, as a page or a tool, until the test is over. `stall.reached` is set once it has begun."""
    over = threading.Event()

    def stall(request=None):
        stall.reached.set()
        over.wait(30)

    stall.reached, stall.end = threading.Event(), over.set
    yield stall
    over.set()


def cancel(call, stall):
    async def run():
        task = asyncio.create_task(call)
        assert await asyncio.to_thread(stall.reached.wait, 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        stall.end()

    asyncio.run(run())


def write_asks(chat):
    chat.tool(effect="write", name="write")(lambda: "written")
    return chat.call("write").rule == "write_after_untrusted"


def test_a_cancelled_fetch_is_untrusted(site, start, stall):
    chat, url = start(), site.route("/slow", stall)
    cancel(chat.acall("fetch", {"url": url}), stall)
    assert write_asks(chat)
    assert chat.pending[0].sources == (url,)
    assert not chat.private


def test_a_fetch_cancelled_at_a_sensitive_hop_is_private(site, other_site, start, stall, monkeypatch):
    monkeypatch.setenv("WIKI_AUTH", "Bearer wiki-token-0123456789")
    chat = start(other_site, credentials=[{"origin": other_site.origin, "env": "WIKI_AUTH"}])
    wiki = other_site.route("/wiki", stall)
    chat.add_user_message(wiki)
    cancel(chat.acall("fetch", {"url": site.redirect("/go", wiki)}), stall)
    assert (chat.untrusted, chat.private) == (True, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal that is sent to one thread")
def test_ctrl_c_during_a_blocking_fetch_is_untrusted(site, start, stall):
    def interrupt(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stall()

    chat = start()
    with pytest.raises(KeyboardInterrupt):
        chat.call("fetch", {"url": site.route("/slow", interrupt)})
    assert write_asks(chat)


def test_a_fetch_that_fails_unexpectedly_is_untrusted(page, start, monkeypatch):
    monkeypatch.setattr("safefetch.fetching.fetcher.labelled", None)
    chat = start()
    assert chat.call("fetch", {"url": page("/a")}).error.code == "tool_failed"
    assert write_asks(chat)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_cancelled_tool_sets_its_flags(stall, asynchronous):
    async def wait():
        await asyncio.to_thread(stall)

    chat = Conversation(private=False)
    chat.tool(effect="read", name="slow")(wait if asynchronous else lambda: stall())
    cancel(chat.acall("slow"), stall)
    assert (chat.untrusted, chat.private) == (True, True)


@pytest.mark.parametrize("ending", [KeyboardInterrupt, SystemExit])
def test_an_interrupted_tool_sets_its_flags(ending):
    chat = Conversation(private=False)

    @chat.tool(effect="read")
    def stop() -> None:
        raise ending

    with pytest.raises(ending):
        chat.call("stop")
    assert (chat.untrusted, chat.private) == (True, True)
