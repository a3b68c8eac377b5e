"""The caller's CSS selector, applied to what a reader sees."""

from turbohtml import Element, SelectorSyntaxError

from safefetch.errors import FetchError
from safefetch.extraction.html.elements import outermost


def select(body: Element, selector: str) -> list[Element]:
    """The matches in page order. One that lies inside another is written once, as part of it."""
    try:
        matches = [body] if body.closest(selector) else outermost(body, selector)
    except SelectorSyntaxError:
        raise FetchError(
            "invalid_arguments",
            "The selector is not valid CSS.",
            'Use one such as "main", "#install" or "table.prices". XPath and pseudo-elements don\'t work.',
        ) from None
    if not matches:
        raise FetchError(
            "no_text",
            "The selector matches nothing that a reader of the page sees.",
            'Leave it out, or use mode "html" to see the page\'s elements.',
        )
    return [_whole_code_block(match) for match in matches]


def _whole_code_block(match: Element) -> Element:
    parent = match.parent
    if isinstance(parent, Element) and parent.tag == "pre" and match.tag == "code":
        return parent if len(parent.text.strip()) == len(match.text.strip()) else match
    return match
