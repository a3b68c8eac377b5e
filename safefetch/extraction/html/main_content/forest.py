"""Gradient-boosted trees, evaluated for all blocks at once.

Every split of every tree is tested against whole rows of byte features. A split that sends a block right
rules out the leaves on its left, and the leftmost leaf that is left is the block's own (the idea of
QuickScorer). That is a few passes over contiguous memory, where following branches is a lookup a level.
"""

from dataclasses import dataclass

import numpy as np

from safefetch.extraction.html.table import Numbers

LEAVES = 16
_BATCH = 512  # blocks at a time: bounds the memory, and keeps it in cache


@dataclass(frozen=True)
class Forest:
    """`feature`, `threshold` and `left_leaves` have a row a split and a column a tree."""

    feature: Numbers
    threshold: Numbers
    """A block goes right if its feature is above this."""
    left_leaves: Numbers
    """A bit for each leaf under the split's left branch, counting from the left."""
    value: Numbers
    """A row a tree and a column a leaf."""

    def odds(self, features: Numbers) -> Numbers:
        """The log-odds of each column of `features`."""
        odds = np.empty(features.shape[1], np.float32)
        for start in range(0, len(odds), _BATCH):
            odds[start : start + _BATCH] = self._batch(features[:, start : start + _BATCH].copy())
        return odds

    def _batch(self, features: Numbers) -> Numbers:
        trees = len(self.value)
        ruled_out = np.zeros((trees, features.shape[1]), np.uint16)
        for feature, threshold, leaves in zip(self.feature, self.threshold, self.left_leaves, strict=True):
            ruled_out |= (features.take(feature, axis=0) > threshold[:, None]) * leaves[:, None]
        leaf = np.bitwise_count(ruled_out & ~(ruled_out + 1))
        total: Numbers = self.value.take(leaf + np.arange(trees)[:, None] * LEAVES).sum(axis=0)
        return total
