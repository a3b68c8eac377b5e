"""The peer of passages.py: plain BM25 over chunks of 500 characters.

It gets the main content as plain text, so it spends nothing on labels, markup or link targets.
"""

import math
import re
from collections import Counter

_CHUNK = re.compile(r"\S.{0,497}(?=\s|\Z)|\S{1,498}", re.DOTALL)
"""Whole words. Four chunks and the blank lines between them fit in 2,000 characters."""
_K1, _B = 1.5, 0.75


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def best_chunks(text: str, query: str, max_length: int) -> str:
    """The best chunks that fit, in page order."""
    chunks = _CHUNK.findall(text)
    counts = [Counter(_words(chunk)) for chunk in chunks]
    usual = sum(count.total() for count in counts) / max(len(chunks), 1) or 1
    scores = [0.0] * len(chunks)
    for word in _words(query):
        holders = [number for number, count in enumerate(counts) if word in count]
        rarity = math.log(1 + (len(chunks) - len(holders) + 0.5) / (len(holders) + 0.5))
        for number in holders:
            times, length = counts[number][word], counts[number].total()
            scores[number] += rarity * times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * length / usual))
    chosen, room = [], max_length + 2
    for number in sorted(range(len(chunks)), key=lambda number: -scores[number]):
        if len(chunks[number]) + 2 <= room:
            chosen.append(number)
            room -= len(chunks[number]) + 2
    return "\n\n".join(chunks[number] for number in sorted(chosen))
