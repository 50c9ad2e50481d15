"""The parser's public face: corpora in; bits, trees or counts out."""

import copy
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from egi_cli.chart.batches import Batch, SortedMessages
from egi_cli.chart.binarise import NO_RULE, binarise
from egi_cli.chart.kernels.semirings import BEST, INSIDE, LOG_INSIDE
from egi_cli.chart.kernels.storage import Weights
from egi_cli.chart.runner import Counted, Runner, Scored, Traced
from egi_cli.chart.unary import closure_steps
from egi_cli.core.arrays import Floats, Indices, Mask, gather, offsets_of, totals
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.grammar import Grammar
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.core.treebank import NO_PARSE, Treebank

_Result = TypeVar("_Result", Scored, Traced, Counted)
Messages = CorpusLike | SortedMessages


class ChartParser:
    """Parses corpora with one PCFG, on all cores.

    Costs are in bits, one for each message. A message that has no parse, as when it holds a
    symbol that the grammar lacks, costs infinity. Each distinct message is parsed once.
    `eos` and `drop` apply to all the messages that it is given.
    """

    def __init__(self, grammar: Grammar, *, eos: Symbol | None = None, drop: Symbols = ()) -> None:
        self.grammar, self._eos, self._drop = grammar, eos, drop
        self.work = 0
        """Steps that parsing has taken: a clock that is the same on any machine."""
        self._productions, self._rules = binarise(grammar)
        self._runners: dict[int, Runner] = {}

    def reweighted(self, probabilities: Floats) -> "ChartParser":
        """A parser for the same rules with other weights. A rule that had none stays unusable."""
        other = copy.copy(self)
        other.grammar = replace(self.grammar, probabilities=probabilities)
        other.work, other._runners = 0, {}
        return other

    def best_bits(self, corpus: Messages, *, progress: Progress = silent) -> Floats:
        """The cost of each message's most probable parse."""
        corpus = self._sorted(corpus)
        bits = np.full(len(corpus), np.inf)
        deque(self._run(Runner.score, BEST, corpus, bits, progress), maxlen=0)
        return bits

    def recognises(self, corpus: Messages, *, progress: Progress = silent) -> Mask:
        """Whether each message has a parse."""
        return np.isfinite(self.best_bits(corpus, progress=progress))

    def inside_bits(self, corpus: Messages, *, progress: Progress = silent) -> Floats:
        """The cost of each message, with its probability summed over all its parses."""
        corpus = self._sorted(corpus)
        bits = np.full(len(corpus), np.inf)
        deque(self._sum(Runner.score, corpus, bits, progress), maxlen=0)
        return bits

    def expected_counts(
        self, corpus: Messages, *, progress: Progress = silent
    ) -> tuple[Floats, Floats]:
        """How often each rule is expected to be used in the messages, and their `inside_bits`."""
        corpus = self._sorted(corpus)
        bits, counts = np.full(len(corpus), np.inf), np.zeros(len(self._rules))
        for _, counted in self._sum(Runner.count, corpus, bits, progress):
            counts += counted.counts
        return self._by_rule(counts), bits

    def best_counts(
        self, corpus: Messages, *, progress: Progress = silent
    ) -> tuple[Floats, Floats]:
        """How often each rule is used in the messages' best parses, and their `best_bits`."""
        corpus = self._sorted(corpus)
        bits, counts = np.full(len(corpus), np.inf), np.zeros(len(self._rules))
        for batch, traced in self._run(Runner.trace, BEST, corpus, bits, progress):
            repeats = batch.repeats.repeat(traced.sizes)
            counts += np.bincount(traced.nodes[:, 0], repeats, len(counts))
        return self._by_rule(counts), bits

    def best_parses(self, corpus: Messages, *, progress: Progress = silent) -> Treebank:
        """Each message's most probable parse, or a `NOPARSE` node over it."""
        return self.best_derivations(corpus, progress=progress)[0]

    def best_derivations(
        self, corpus: Messages, *, progress: Progress = silent
    ) -> tuple[Treebank, Indices]:
        """The `best_parses`, and the number of the rule at each node; -1 at a `NOPARSE`."""
        messages = self._sorted(corpus)
        corpus = messages.corpus
        bits, sizes = np.full(len(corpus), np.inf), np.ones(len(corpus), dtype=np.int64)
        results = list(self._run(Runner.trace, BEST, messages, bits, progress))
        for batch, traced in results:
            sizes[batch.rows] = np.maximum(traced.sizes[batch.copies], 1)
        offsets = offsets_of(sizes)
        labels, starts, ends = np.zeros((3, offsets[-1]), dtype=np.int32)
        labels[offsets[:-1]], ends[offsets[:-1]] = len(self.grammar.labels), corpus.lengths
        rules = np.full(offsets[-1], NO_RULE)
        for batch, traced in results:
            parsed = np.isfinite(bits[batch.rows])
            nodes = traced.nodes[gather(offsets_of(traced.sizes), batch.copies[parsed])[0]]
            places, _ = gather(offsets, batch.rows[parsed])
            labels[places] = self._productions.parents[nodes[:, 0]]
            starts[places], ends[places] = nodes[:, 1], nodes[:, 2]
            rules[places] = self._rules[nodes[:, 0]]
        names = (*self.grammar.labels, NO_PARSE)
        return Treebank(corpus, names, labels, starts, ends, offsets), rules

    def _sorted(self, corpus: Messages) -> SortedMessages:
        if isinstance(corpus, SortedMessages):
            return corpus
        return SortedMessages(as_corpus(corpus, self._eos, self._drop), self.grammar.symbols)

    def _sum(
        self,
        job: Callable[[Runner, Batch], _Result],
        messages: SortedMessages,
        bits: Floats,
        progress: Progress,
    ) -> Iterator[tuple[Batch, _Result]]:
        """Sum plain probabilities, then use logarithms for the messages where that underflowed."""
        yield from self._run(job, INSIDE, messages, bits, progress)
        doubtful = np.isinf(bits)
        if doubtful.any():
            doubtful = self.recognises(messages.only(doubtful), progress=progress)
            yield from self._run(job, LOG_INSIDE, messages.only(doubtful), bits, progress)

    def _run(
        self,
        job: Callable[[Runner, Batch], _Result],
        semiring: int,
        messages: SortedMessages,
        bits: Floats,
        progress: Progress,
    ) -> Iterator[tuple[Batch, _Result]]:
        """Do a job on each batch of the messages, and note their costs in `bits`."""
        batches = list(messages.batches(self._productions))
        if semiring not in self._runners:
            self._runners[semiring] = Runner(self._productions, self._weigh(semiring))
        results = map_in_threads(partial(job, self._runners[semiring]), batches)
        done, total = 0, sum(len(batch.rows) for batch in batches)
        for batch, result in zip(batches, results, strict=True):
            bits[batch.rows] = result.bits[batch.copies]
            done += len(batch.rows)
            self.work += result.work
            progress("Parsing", done, total)
            yield batch, result

    def _weigh(self, semiring: int) -> Weights:
        productions = self._productions
        probabilities = np.where(self._rules == NO_RULE, 1, self.grammar.probabilities[self._rules])
        with np.errstate(divide="ignore"):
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
        return totals(self._rules[real], counts[real], len(self.grammar))
