"""Running the kernels on one batch, in a chart that is large enough."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.chart.batches import Batch
from egi_cli.chart.kernels.batch import Trees, count_batch, parse_batch
from egi_cli.chart.kernels.semirings import INSIDE, SMALLEST_TRUSTED
from egi_cli.chart.kernels.storage import CAPACITY, FULL, WORK, Chart, Productions, Weights
from egi_cli.core.arrays import Floats, Ids, Indices

_FIRST_CAPACITY = 1 << 18  # scores
_NODES_PER_SYMBOL = 3  # at first; unary chains can need more


class Scored(NamedTuple):
    bits: Floats
    work: int


class Traced(NamedTuple):
    bits: Floats
    nodes: Ids  # rows of `(production, start, end)`, one tree after another
    sizes: Indices  # of each tree; 0 if there is none
    work: int


class Counted(NamedTuple):
    bits: Floats
    counts: Floats  # by production
    work: int


class Runner:
    """Does a job on the messages of a batch. Threads can share one.

    How much room a chart needs shows only while it is filled, so a job whose chart fills up is
    run again with a larger one, and later jobs start from that size.
    """

    def __init__(self, productions: Productions, weights: Weights) -> None:
        self._productions, self._weights = productions, weights
        self._scale = 1

    def score(self, batch: Batch) -> Scored:
        totals = np.empty(len(batch.messages))
        for chart in self._charts(batch, outside=False):
            parse_batch(chart, *self._job(batch), totals, None)
        return Scored(self._bits(totals), int(chart.sizes[WORK]))

    def trace(self, batch: Batch) -> Traced:
        count, length = batch.messages.shape
        totals, sizes = np.empty(count), np.zeros(count, dtype=np.int64)
        stack = np.empty((length, 3), dtype=np.int64)
        for chart in self._charts(batch, outside=False):
            nodes = np.empty((_NODES_PER_SYMBOL * self._scale * count * length, 3), dtype=np.int32)
            parse_batch(chart, *self._job(batch), totals, Trees(nodes, sizes, stack))
        work = int(chart.sizes[WORK])
        return Traced(self._bits(totals), nodes[: sizes.sum()].copy(), sizes, work)

    def count(self, batch: Batch) -> Counted:
        totals = np.empty(len(batch.messages))
        for chart in self._charts(batch, outside=True):
            counts = np.zeros(len(self._productions.parents))
            count_batch(chart, *self._job(batch), totals, batch.repeats, counts)
        return Counted(self._bits(totals), counts, int(chart.sizes[WORK]))

    def _job(self, batch: Batch) -> tuple[Productions, Weights, Ids, int]:
        return self._productions, self._weights, batch.messages, batch.lanes

    def _charts(self, batch: Batch, *, outside: bool) -> Iterator[Chart]:
        """Ever larger charts, until one is not left full. Memory never written to costs nothing."""
        states, length = len(self._productions.anchors), batch.messages.shape[1]
        while True:
            scale = self._scale
            sizes = np.zeros(FULL + 1, dtype=np.int64)
            sizes[CAPACITY] = capacity = scale * _FIRST_CAPACITY
            slots = min(states + 1, capacity // length)
            yield Chart(
                scores=np.empty(capacity * (1 + outside)),
                rows=np.empty((slots, length + 1, 3), dtype=np.int64),
                slots=np.full(states, -1, dtype=np.int64),
                states=np.empty(slots, dtype=np.int64),
                narrowest=np.empty(slots, dtype=np.int64),
                widest=np.empty(slots, dtype=np.int64),
                sizes=sizes,
            )
            if not sizes[FULL]:
                return
            self._scale = max(self._scale, 2 * scale)

    def _bits(self, totals: Floats) -> Floats:
        if self._weights.semiring != INSIDE:
            return 0.0 - totals / math.log(2)
        trusted = totals >= SMALLEST_TRUSTED
        return 0.0 - np.log2(totals, where=trusted, out=np.full(len(totals), -np.inf))
