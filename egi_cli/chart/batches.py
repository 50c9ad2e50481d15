"""Cutting a corpus into batches for the kernels, and giving each batch a chart that it fits in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from egi_cli.chart.kernels.storage import CAPACITY, FULL, Chart, Productions
from egi_cli.core.arrays import Ids, Indices

Result = TypeVar("Result")

_ROW_LENGTH = 384  # scores in a row: enough to vectorise, few enough to stay in the cache
_BATCH_SPLITS = 1 << 18  # about how many splits of spans a batch has
_FIRST_SCORES = 1 << 18


class Batch(NamedTuple):
    """Distinct messages of one length, and the rows of the corpus that they stand for."""

    messages: Ids  # one a row
    lanes: int
    rows: Indices
    copies: Indices  # for each of `rows`, which message it equals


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
    return max(1, int(min(_ROW_LENGTH / starts, 8 * _ROW_LENGTH / length)))


class ChartPool:
    """Lends charts to threads, and enlarges them when they prove too small."""

    def __init__(self, productions: Productions) -> None:
        self._states = len(productions.anchors)
        self._scale = 1

    def run(self, work: Callable[[Chart, int], Result], batch: Batch, *, outside: bool) -> Result:
        """Call `work` with a chart and its scale, until the chart does not come back full."""
        while True:
            scale = self._scale
            chart = self._allocate(batch.messages.shape[1], scale * _FIRST_SCORES, outside)
            result = work(chart, scale)
            if not chart.sizes[FULL]:
                return result
            self._scale = max(self._scale, 4 * scale)

    def _allocate(self, length: int, capacity: int, outside: bool) -> Chart:
        """Memory that is never written to costs nothing, so sizes are generous."""
        slots = min(self._states + 1, capacity // length)
        sizes = np.zeros(FULL + 1, dtype=np.int64)
        sizes[CAPACITY] = capacity
        return Chart(
            np.empty(capacity * (1 + outside)),
            np.empty((slots, length + 1, 3), dtype=np.int64),
            np.full(self._states, -1, dtype=np.int64),
            *(np.empty(slots, dtype=np.int64) for _ in range(3)),
            sizes,
        )
