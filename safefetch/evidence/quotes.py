"""Checking that a quotation really appears in a snapshot.

The page and the quotation are compared as sequences of tokens, which are whole words and punctuation marks.
White space, quote marks and markup therefore make no difference, while "safe" is not found in "unsafe", nor
"5" in "2.5". Both texts are rewritten with one token on each line, which turns the comparison into a
substring search.

Each text has several "readings", such as with and without list numbers and image descriptions. The quotation
is found if any reading of it appears in any reading of the page.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote as percent_encode

from safefetch.evidence.parts import Part
from safefetch.evidence.terms import LETTERS, MARKS, UNSPACED
from safefetch.text.cancellation import checkpoint, pieces
from safefetch.text.document import Document
from safefetch.text.neutralise import defuse_by_pieces, neutralise_by_pieces
from safefetch.text.structure import LABELLED, PLAIN, Structure

_QUOTE_MARKS = "\"'‘’‚‛“”„‟«»‹›「」『』〝〞＂＇"
_TOKEN = re.compile(
    rf"(?:(?<!\w)[-−.](?=\d))?{LETTERS}(?:(?:['’ʼ]|(?<=\d)[.,](?=\d)){LETTERS})*+"
    rf"|[^\s{_QUOTE_MARKS}\[\]\u200b-\u200f\ufe0e\ufe0f]"
)
# Matches up to the last place where a piece of text can be cut without splitting a token.
_BETWEEN_TOKENS = re.compile(rf"(?s).*(?:[^\w{MARKS}'’ʼ.,−-]|[{UNSPACED}]|[.,−-](?=\D))")
# Typeset characters, and what a person types for them. NFKC is not used because it would turn 10² into 102.
_RETYPED = {"’": "'", "ʼ": "'", "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
# H₂O is typed as H2O, but log₂8 is not log28.
_LOWERED_NUMBER = re.compile(r"(?<![0-9₀-₉])[₀-₉]++(?![0-9])")
# Normalising takes quadratic time on a run of accents, so long runs are broken up (UAX #15, section 13).
_MANY_MARKS = re.compile(rf"[{MARKS}]{{30}}")
_WORD_CHARACTER = re.compile(r"[^\W_]")
_SEARCH_STEP = 1_000_000
_LONGEST_TYPED_MARKUP = 20_000
"""A longer quotation is assumed to be copied and not typed, so it is not parsed as markup."""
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
    outside_main: bool = False
    """Whether it stands only outside the main content, as the words of a comment do."""


class Span(NamedTuple):
    start: int
    end: int


def find_quote(part: Part, url: str, quote: str) -> Quote | None:
    document, offset = part
    span = locate(document, quote)
    if span is None:
        return None
    link, visible = url.partition(":~:")[0].removesuffix("#"), document.structure.text(*span).strip()
    if visible:  # A browser cannot highlight an image's description.
        link += f"{'' if '#' in link else '#'}:~:text={_text_directive(visible)}"
    text = document.markdown[span.start : span.end]
    return Quote(offset + span.start, offset + span.end, text, link, bool(offset))


def locate(document: Document, quote: str, *, ignore_case: bool = False) -> Span | None:
    """The first place where the page says `quote`."""
    structure, quote = document.structure, neutralise_by_pieces(quote)
    if not any(_WORD_CHARACTER.search(quote, *piece) for piece in pieces(quote, _BETWEEN_TOKENS)):
        # Punctuation alone proves nothing, unless it is all that the page says.
        is_whole_page = bool(quote.strip()) and quote.strip() == document.text.strip()
        return Span(0, len(structure.content)) if is_whole_page else None
    needles: list[str] = []
    unread = _readings_of_quote(quote, document)
    for page, reading in _readings_of_page(document):
        haystack = _Spelling(page.text(reading=reading), ignore_case)
        for needle in _replayed(needles, (_Spelling(text, ignore_case).tokens for text in unread)):
            if found := haystack.find(needle):
                return Span(*page.source_span(*found, reading))
    return None


def _replayed(seen: list[str], new: Iterator[str]) -> Iterator[str]:
    """Yield the readings in `seen`, then draw more from `new`, so that each is computed only if needed."""
    yield from list(seen)
    for needle in new:
        if needle not in seen and _WORD_CHARACTER.search(needle):
            seen.append(needle)
            yield needle


def _readings_of_page(document: Document) -> Iterator[tuple[Structure, bytes]]:
    yield document.structure, PLAIN
    if document.syntax != "text":
        yield document.structure, LABELLED
    if document.syntax == "html":
        yield Structure.verbatim(document.markdown), PLAIN


def _readings_of_quote(quote: str, document: Document) -> Iterator[str]:
    """A quotation may be copied from the page as it is shown or as it is written, or be typed as Markdown."""
    yield quote
    copied = quote.strip()
    if (start := _find(document.markdown, copied)) >= 0:
        yield document.structure.text(start, start + len(copied), LABELLED)
    if len(quote) > _LONGEST_TYPED_MARKUP or not re.search(r"[-+#>|*_~`\[\\&<]", quote):
        return
    for syntax in dict.fromkeys(("markdown", document.syntax)):
        typed = Document(copied, syntax).structure
        labelled, plain = typed.text(reading=LABELLED), typed.text()
        yield labelled
        # Ignore the quotation's own markup only if that loses no word or number. Otherwise a false quotation
        # could pass by writing a number as a list marker (`3.`), a comparison as a block quote (`> 5`), or
        # extra words as an image description.
        if re.findall(r"\w", labelled) == re.findall(r"\w", plain) and not re.search(
            r"(?m)^[-+>\s]{1,40}\d", labelled
        ):
            yield plain
            yield plain.replace("|", " ")


class _Spelling:
    """A text rewritten with one token on each line. A match maps back to offsets in the text."""

    def __init__(self, text: str, ignore_case: bool) -> None:
        # Removing markup can join two pieces into a model's control token. The quotation has had such tokens
        # defused, so the page's text must be defused too or the two would not match.
        self._text = text = defuse_by_pieces(text)
        self._pieces = list(pieces(text, _BETWEEN_TOKENS))
        self._offsets = [0]
        lines = ["\n"]
        for start, end in self._pieces:
            checkpoint()
            lines.append(_normalised("\n".join([*_TOKEN.findall(text[start:end]), ""]), ignore_case))
            self._offsets.append(self._offsets[-1] + len(lines[-1]))
        self.tokens = "".join(lines)

    def find(self, tokens: str) -> tuple[int, int] | None:
        """The start and end, in the text, of the first occurrence of `tokens`."""
        found = _find(self.tokens, tokens)
        if found < 0:
            return None
        return self._token_at(found)[0], self._token_at(found + len(tokens) - 2)[1]

    def _token_at(self, offset: int) -> tuple[int, int]:
        """The span in the text of the token at `offset` in `self.tokens`, counted after its first newline."""
        number = bisect_right(self._offsets, offset) - 1
        skipped = self.tokens.count("\n", self._offsets[number] + 1, offset + 1)
        start, end = self._pieces[number]
        token = next(islice(_TOKEN.finditer(self._text[start:end]), skipped, None))
        return start + token.start(), start + token.end()


def _normalised(tokens: str, ignore_case: bool) -> str:
    if not tokens.isascii():
        tokens = unicodedata.normalize("NFC", _MANY_MARKS.sub("\\g<0>\u034f", tokens))
        for typeset, typed in _RETYPED.items():
            tokens = tokens.replace(typeset, typed)
        tokens = _LOWERED_NUMBER.sub(lambda number: unicodedata.normalize("NFKC", number[0]), tokens)
    return tokens.casefold() if ignore_case else tokens


def _find(text: str, wanted: str) -> int:
    step = max(_SEARCH_STEP, len(wanted))
    for start in range(0, len(text), step):
        checkpoint()
        if (found := text.find(wanted, start, start + step + len(wanted))) >= 0:
            return found
    return -1


def _text_directive(visible: str) -> str:
    """The value for a `#:~:text=` link: the whole text if it is one short line, or else `start,end`.

    A browser matches each term only within one block and on whole words, so a term never spans lines and is
    cut at a space.
    """
    reach = 100 * _LINK_TERM_LENGTH
    ends = visible if len(visible) <= 2 * reach else f"{visible[:reach]}\n{visible[-reach:]}"
    lines = [" ".join(line.split()) for line in ends.replace("\t", "\n").splitlines() if line.strip()]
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
