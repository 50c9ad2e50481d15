"""The parser's public face: corpora in; bits, trees or counts out."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from egi_cli.chart.batches import Batch, make_batches
from egi_cli.chart.binarise import NO_RULE, binarise
from egi_cli.chart.kernels.semirings import BEST, INSIDE, LOG_INSIDE
from egi_cli.chart.kernels.storage import Weights
from egi_cli.chart.runner import Counted, Runner, Scored, Traced
from egi_cli.chart.unary import closure_steps
from egi_cli.core.arrays import Floats, Mask, gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.grammar import Grammar
from egi_cli.core.limits import MAX_CHART_LENGTH
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import NO_PARSE, Treebank

_Result = TypeVar("_Result", Scored, Traced, Counted)


class ChartParser:
    """Parses corpora with one PCFG, on all cores.

    Costs are in bits, one for each message. A message that has no parse, as when it holds a
    symbol that the grammar lacks, costs infinity. Each distinct message is parsed once.
    """

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.work = 0
        """Steps that `expected_counts` has taken: a clock that is the same on any machine."""
        self._productions, self._rules = binarise(grammar)
        self._runners: dict[int, Runner] = {}

    def best_bits(self, corpus: Corpus, *, progress: Progress = silent) -> Floats:
        """The cost of each message's most probable parse."""
        bits = np.full(len(corpus), np.inf)
        deque(self._run(Runner.score, BEST, corpus, bits, progress), maxlen=0)
        return bits

    def recognises(self, corpus: Corpus, *, progress: Progress = silent) -> Mask:
        """Whether each message has a parse."""
        return np.isfinite(self.best_bits(corpus, progress=progress))

    def inside_bits(self, corpus: Corpus, *, progress: Progress = silent) -> Floats:
        """The cost of each message, with its probability summed over all its parses."""
        bits = np.full(len(corpus), np.inf)
        deque(self._sum(Runner.score, corpus, bits, progress), maxlen=0)
        return bits

    def expected_counts(
        self, corpus: Corpus, *, progress: Progress = silent
    ) -> tuple[Floats, Floats]:
        """How often each rule is expected to be used in the messages, and their `inside_bits`."""
        bits, counts = np.full(len(corpus), np.inf), np.zeros(len(self._rules))
        for _, counted in self._sum(Runner.count, corpus, bits, progress):
            counts += counted.counts
            self.work += counted.work
        return self._by_rule(counts), bits

    def best_counts(self, corpus: Corpus, *, progress: Progress = silent) -> tuple[Floats, Floats]:
        """How often each rule is used in the messages' best parses, and their `best_bits`."""
        bits, counts = np.full(len(corpus), np.inf), np.zeros(len(self._rules))
        for batch, traced in self._run(Runner.trace, BEST, corpus, bits, progress):
            np.add.at(counts, traced.nodes[:, 0], np.repeat(batch.repeats, traced.sizes))
        return self._by_rule(counts), bits

    def best_parses(self, corpus: Corpus, *, progress: Progress = silent) -> Treebank:
        """Each message's most probable parse, or a `NOPARSE` node over it."""
        bits, sizes = np.full(len(corpus), np.inf), np.ones(len(corpus), dtype=np.int64)
        results = list(self._run(Runner.trace, BEST, corpus, bits, progress))
        for batch, traced in results:
            sizes[batch.rows] = np.maximum(traced.sizes[batch.copies], 1)
        offsets = offsets_of(sizes)
        labels, starts, ends = np.zeros((3, offsets[-1]), dtype=np.int32)
        labels[offsets[:-1]], ends[offsets[:-1]] = len(self.grammar.labels), corpus.lengths
        for batch, traced in results:
            parsed = np.isfinite(bits[batch.rows])
            nodes = traced.nodes[gather(offsets_of(traced.sizes), batch.copies[parsed])[0]]
            places, _ = gather(offsets, batch.rows[parsed])
            labels[places] = self._productions.parents[nodes[:, 0]]
            starts[places], ends[places] = nodes[:, 1], nodes[:, 2]
        return Treebank(corpus, (*self.grammar.labels, NO_PARSE), labels, starts, ends, offsets)

    def _sum(
        self,
        job: Callable[[Runner, Batch], _Result],
        corpus: Corpus,
        bits: Floats,
        progress: Progress,
    ) -> Iterator[tuple[Batch, _Result]]:
        """Sum plain probabilities, then use logarithms for the messages where that underflowed."""
        yield from self._run(job, INSIDE, corpus, bits, progress)
        doubtful = np.isinf(bits)
        if doubtful.any():
            doubtful[doubtful] = self.recognises(corpus.take(doubtful), progress=progress)
            yield from self._run(job, LOG_INSIDE, corpus, bits, progress, chosen=doubtful)

    def _run(
        self,
        job: Callable[[Runner, Batch], _Result],
        semiring: int,
        corpus: Corpus,
        bits: Floats,
        progress: Progress,
        chosen: Mask | bool = True,
    ) -> Iterator[tuple[Batch, _Result]]:
        """Do a job on each batch of the chosen messages, and note their costs in `bits`."""
        corpus.refuse_longer_than(MAX_CHART_LENGTH, "chart parsing")
        tokens = corpus.tokens_in(self.grammar.symbols)
        rows = np.flatnonzero(chosen & (np.minimum.reduceat(tokens, corpus.offsets[:-1]) >= 0))
        batches = list(make_batches(tokens, corpus.offsets, rows, self._productions))
        if semiring not in self._runners:
            self._runners[semiring] = Runner(self._productions, self._weigh(semiring))
        results = map_in_threads(partial(job, self._runners[semiring]), batches)
        done = 0
        for batch, result in zip(batches, results, strict=True):
            bits[batch.rows] = result.bits[batch.copies]
            done += len(batch.rows)
            progress("Parsing", done, len(rows))
            yield batch, result

    def _weigh(self, semiring: int) -> Weights:
        productions = self._productions
        probabilities = np.where(self._rules == NO_RULE, 1, self.grammar.probabilities[self._rules])
        logs = np.log(probabilities)
        columns = productions.parents, productions.lefts, logs
        unary = zip(*(c[productions.of_symbol[-1] :].tolist() for c in columns), strict=True)
        steps = closure_steps(self.grammar, unary, summed=semiring != BEST)
        parents, children, weights = np.array(steps).reshape(-1, 3).T.copy()
        if semiring == INSIDE:
            logs, weights = probabilities, np.exp(weights)
        return Weights(semiring, logs, parents.astype(np.int64), children.astype(np.int64), weights)

    def _by_rule(self, counts: Floats) -> Floats:
        real = self._rules != NO_RULE
        return np.bincount(self._rules[real], counts[real], len(self.grammar)).astype(np.float64)
