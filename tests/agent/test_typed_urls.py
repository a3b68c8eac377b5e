import pytest

from safefetch.agent.conversation import Conversation
from safefetch.agent.links import canonical


def given(message):
    chat = Conversation(private=True)
    chat.add_user_message(message)
    return set(chat.state()["given"])


@pytest.mark.parametrize("path", ["/a", "/", "/docs/", "/A_(b)?x=1&y=2", "/北京/a.html"])
@pytest.mark.parametrize(
    "message",
    [
        "看看{}这个页面",
        "看看 {}这个页面。",
        "この{}を読んで",
        "여기 {}를 읽어줘",
        "อ่าน{}ให้หน่อย",
        "看**{}**这个",
        "看看{}…",
        "【{}】和《书》",
        "（{}）",
        "『{}』",
        "Read <{}|the page about it>.",
        "Read <{}|label>",
        "Read &lt;{}&gt;.",
        '[it]({} "title")',
        "'{}'",
    ],
)
def test_the_users_url_is_fetched_unasked(site, page, start, message, path):
    chat, url = start(private=True), site.url(path)
    chat.mark_untrusted()
    chat.add_user_message(message.format(url))
    assert len(chat.state()["given"]) <= 2
    assert chat.call("fetch", {"url": url}).rule == "given"


@pytest.mark.parametrize(
    ("message", "urls"),
    [
        ("<https://a.test/?x=1&amp;y=2|b.test/c>", ["https://a.test/?x=1&y=2"]),
        ("<https://a.test/x|see https://b.test/y>", ["https://a.test/x"]),
        ("Read https://a.test/wiki/北京", ["https://a.test/wiki/北京"]),
        ("Read https://a.test/?q=北京", ["https://a.test/?q=北京"]),
        ("https://a.test/wiki/Bose–Einstein", ["https://a.test/wiki/Bose–Einstein"]),
        ("看[这里](https://a.test/x北京)", ["https://a.test/x北京"]),
        (
            "比较https://a.test/x和https://b.test/y",
            ["https://a.test/x和", "https://a.test/x", "https://b.test/y"],
        ),
        ("看看a.test/x这个", ["https://a.test/x这个", "https://a.test/x"]),
        ("https://日本語abc.test/x", ["https://日本語abc.test/x"]),
        ("https://a.test/看b.test/x", ["https://a.test/看b.test/x"]),
        ("看看www.a.test。", ["https://www.a.test/"]),
        ("https://a.test/x—it is good", ["https://a.test/x—it", "https://a.test/x"]),
    ],
)
def test_nothing_else_counts_as_given(message, urls):
    assert given(message) == set(map(canonical, urls))


def test_a_url_has_few_readings_however_many_places_it_could_end():
    assert len(given("看https://a.test/" + "a页/b面" * 40 + "...")) == 3
