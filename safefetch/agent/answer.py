"""Cleaning a model's answer of whatever would make the user's client send a request for it.

An image loads by itself and a link needs one click, and either can carry private data in its URL.
"""

from collections.abc import Collection

from safefetch.agent.answer_stream import AnswerStream


def clean(markdown: str, known: Collection[str]) -> str:
    """`markdown` with no image, no active HTML and no link but to the canonical URLs in `known`."""
    stream = AnswerStream(known)  # The whole answer is a stream of one piece, so the two cannot differ.
    return stream.feed(markdown) + stream.finish()
