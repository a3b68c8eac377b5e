"""Matching the words of a page to the terms of a query.

Words are compared by their stems, without case or accents, and identifiers are also split into their parts.
Scripts that put no spaces between words are matched by "grams" instead: overlapping runs of two or three
characters.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise

from safefetch.evidence.english import ALIKE_WORDS, IRREGULAR_FORMS, question_in
from safefetch.evidence.symbols import Symbols

_SOUTHEAST_ASIAN = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_HAN = r"\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = r"\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
UNSPACED = _SOUTHEAST_ASIAN + _HAN + _KANA
# Combining marks, which `\w` does not match, and the Indic blocks that are full of them.
MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
LETTERS = rf"(?:[^\W{UNSPACED}]++|[{MARKS}]++)++"
"""A word, in any script that puts spaces between words."""

_WORD = re.compile(rf"{LETTERS}|[{UNSPACED}]++")
_ASCII_RUN = re.compile(r"[!-~]+")
_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_IDENTIFIER_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
# Korean has spaces, but glues particles to its words.
_NEEDS_GRAMS = re.compile(rf"[{UNSPACED}\uac00-\ud7a3]")
# These scripts are alphabets, so a pair of letters is too common to identify a word.
_NEEDS_TRIGRAMS = re.compile(rf"[{_SOUTHEAST_ASIAN}]")
_LONE_IDEOGRAPH = re.compile(rf"(?<![{_HAN}])[{_HAN}](?![{_HAN}])")
_ONLY_HIRAGANA = re.compile(r"[\u3041-\u309f]+")
_INFLECTION = re.compile(r"(?<=...)(?:ies|ied|(?<![su])s)$")
_DERIVATION = re.compile(r"(?<=...)(?:ing|ed|ly)$|(?<=....)(?:ation|(?<=[st])ion|ment|able|ity|er|ator|ate)$")
# Evens out the spelling changes that a suffix causes, so `setting`, `closing` and `copied` get the same stems
# as `set`, `close` and `copy`.
_SPELLING = re.compile(r"(?<=..)(.)\1?[eiy]?$")
_STOP_WORDS = re.compile(
    "a|about|am|an|are|at|be|been|but|by|can|could|did|do|does|has|have|how|i|it|its|me|my|of|on|s|should|so|t"
    "|tell|than|that|the|their|them|there|these|they|this|to|was|we|were|what|which|who|why|will|would|you|your"
)
# These words usually only phrase a question, but can be its subject (`dict.get`, the `with` statement). They
# get a low weight instead of being dropped.
_WEAK_WORDS = re.compile(
    "and|any|as|between|difference|find|for|from|get|happens?|if|in|into|is|kinds?|make|many|means?|much|or"
    "|some|something|use|using|way|when|where|whether|with|without"
)
_WEAK_WEIGHT = 0.3
_MOST_TERMS = 64
_LONGEST_WORD = 100
_REMEMBERED_WORDS = 50_000
_SHORTEST_PREFIX = 3

_EXACT = 1.0
_EXTENDED = 0.5
"""The page's word starts or ends with the term: `authentication` for `auth`, `maxsize` for `size`."""
_ABBREVIATED = 0.4
"""The term starts with the page's word: `dict` for `dictionary`."""
_ALIKE = 0.4
"""The page's word may stand for the term: `spouse` for `married`."""

Hit = tuple[int, str, float]
"""A word's position, the query term that it matches, and how close the match is."""


