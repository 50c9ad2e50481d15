"""The parser's public face: corpora in; bits, trees or counts out."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from egi_cli.chart.batches import Batch, ChartPool, make_batches
from egi_cli.chart.binarise import NO_RULE, binarise
from egi_cli.chart.kernels.batch import count_batch, parse_batch
from egi_cli.chart.kernels.semirings import BEST, INSIDE, LOG_INSIDE, SMALLEST_TRUSTED
from egi_cli.chart.kernels.storage import Chart, Weights
from egi_cli.chart.unary import closure_steps
from egi_cli.core.arrays import Floats, Ids, Indices, Mask, gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.grammar import Grammar
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import NO_PARSE, Treebank


class _Parsed(NamedTuple):
    """What a kernel found for the messages of a batch."""

    totals: Floats
    nodes: Ids | None = None
    tree_sizes: Indices | None = None
    counts: Floats | None = None


_Task = Callable[[Weights, Batch, Chart, int], _Parsed]


class ChartParser:
    """Parses corpora with one PCFG, on all cores.

    Costs are in bits, one for each message. A message that has no parse, as when it holds a
    symbol that the grammar lacks, costs infinity. Each distinct message is parsed once.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._productions, self._rules = binarise(grammar)
        self._charts = ChartPool(self._productions)
        self._weights: dict[int, Weights] = {}

    def best_bits(self, corpus: Corpus, *, progress: Progress = silent) -> Floats:
        """The cost of each message's most probable parse."""
        bits = np.full(len(corpus), np.inf)
        for _ in self._run(self._score, BEST, corpus, None, bits, progress):
            pass
        return bits

    def recognises(self, corpus: Corpus, *, progress: Progress = silent) -> Mask:
        """Whether each message has a parse."""
        return np.isfinite(self.best_bits(corpus, progress=progress))

    def inside_bits(self, corpus: Corpus, *, progress: Progress = silent) -> Floats:
        """The cost of each message, with its probability summed over all its parses."""
        bits = np.full(len(corpus), np.inf)
        for _ in self._sum(self._score, corpus, bits, progress):
            pass
        return bits

    def expected_counts(
        self, corpus: Corpus, *, progress: Progress = silent
    ) -> tuple[Floats, Floats]:
        """How often each rule is expected to be used in the messages, and their `inside_bits`."""
        bits, counts = np.full(len(corpus), np.inf), np.zeros(len(self._rules))
        for _, parsed in self._sum(self._count, corpus, bits, progress):
            counts += parsed.counts
        by_rule = np.zeros(len(self.grammar))
        by_rule[self._rules[self._rules != NO_RULE]] = counts[self._rules != NO_RULE]
        return by_rule, bits

    def best_parses(self, corpus: Corpus, *, progress: Progress = silent) -> Treebank:
        """Each message's most probable parse, or a `NOPARSE` node over it."""
        return self.best_parses_and_bits(corpus, progress=progress)[0]

    def best_parses_and_bits(
        self, corpus: Corpus, *, progress: Progress = silent
    ) -> tuple[Treebank, Floats]:
        """`best_parses` and `best_bits` from one pass."""
        bits, sizes = np.full(len(corpus), np.inf), np.ones(len(corpus), dtype=np.int64)
        results = list(self._run(self._trace, BEST, corpus, None, bits, progress))
        for batch, parsed in results:
            sizes[batch.rows] = np.maximum(parsed.tree_sizes[batch.copies], 1)
        offsets = offsets_of(sizes)
        nodes = np.zeros((3, offsets[-1]), dtype=np.int32)
        nodes[0, offsets[:-1]], nodes[2, offsets[:-1]] = len(self.grammar.labels), corpus.lengths
        for batch, parsed in results:
            found = np.isfinite(bits[batch.rows])
            sources, _ = gather(offsets_of(parsed.tree_sizes), batch.copies[found])
            nodes[:, gather(offsets, batch.rows[found])[0]] = parsed.nodes[sources].T
        labels = (*self.grammar.labels, NO_PARSE)
        return Treebank(corpus, labels, nodes[0], nodes[1], nodes[2], offsets), bits

    def _sum(
        self, task: _Task, corpus: Corpus, bits: Floats, progress: Progress
    ) -> Iterator[tuple[Batch, _Parsed]]:
        """Sum plain probabilities, then use logarithms for the messages where that underflowed."""
        yield from self._run(task, INSIDE, corpus, None, bits, progress)
        doubtful = np.isinf(bits)
        if doubtful.any():
            doubtful[doubtful] = self.recognises(corpus.take(doubtful), progress=progress)
            yield from self._run(task, LOG_INSIDE, corpus, doubtful, bits, progress)

    def _run(
        self,
        task: _Task,
        semiring: int,
        corpus: Corpus,
        chosen: Mask | None,
        bits: Floats,
        progress: Progress,
    ) -> Iterator[tuple[Batch, _Parsed]]:
        """Do a task on every batch of the chosen messages, and note their costs in `bits`."""
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "chart parsing")
        tokens = corpus.tokens_in(self.grammar.symbols)
        known = np.minimum.reduceat(tokens, corpus.offsets[:-1]) >= 0
        rows = np.flatnonzero(known if chosen is None else known & chosen)
        batches = list(make_batches(tokens, corpus.offsets, rows, self._productions))
        weights = self._weigh(semiring)

        def work(batch: Batch) -> _Parsed:
            outside = task == self._count
            return self._charts.run(partial(task, weights, batch), batch, outside=outside)

        done = 0
        for batch, parsed in zip(batches, map_in_threads(work, batches), strict=True):
            bits[batch.rows] = _to_bits(semiring, parsed.totals)[batch.copies]
            done += len(batch.rows)
            progress("Parsing", done, len(rows))
            yield batch, parsed

    def _weigh(self, semiring: int) -> Weights:
        if semiring not in self._weights:
            productions = self._productions
            probabilities = np.append(self.grammar.probabilities, 1.0)[self._rules]
            logs = np.log(probabilities)
            columns = productions.parents, productions.lefts, logs
            unary = zip(*(c[productions.of_symbol[-1] :].tolist() for c in columns), strict=True)
            steps = closure_steps(self.grammar, unary, summed=semiring != BEST)
            parents, children, weights = np.array(steps).reshape(-1, 3).T.copy()
            self._weights[semiring] = Weights(
                semiring,
                probabilities if semiring == INSIDE else logs,
                parents.astype(np.int64),
                children.astype(np.int64),
                np.exp(weights) if semiring == INSIDE else weights,
            )
        return self._weights[semiring]

    def _score(self, weights: Weights, batch: Batch, chart: Chart, scale: int) -> _Parsed:
        return self._trace(weights, batch, chart, 0)

    def _trace(self, weights: Weights, batch: Batch, chart: Chart, scale: int) -> _Parsed:
        count, length = batch.messages.shape
        totals, sizes = np.empty(count), np.zeros(count, dtype=np.int64)
        stack = np.empty((length, 3), dtype=np.int64)
        nodes = np.empty((3 * scale * count * length, 3), dtype=np.int32)
        job = chart, self._productions, weights, batch.messages, batch.lanes, totals
        parse_batch(*job, stack, nodes, sizes)
        return _Parsed(totals, nodes[: sizes.sum()].copy(), sizes)

    def _count(self, weights: Weights, batch: Batch, chart: Chart, scale: int) -> _Parsed:
        totals, counts = np.empty(len(batch.messages)), np.zeros(len(self._rules))
        job = chart, self._productions, weights, batch.messages, batch.lanes, totals
        count_batch(*job, np.bincount(batch.copies).astype(np.float64), counts)
        return _Parsed(totals, counts=counts)


def _to_bits(semiring: int, totals: Floats) -> Floats:
    if semiring != INSIDE:
        return 0.0 - totals / math.log(2)
    trusted = totals >= SMALLEST_TRUSTED
    return 0.0 - np.log2(totals, where=trusted, out=np.full(len(totals), -np.inf))
