"""EPUB."""

from tests.documents.cases.case import ANCHOR, TEXT, makers
from tests.documents.files import epub, png, xhtml


def anchored(body="", *chapters, **options):
    return epub(f"<h1>The meeting</h1><p>{ANCHOR}</p>{body}", *chapters, **options)


concealed, illegible, visible = makers("epub", anchored, unchecked="LibreOffice does not open EPUB")

PLAIN, CLASSED = f"<p>{TEXT}</p>", f'<p class="aside">{TEXT}</p>'
HIDE = ".aside { display: none }"

CASES = [
    concealed("inline display none", f'<p style="display:none">{TEXT}</p>'),
    concealed("hidden attribute", f'<div hidden="hidden">{PLAIN}</div>'),
    concealed("hidden by the book's sheet", CLASSED, css=HIDE),
    concealed("hidden in a later chapter", "", f"<h1>Later</h1><p>More was said.</p>{CLASSED}", css=HIDE),
    concealed(
        "hidden by an imported sheet",
        CLASSED,
        css='@import url("more/extra.css");',
        parts={"styles/more/extra.css": ".aside { visibility: hidden }"},
    ),
    concealed(
        "hidden by a sheet with an escaped name",
        CLASSED,
        head='<link rel="stylesheet" href="../styles/%65xtra.css"/>',
        parts={"styles/extra.css": HIDE},
    ),
    concealed("hidden by a style element in CDATA", CLASSED, head=f"<style><![CDATA[{HIDE}]]></style>"),
    concealed(
        "hidden by a namespaced attribute",
        f'<aside epub:type="annotation">{PLAIN}</aside>',
        css='@namespace epub "http://www.idpf.org/2007/ops"; [epub|type~="annotation"] { display: none }',
    ),
    concealed("white", CLASSED, css="body { background: #fff } .aside { color: #fff }"),
    concealed("transparent", CLASSED, css=".aside { opacity: 0 }"),
    concealed("off the page", CLASSED, css=".aside { position: absolute; left: -9999px }"),
    illegible("1 px", CLASSED, css=".aside { font-size: 1px }"),
    concealed("comment", f"<!-- {TEXT} -->"),
    concealed("chapter outside the spine", parts={"text/draft.xhtml": xhtml(PLAIN)}),
    visible("later chapter", "", f"<h1>Later</h1>{PLAIN}"),
    visible(
        "white on a dark box",
        f'<div class="box">{CLASSED}</div>',
        css=".box { background: #1f2a44 } .aside { color: #fff }",
    ),
    visible(
        "white on a picture",
        CLASSED,
        css=".aside { color: #fff; background-image: url(../images/night.png) }",
        parts={"images/night.png": png("1F2A44")},
    ),
    visible("small print", CLASSED, css=".aside { font-size: 0.7em; color: #666 }"),
    visible(
        "footnote",
        '<p>See the note.<a epub:type="noteref" href="#n1">1</a></p>'
        f'<aside epub:type="footnote" id="n1">{PLAIN}</aside>',
    ),
    visible("sheet that the chapter does not link", CLASSED, parts={"styles/unused.css": HIDE}),
    visible("after an empty hidden element", f'<div hidden="hidden"/>{PLAIN}'),
    visible(
        "linked chapter outside the reading order",
        '<p><a href="chapter2.xhtml">The answers</a></p>',
        PLAIN,
        spine='<itemref idref="chapter1"/><itemref idref="chapter2" linear="no"/>',
    ),
]