class Query:
    def __init__(self, text: str) -> None:
        # In Chinese, Japanese or Korean, no space sets a symbol apart from the words beside it.
        embedded = _ASCII_RUN.findall(" ".join(filter(_NEEDS_GRAMS.search, text.split())))
        self.symbols = Symbols(" ".join([text, *embedded]))
        question, text = question_in(text)
        self.answer_form = question.answer if question else None
        words = _words(text)
        spaced = [word for word in words if not _NEEDS_GRAMS.search(word)]
        forms = [form for word in spaced for form in _forms(word)]
        grams = [gram for word in words if _NEEDS_GRAMS.search(word) for gram in _grams(_fold(word))]
        # In Japanese, a gram of only hiragana is usually a particle or an ending.
        grams = [gram for gram in grams if not _ONLY_HIRAGANA.fullmatch(gram)] or grams
        others = self.symbols.terms + grams
        meant = [form for form in forms if not _STOP_WORDS.fullmatch(form)] or ([] if others else forms)
        strong = [_stem(form) for form in meant if not _WEAK_WORDS.fullmatch(form)] + grams
        strong = self.symbols.terms + strong
        weights = dict.fromkeys(strong or map(_stem, meant), 1.0)
        for form in meant:
            weights.setdefault(_stem(form), _WEAK_WEIGHT)
        if question and question.label:
            weights.setdefault(_stem(question.label), _WEAK_WEIGHT)
        self.weights = dict(islice(weights.items(), _MOST_TERMS))
        """Each term, and how much it counts."""

        terms = [term for term in self.weights if term not in self.symbols.terms]
        self._grams = [term for term in terms if _NEEDS_GRAMS.search(term)]
        stems = [term for term in terms if term not in self._grams]
        self._stand_ins: dict[str, list[str]] = defaultdict(list)
        for stem in stems:
            for other in _alike_stems().get(stem, ()):
                self._stand_ins[other].append(stem)
        # These are whole words, because stems would make "worry" a form of "wear".
        self._irregular = {
            other: _stem(form)
            for form in meant
            for other in IRREGULAR_FORMS.get(form, ())
            if _stem(form) in stems
        }
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for stem in stems:
            self._by_prefix[stem[:_SHORTEST_PREFIX]].append(stem)
        self._endings = tuple(stem for stem in stems if len(stem) > _SHORTEST_PREFIX)
        # `host name` is often written `hostname`.
        self._compounds = {
            _stem(one + other): (_stem(one), _stem(other))
            for one, other in pairwise(forms)
            if _stem(one) in stems and _stem(other) in stems
        }
        sought = (*stems, *self._stand_ins, *self._irregular, *self._compounds)
        self._openings = {word[:_SHORTEST_PREFIX] for word in sought}
        self._known: dict[str, list[tuple[str, float]]] = {}

    def scan(self, text: str) -> tuple[int, list[Hit]]:
        """Return the number of letters in `text` and its hits in order. `text` must hold no markup."""
        if len(self._known) > _REMEMBERED_WORDS:
            self._known.clear()
        words, known = _words(text), self._known
        for word in set(words).difference(known):
            known[word] = self._matches(word)
        hits = [
            (position, *match) for position, word in enumerate(words) if known[word] for match in known[word]
        ]
        return sum(map(len, words)), hits

    def is_matched_by(self, hits: list[Hit]) -> bool:
        """Weak words, abbreviations and alike words help to rank, but are no match by themselves."""
        return any(
            closeness > _ABBREVIATED and self.weights[term] > _WEAK_WEIGHT for _, term, closeness in hits
        )

    def _matches(self, word: str) -> list[tuple[str, float]]:
        if _NEEDS_GRAMS.search(word):
            run = _fold(word)
            return [(gram, _EXACT) for gram in self._grams if gram in run]
        closest: dict[str, float] = {}
        for form in _forms(word):
            # Stemming is slow, and a stem is the start of its word, so most words can be ruled out first.
            if form[:_SHORTEST_PREFIX] not in self._openings and not any(
                map(form.__contains__, self._endings)
            ):
                continue
            for term, closeness in self._near(form):
                closest[term] = max(closeness, closest.get(term, 0))
        return list(closest.items())

    def _near(self, form: str) -> Iterator[tuple[str, float]]:
        stem = _stem(form)
        for term in self._by_prefix.get(stem[:_SHORTEST_PREFIX], ()):
            if stem == term:
                yield term, _EXACT
            elif stem.startswith(term) and len(term) > _SHORTEST_PREFIX:
                yield term, _EXTENDED
            elif term.startswith(stem) and not _STOP_WORDS.fullmatch(form):
                yield term, _ABBREVIATED
        yield from ((term, _ALIKE) for term in self._stand_ins.get(stem, ()))
        if form in self._irregular:
            yield self._irregular[form], _EXACT
        for term in self._compounds.get(stem, ()):
            yield term, _EXACT
        if stem.endswith(self._endings):
            yield from ((term, _EXTENDED) for term in self._endings if stem.endswith(term))


@cache
def _alike_stems() -> dict[str, set[str]]:
    alike: dict[str, set[str]] = defaultdict(set)
    for group in ALIKE_WORDS:
        for word in group:
            alike[_stem(word)].update(map(_stem, group))
    return alike


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def _fold(word: str) -> str:
    """Without case, accents or width."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word))).casefold()


def _forms(word: str) -> list[str]:
    """A word, and its parts if it is an identifier such as `max_size` or `HTTPServer`."""
    word = word[:_LONGEST_WORD]
    if word.isalpha() and word[1:].islower():
        return [_fold(word)]
    parts = _IDENTIFIER_BREAK.split(word)
    return [_fold(form) for form in dict.fromkeys((word, *parts)) if form]


def _grams(run: str) -> list[str]:
    size = 3 if _NEEDS_TRIGRAMS.search(run) else 2
    grams = [run[start : start + size] for start in range(len(run) - size + 1)]
    return (grams or [run]) + _LONE_IDEOGRAPH.findall(run)


def _stem(word: str) -> str:
    """A deliberately crude stemmer. Terms also match by prefix, so stems only need to start alike."""
    if not word.isascii():
        return word[:_SHORTEST_PREFIX] + word[_SHORTEST_PREFIX:7].rstrip("аеиоуыьэюяαεηιουωσ")
    if not word.isalpha():
        return word
    stem = _DERIVATION.sub("", _INFLECTION.sub("", word))
    return _SPELLING.sub(r"\1", stem)
