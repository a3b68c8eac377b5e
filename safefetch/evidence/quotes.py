"""Whether a quotation stands in a snapshot.

Page and quotation are compared as sequences of whole words and punctuation marks. So white space,
quote marks and markup make no difference, while "safe" is not found in "unsafe", nor "5" in "2.5".
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote as percent_encode

from safefetch.evidence.markup import Visible, html_markup, markdown_markup
from safefetch.evidence.terms import LETTERS, UNSPACED
from safefetch.text.document import Document
from safefetch.text.neutralise import neutralise
from safefetch.text.plaintext import IMAGE_MARKER

_QUOTE_MARKS = "\"'‘’‚‛“”„‟«»‹›「」『』〝〞＂＇"
_TOKEN = re.compile(
    rf"(?:(?<!\w)[-−.](?=\d))?{LETTERS}(?:(?:['’ʼ]|(?<=\d)[.,](?=\d)){LETTERS})*+"
    rf"|[^\s{_QUOTE_MARKS}\[\]\u200b-\u200f\ufe0e\ufe0f]"
)
# Typography that a person retypes differently. Not NFKC, which would read 10² as 102.
_RETYPED = {"’": "'", "ʼ": "'", "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
# A list of all the tokens of a large page would take many times its size. No token spans these borders.
_BATCH = re.compile(rf".{{1,100000}}[^\s;({UNSPACED}]*", re.DOTALL)
# In a quotation, what looks like markup must not hide a changed number (`3.`, `> 5`) or added words.
_SAYS_SOMETHING = re.compile(
    rf"[-+>\s]{{0,40}}\d|{re.escape(IMAGE_MARKER)}|\]\([^\s()]*+\s++[^\"']|(?:```|~~~)\S*+ ++\S"
)
_LINK_TERM_LENGTH = 60


@dataclass(frozen=True)
class Quote:
    """Where a quotation stands: the snapshot's characters from `start_index` up to `end_index`."""

    start_index: int
    end_index: int
    text: str = field(repr=False)
    """Those characters, markup included. They are the page's, and untrusted."""
    url: str = field(repr=False)
    """A link that makes a browser scroll to the quotation and highlight it."""


class Span(NamedTuple):
    start: int
    end: int
    visible: str


def find_quote(document: Document, url: str, quote: str) -> Quote | None:
    span = locate(document, quote)
    if span is None:
        return None
    link = url.partition("#")[0]
    if span.visible.strip():  # A browser cannot highlight an image's description.
        link += f"#:~:text={_text_directive(span.visible)}"
    return Quote(span.start, span.end, document.markdown[span.start : span.end], link)


def locate(document: Document, quote: str, *, ignore_case: bool = False) -> Span | None:
    """The first place where the page says `quote`."""
    needles = [_spell(reading, ignore_case) for reading in _quote_readings(neutralise(quote), document)]
    needles = [needle for needle in dict.fromkeys(needles) if any(map(str.isalnum, needle))]
    if not needles:
        return None
    plainest = None
    for page in _page_readings(document):
        if plainest and page.text == plainest.text:
            continue
        plainest = plainest or page
        haystack = _spell(page.text, ignore_case)
        for needle in needles:
            if (found := haystack.find(needle)) >= 0:
                skipped, length = haystack.count("\n", 0, found), needle.count("\n") - 1
                tokens = list(islice(_TOKEN.finditer(page.text), skipped, skipped + length))
                start, end = page.source_span(tokens[0].start(), tokens[-1].end())
                return Span(start, end, plainest.between(start, end))
    return None


def _page_readings(document: Document) -> Iterator[Visible]:
    source = document.markdown
    if document.syntax == "markdown":
        yield Visible(source, markdown_markup(source))
        yield Visible(source, markdown_markup(source, keep_markers=True))
        return
    if document.syntax == "html":
        yield Visible(source, html_markup(source))
    yield Visible(source, ())


def _quote_readings(quote: str, document: Document) -> Iterator[str]:
    """A quotation may be copied from the page as it is shown or as it is written."""
    yield quote
    for keep_markers in (True, False):
        edits = markdown_markup(quote, keep_markers=keep_markers)
        yield Visible(quote, (edit for edit in edits if not _SAYS_SOMETHING.match(quote, edit[0]))).text
    if document.syntax == "html":
        yield Visible(quote, html_markup(quote)).text


def _spell(text: str, ignore_case: bool) -> str:
    """One token on each line, so that a substring search matches whole tokens, in linear time."""
    batches = filter(None, ("\n".join(_TOKEN.findall(batch[0])) for batch in _BATCH.finditer(text)))
    spelled = unicodedata.normalize("NFC", "\n".join(("", *batches, "")))
    for typeset, typed in _RETYPED.items():
        spelled = spelled.replace(typeset, typed)
    return spelled.casefold() if ignore_case else spelled


def _text_directive(visible: str) -> str:
    """`start` or `start,end`. A browser matches each term within one block, and on whole words."""
    lines = [" ".join(line.split()) for line in visible.splitlines() if line.strip()]
    first, last = lines[0], lines[-1]
    if len(lines) == 1 and len(first) <= 3 * _LINK_TERM_LENGTH:
        terms = [first]
    else:
        head, tail = first[:_LINK_TERM_LENGTH], last[-_LINK_TERM_LENGTH:]
        terms = [
            head if head == first else head.rsplit(" ", 1)[0],
            tail if tail == last else tail.split(" ", 1)[-1],
        ]
    return ",".join(percent_encode(term, safe="").replace("-", "%2D") for term in terms)
