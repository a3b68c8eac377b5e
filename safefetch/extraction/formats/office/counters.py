"""The numbers of lists and headings, in the styles that office programs have."""

from collections.abc import Callable

_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40}
_ROMAN |= {"X": 10, "IX": 9, "V": 5, "IV": 4, "I": 1}
LONGEST_LABEL = 40
"""A label may hold words, as in `Article 1.` It has a look of its own, which is not judged."""


def spelled(count: int, style: str) -> str:
    """`style` is how the first item is written: `a`, `A`, `i`, `I`, `01`, or else `1`."""
    if style in ("a", "A") and 0 < count < 260:
        return chr(ord(style) + (count - 1) % 26) * ((count - 1) // 26 + 1)
    if style in ("i", "I") and 0 < count < 4000:
        letters = ""
        for letter, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            letters += letter * times
        return letters.lower() if style == "i" else letters
    return f"{count:02}" if style == "01" else str(count)


class Counters:
    """Where each level of one list has got to."""

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}

    def advance(self, level: int, start_of: Callable[[int], int]) -> int:
        """Count an item. The levels below it start again, and one above that was skipped counts as begun."""
        count = self.counts.get(level, start_of(level) - 1) + 1
        self.counts = {above: self.counts.get(above, start_of(above)) for above in range(level)} | {
            level: count
        }
        return count

    def restart(self, level: int) -> None:
        self.counts = {above: count for above, count in self.counts.items() if above < level}
