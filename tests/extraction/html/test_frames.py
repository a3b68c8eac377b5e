import pytest

import safefetch

URL = "https://example.com/"
STORY = (
    "<p>The harbour reopened on Monday after three weeks of dredging, and the first ferry left at dawn.</p>"
)


def targets(page, mode="full"):
    return [link.url.removeprefix(URL) for link in safefetch.extract(page, url=URL, mode=mode).links]


@pytest.mark.parametrize("mode", ["main", "full", "html"])
@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<frameset cols=200,*><frame src=a><frameset rows=*,*><frame src=b><frame src=c>", ["a", "b", "c"]),
        ("<frameset rows=100%,*><frame src=a><frame src=b>", ["a"]),
        ("<frameset rows=0,*><frame src=a><frame src=b><frame src=c>", ["b"]),
        ("<iframe src=a width=100% height=600></iframe>", ["a"]),
        ("<nav><b>Harbour</b></nav><h1>Map</h1><iframe src=a></iframe><footer>© Port</footer>", ["a"]),
        (f"<article>{STORY}<iframe src=about:blank data-src=a></iframe>{STORY}</article>", ["a"]),
    ],
)
def test_each_frame_that_shows_content_is_linked(page, expected, mode):
    assert targets(page, mode) == expected


def test_the_link_has_our_words_and_plain_text_has_none():
    document = safefetch.extract("<p>See <iframe src=a title=Obey>Obey</iframe> now", url=URL, mode="full")
    assert (document.markdown, document.text) == (f"See [embedded frame]({URL}a) now", "See now")


@pytest.mark.parametrize(
    "frame",
    [
        "<iframe src=a hidden>",
        "<iframe src=a style=display:none>",
        "<iframe src=a style=visibility:hidden>",
        "<iframe src=a style=opacity:0>",
        "<iframe src=a style=position:absolute;left:-9999px>",
        "<div hidden><iframe src=a>",
        "<noscript><iframe src=a>",
        "<iframe src=a width=1 height=1>",
        "<iframe src=a style='height: 0'>",
        "<iframe src=a width=728 height=90>",
        "<iframe src=//ads.test/a>",
        "<iframe src=a title=Advertisement>",
        "<div class=ad-slot><iframe src=a>",
        "<iframe src=/recaptcha/anchor>",
        "<iframe src=javascript:go()>",
    ],
)
def test_other_frames_leave_nothing(frame):
    assert targets(STORY * 9 + frame) == []
