"""Cutting a corpus into batches for the kernels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.chart.kernels.storage import Productions
from egi_cli.core.arrays import Floats, Ids, Indices, Mask, rows_by_length, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.limits import MAX_CHART_LENGTH

_ROW_LENGTH = 768  # scores in a row: enough to vectorise, few enough to stay in the cache
_BATCH_SPLITS = 1 << 18  # about how many splits of spans a batch has


class Batch(NamedTuple):
    """Distinct messages of one length, and the rows of the corpus that they stand for."""

    messages: Ids  # one a row
    repeats: Floats  # how often each counts
    rows: Indices
    copies: Indices  # for each of `rows`, which message it equals
    lanes: int = 1


class SortedMessages:
    """A corpus made ready for any number of grammars over `symbols`.

    Sorting puts similar messages in one block, where they share chart rows. Only the `chosen`
    messages are parsed, and each counts `repeats` times.
    """

    def __init__(
        self,
        corpus: Corpus,
        symbols: Sequence[str],
        repeats: Indices | None = None,
        chosen: Mask | bool = True,
    ) -> None:
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "chart parsing")
        self.corpus, self.symbols = corpus, symbols
        self.repeats = np.ones(len(corpus), np.int64) if repeats is None else repeats
        tokens = corpus.tokens_in(symbols)
        known = np.minimum.reduceat(tokens, corpus.offsets[:-1]) >= 0
        self._groups: list[Batch] = []
        for rows, messages in rows_by_length(tokens, corpus.offsets, chosen & known):
            keys = messages.astype(">i4").view(f"S{4 * messages.shape[1]}").ravel()
            order = np.argsort(keys)
            keys, rows = keys[order], rows[order]
            is_first = np.append(True, keys[1:] != keys[:-1])
            copies = np.cumsum(is_first) - 1
            counts = totals(copies, self.repeats[rows])
            self._groups.append(Batch(messages[order[is_first]], counts, rows, copies))

    def __len__(self) -> int:
        return len(self.corpus)

    def only(self, chosen: Mask) -> "SortedMessages":
        return SortedMessages(self.corpus, self.symbols, self.repeats, chosen)

    def batches(self, productions: Productions) -> Iterator[Batch]:
        anchors = productions.pair_anchors
        anchored = np.count_nonzero(anchors) / max(len(anchors), 1)
        for messages, repeats, rows, copies, _ in self._groups:
            length = messages.shape[1]
            lanes = _lanes(anchored, length)
            size = lanes * max(1, _BATCH_SPLITS // (lanes * (length**3 // 6 + 64)))
            for first in range(0, len(messages), size):
                lo, hi = copies.searchsorted([first, first + size])
                part = slice(first, first + size)
                yield Batch(
                    messages[part], repeats[part], rows[lo:hi], copies[lo:hi] - first, lanes
                )


def _lanes(anchored: float, length: int) -> int:
    """How many messages to parse at once. An anchored state has one start, so it needs more."""
    starts = 1 + (1 - anchored) * (length - 1)
    return max(1, int(min(_ROW_LENGTH / starts, 4 * _ROW_LENGTH / length)))
