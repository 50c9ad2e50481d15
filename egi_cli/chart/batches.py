"""Cutting a corpus into batches for the kernels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.chart.kernels.storage import Productions
from egi_cli.core.arrays import Floats, Ids, Indices

_ROW_LENGTH = 768  # scores in a row: enough to vectorise, few enough to stay in the cache
_BATCH_SPLITS = 1 << 18  # about how many splits of spans a batch has


class Batch(NamedTuple):
    """Distinct messages of one length, and the rows of the corpus that they stand for."""

    messages: Ids  # one a row
    lanes: int
    rows: Indices
    copies: Indices  # for each of `rows`, which message it equals

    @property
    def repeats(self) -> Floats:
        return np.bincount(self.copies).astype(np.float64)


def make_batches(
    tokens: Ids, offsets: Indices, rows: Indices, productions: Productions
) -> Iterator[Batch]:
    """Batch these rows. Sorting puts similar messages in one block, where they share chart rows."""
    lengths = offsets[rows + 1] - offsets[rows]
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        group = rows[lengths == length]
        messages = np.lib.stride_tricks.sliding_window_view(tokens, length)[offsets[group]]
        keys = messages.astype(">i4").view(f"S{4 * length}").ravel()
        order = np.argsort(keys)
        keys, group = keys[order], group[order]
        is_first = np.append(True, keys[1:] != keys[:-1])
        messages, copies = messages[order[is_first]], np.cumsum(is_first) - 1
        lanes = _lanes(productions, length)
        size = lanes * max(1, _BATCH_SPLITS // (lanes * (length**3 // 6 + 64)))
        for first in range(0, len(messages), size):
            lo, hi = np.searchsorted(copies, [first, first + size])
            yield Batch(messages[first : first + size], lanes, group[lo:hi], copies[lo:hi] - first)


def _lanes(productions: Productions, length: int) -> int:
    """How many messages to parse at once. An anchored state has one start, so it needs more."""
    anchored = np.count_nonzero(productions.pair_anchors) / max(len(productions.pair_anchors), 1)
    starts = 1 + (1 - anchored) * (length - 1)
    return max(1, int(min(_ROW_LENGTH / starts, 4 * _ROW_LENGTH / length)))
