"""The messages that a search works on, and their parses."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.chart.batches import SortedMessages
from egi_cli.core.arrays import Ids, Indices, Mask, gather, offsets_of, row_numbers, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar, priced_weights
from egi_cli.core.grammar import START
from egi_cli.core.treebank import Treebank
from egi_cli.induction.induce.shape import Side
from egi_cli.induction.kernels.forest import read_rules, share_subtrees

_STOPGAP = 2.0**-24  # the weight of a rule that is added only so that a message parses
_MOST_STOPGAPS = 200_000


class Sample:
    """Distinct messages, each with the number of times that it counts."""

    def __init__(self, corpus: Corpus, repeats: Indices) -> None:
        self.corpus, self.repeats = corpus, repeats

    def __len__(self) -> int:
        return len(self.corpus)

    def take(self, rows: Indices) -> Sample:
        return Sample(self.corpus.take(rows), self.repeats[rows])

    @cached_property
    def messages(self) -> SortedMessages:
        return SortedMessages(self.corpus, self.corpus.symbols, self.repeats)

    def count_rules(self, trees: Treebank, labels: Ids | Indices) -> CountedGrammar:
        """The grammar of trees over these messages. Roots, and only they, are labelled `START`."""
        forest, _, _ = share_subtrees(trees, labels.astype(np.int32, copy=False), self.repeats)
        return read_rules(forest, self.corpus.symbols)[0].pruned()


class Reparser:
    """Parses a sample again and again, and keeps a clock of the work, in about microseconds."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.work = sample, 0.0
        corpus = sample.corpus
        self._overhead = 500 + 60 * len(np.unique(corpus.lengths)) + 0.05 * len(corpus.tokens)
        self._symbol_counts = np.bincount(corpus.tokens)

    def reparse(self, grammar: CountedGrammar, pressure: float = 0.0) -> CountedGrammar:
        """The rules of the best parses, if each use of a rule pays a share of its price."""
        weights = priced_weights(grammar.lhs, grammar.counts, pressure * grammar.rule_bits)
        parser = ChartParser(grammar.estimated(weights))
        counts, _ = parser.best_counts(self.sample.messages)
        self._charge(parser)
        return grammar.with_counts(counts).pruned()

    def parses(self, grammar: CountedGrammar) -> Parses:
        parser = ChartParser(grammar.estimated())
        trees, rules = parser.best_derivations(self.sample.messages)
        self._charge(parser)
        return Parses(self.sample, grammar, trees, rules)

    def cover(self, grammar: CountedGrammar, side: Side) -> CountedGrammar:
        """Count a grammar of other messages on these, with new rules for those that need them."""
        corpus = self.sample.corpus
        numbers = {symbol: ~number for number, symbol in enumerate(corpus.symbols)}
        items = np.append(np.arange(grammar.labels), [numbers[s] for s in grammar.symbols[::-1]])
        grammar = replace(grammar, symbols=corpus.symbols, rhs=items[grammar.rhs].astype(np.int32))
        parser = ChartParser(grammar.estimated())
        counts, bits = parser.best_counts(self.sample.messages)
        self._charge(parser)
        failed = np.isinf(bits)
        if failed.any():
            grammar = _with_stopgaps(
                grammar, np.unique(corpus.tokens[failed.repeat(corpus.lengths)]), side
            )
            parser = ChartParser(grammar.estimated(grammar.counts))
            counts = np.pad(counts, (0, len(grammar) - len(counts)))
            counts += parser.best_counts(self.sample.messages.only(failed))[0]
            self._charge(parser)
        return grammar.with_counts(counts).pooled()

    def _charge(self, parser: ChartParser) -> None:
        grammar = parser.grammar
        emissions = self._symbol_counts[~grammar.rhs[grammar.rhs < 0]].sum()
        self.work += self._overhead + parser.work / 4000 + 0.3 * len(grammar.rhs) + emissions / 50


def _with_stopgaps(grammar: CountedGrammar, symbols: Ids, side: Side) -> CountedGrammar:
    """Weights by which classes take any symbol, and a message can be any row of labels."""
    row, anything = grammar.labels, grammar.labels + 1
    emitted = np.bincount(grammar.lhs, grammar.counts * grammar.lexical)
    classes = np.argsort(-emitted, kind="stable")[: np.count_nonzero(emitted)]
    classes = np.append(classes[: _MOST_STOPGAPS // len(symbols)], anything)
    weighted = grammar.with_counts(grammar.probabilities)

    def add(lhs: Indices | int, *children: Ids | Indices | int, weight: float = _STOPGAP) -> None:
        nonlocal weighted
        lhs, *columns = np.broadcast_arrays(np.atleast_1d(lhs), *children)
        rules = np.full(len(lhs), len(columns)), np.full(len(lhs), weight)
        weighted = weighted.extended(lhs, np.column_stack(columns).ravel(), *rules)

    add(classes.repeat(len(symbols)), ~np.tile(symbols, len(classes)))
    parts = np.append(np.arange(1, row), anything)
    following = (
        parts if side is None else np.append(parts[:-1][~grammar.phrasal_labels[1:]], anything)
    )
    add(START, row)
    add(row, parts, weight=1 / len(parts))
    add(
        row,
        *((following, row) if side == "last" else (row, following)),
        weight=2.0**-8 / len(parts),
    )
    return weighted


class Parses:
    """A sample's best parses. A node's *site* is its place among the grammar's right sides."""

    def __init__(
        self, sample: Sample, grammar: CountedGrammar, trees: Treebank, rules: Indices
    ) -> None:
        self.sample, self.trees, self.rules = sample, trees, rules
        self.weights = sample.repeats[row_numbers(trees.offsets)]
        self.grammar = grammar.with_counts(totals(rules, self.weights, len(grammar)))

    @cached_property
    def sites(self) -> Indices:
        """Each node's site; -1 for a root."""
        # Level by level, the children of the nodes come in the order of the nodes.
        order = np.argsort(self.trees.node_depths().astype(np.int16), kind="stable")
        items, _ = gather(self.grammar.offsets, self.rules[order])
        sites = np.full(len(order), -1)
        sites[order[len(self.trees) :]] = items[self.grammar.rhs[items] >= 0]
        return sites

    def relabelled(self, labels: Ids | Indices) -> CountedGrammar:
        return self.sample.count_rules(self.trees, labels)

    def inlined(self, nodes: Mask) -> CountedGrammar:
        """The grammar once these nodes give way to their children. Roots and preterminals stay."""
        kept = ~nodes | self.grammar.lexical[self.rules] | (self.sites < 0)
        trees = self.trees
        offsets = offsets_of(kept)[trees.offsets]
        trees = replace(trees, starts=trees.starts[kept], ends=trees.ends[kept], offsets=offsets)
        return self.sample.count_rules(trees, trees.node_labels[kept])
