"""Pages by documentation generators, in the markup that each one writes."""

import pytest

import safefetch

SENTENCE = "The tide turns twice a day, and the harbour office posts the times on the board by the gate."
MEMBERS = (
    "<div class='type-signature'>public class Pump</div><div class='block'><span>Deprecated.</span></div>"
    "<table><tr><td>template&lt;class T&gt;<tr><td><a href='#fill'>fill</a></table>"
    "<div class='block'><span>Deprecated.</span></div>"
)
INDEX = "".join(f"<div class='c{n}'><a href='/{n}'>Other class</a></div>" for n in range(30))
TITLED = f"<div class='header'><h1 class='title'>Class Pump</h1></div>{MEMBERS}"
DOXYGEN = (
    "<div class='header'><div class='summary'><a href='#m'>Other class</a></div>"
    f"<div class='headertitle'><div class='title'>Class Pump</div></div></div><div class='contents'>{MEMBERS}"
)
CLASS_PAGES = {
    "javadoc 8": f"{INDEX}<div class='header'><h2 class='title'>Class Pump</h2></div>"
    f"<div class='contentContainer'>{MEMBERS}",
    "javadoc 17": f"<div class='flex-box'>{INDEX}<div class='flex-content'><main>{TITLED}",
    "javadoc 23": f"<body class='class-declaration-page'>{INDEX}<div class='main-grid'><main>{TITLED}",
    "typedoc": f"<header class='tsd-page-toolbar'></header><div class='container-main'>"
    f"<div class='col-sidebar'>{INDEX}</div>"
    f"<div class='col-content'>{TITLED}",
    "doxygen": f"<div id='top'>{INDEX}</div>{DOXYGEN}",
    "doxygen with a tree": f"<div id='side-nav'>{INDEX}</div><div id='doc-content'>{DOXYGEN}",
}


@pytest.mark.parametrize("mode", ["main", "lean"])
@pytest.mark.parametrize("html", CLASS_PAGES.values(), ids=CLASS_PAGES)
def test_a_class_page_keeps_its_heading_declarations_and_every_deprecation(html, mode):
    text = safefetch.extract(f"<!doctype html>{html}".encode(), mode=mode).text
    words = "Class Pump public class Pump Deprecated. template<class T> fill Deprecated."
    assert text.split() == words.split()


@pytest.mark.parametrize("count", [8, 500])
@pytest.mark.parametrize("tag", ["p", "div", "li"])
def test_a_generator_class_on_a_corner_of_a_page_does_not_take_it_over(tag, count):
    html = "<!doctype html><div class='td-content'>A box</div>" + f"<{tag}>{SENTENCE}</{tag}>" * count
    assert safefetch.extract(html.encode()).text.count(SENTENCE) == count


@pytest.mark.parametrize(
    ("opening", "item"),
    [
        ("<main>", "<div><a href='/a'>{}</a></div>"),
        ("<nav><main>", "<p>{}</p>"),
        ("<a name=top>", "<div>{}</div>"),
    ],
)
def test_links_and_unclosed_tags_do_not_make_the_rest_of_a_page_look_like_a_theme(opening, item):
    html = f"<!doctype html><div class='td-content'>A box</div>{opening}{item.format(SENTENCE) * 50}"
    assert safefetch.extract(html.encode()).text.count(SENTENCE) == 50
