"""Lines up the words of a page with the words of a text that was made from it."""

from bisect import bisect_left
from collections import Counter

import numpy as np

_PHRASE_WORDS = 4


def align(source, output, weights):
    """Pairs of indexes of equal words, in order. A choice goes to the source word with more weight."""
    pairs, row, column = [], 0, 0
    for end_row, end_column in [*_anchors(source, output), (len(source), len(output))]:
        between = _heaviest(source[row:end_row], output[column:end_column], weights[row:end_row])
        pairs += [(row + down, column + across) for down, across in between]
        pairs.append((end_row, end_column))
        row, column = end_row + 1, end_column + 1
    return pairs[:-1]


def _anchors(source, output):
    """Words that both end and start a phrase which each side has once: as many as lie in the same order."""

    def unique_phrases(words):
        phrases = list(zip(*(words[shift:] for shift in range(_PHRASE_WORDS)), strict=False))
        counts = Counter(phrases)
        return {phrase: at for at, phrase in enumerate(phrases) if counts[phrase] == 1}

    in_output = unique_phrases(output)
    starts = {row: in_output[phrase] for phrase, row in unique_phrases(source).items() if phrase in in_output}
    ends, chains = [], []
    for row, column in starts.items():
        if starts.get(row - _PHRASE_WORDS + 1) == column - _PHRASE_WORDS + 1:
            length = bisect_left(ends, column)
            ends[length : length + 1] = [column]
            chains[length : length + 1] = [((row, column), chains[length - 1] if length else None)]
    anchors, chain = [], chains[-1] if chains else None
    while chain:
        anchor, chain = chain
        anchors.append(anchor)
    return anchors[::-1]


def _heaviest(source, output, weights):
    """The common subsequence with the most weight. Of two equal ones, it is the one with longer runs."""
    if source == output:
        return [(at, at) for at in range(len(source))]
    if not source or not output:
        return []
    candidates, scale = np.array(output), 2 * min(len(source), len(output))
    best = np.zeros((len(source) + 1, len(output) + 1), np.int64)
    before = np.zeros(len(output), bool)
    for row, word in enumerate(source):
        same = candidates == word
        gain = same * (weights[row] * scale + np.append(False, before[:-1]))
        np.maximum.accumulate(np.maximum(best[row, 1:], best[row, :-1] + gain), out=best[row + 1, 1:])
        before = same
    pairs, row, column = [], len(source), len(output)
    while best[row, column]:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif best[row, column] == best[row, column - 1]:
            column -= 1
        else:
            row, column = row - 1, column - 1
            pairs.append((row, column))
    return pairs[::-1]


def gaps(pairs, source_length, output_length):
    """The two ranges of indexes that lie between one pair and the next."""
    row = column = 0
    for next_row, next_column in [*pairs, (source_length, output_length)]:
        if next_row > row or next_column > column:
            yield range(row, next_row), range(column, next_column)
        row, column = next_row + 1, next_column + 1


def respaced(source, output):
    """Slices of the two lists that have the same letters, however they are divided into words."""
    row = first_column = 0
    while row < len(source):
        for column in range(first_column, len(output)):
            if ends := _same_letters(source, output, row, column):
                yield slice(row, ends[0]), slice(column, ends[1])
                row, first_column = ends
                break
        else:
            row += 1


def _same_letters(source, output, row, column):
    ours, theirs = source[row], output[column]
    while ours != theirs:
        if theirs.startswith(ours) and row + 1 < len(source):
            row += 1
            ours += source[row]
        elif ours.startswith(theirs) and column + 1 < len(output):
            column += 1
            theirs += output[column]
        else:
            return None
    return row + 1, column + 1
