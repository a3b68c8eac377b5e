"""Take out marked menus before anything is measured: they are about a quarter of a page's nodes."""

from turbohtml import Element

from safefetch.extraction.html.elements import outermost

_MENUS = "nav, [role=navigation], footer:not(main *, article *, section *, blockquote *, figure *)"
_CONTENT = "main, [role=main], article, h1, pre"
_WORDS_A_LINK = 10


def remove_menus(body: Element) -> None:
    """A landmark that holds more than links stays to be judged, and so does a page of only menus."""
    menus = [
        element
        for element in outermost(body, _MENUS)
        if element != body
        and element.select_one(_CONTENT) is None
        and len(element.text.split()) < _WORDS_A_LINK * len(element.select("a"))
    ]
    for menu in menus:
        menu.extract()
    if not any(map(str.strip, body.strings)):
        body.extend(menus)
