"""A URL that is copied from a sentence often takes the sentence's punctuation with it."""

from urllib.parse import unquote

from safefetch.errors import FetchError
from safefetch.policy.target import Target

_MARKS = {
    "a full stop": ".。",
    "a comma": ",，、",
    "a semicolon": ";；",
    "a colon": ":：",
    "an exclamation mark": "!！",
    "a quotation mark": "'\"`’”»」",
    "a closing bracket": ")]}>）】",
    "an asterisk": "*",
}
_OPENERS = dict(zip(")]}", "([{", strict=True))


def explain_missing_page(error: FetchError, start: Target) -> None:
    """The mark is not dropped unasked, because real URLs end in them too, such as Wikipedia's for "Inc."."""
    if error.code != "http_error" or error.http_status not in (400, 404, 410) or start.fragment:
        return
    url = unquote(start.url)
    last = url[-1]
    if last in _OPENERS and url.count(_OPENERS[last]) >= url.count(last):
        return
    for name, marks in _MARKS.items():
        if last in marks:
            error.hint = f"The URL ends in {name}, which may be stray punctuation. Try without it."
