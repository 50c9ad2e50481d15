"""Re-estimating a grammar by inside-outside EM, after splitting its labels in two.

This is the scheme of Petrov et al. (2006), with pruning in place of their merging.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Indices, row_numbers, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.splitting import split_labels

_FREE_CHILDREN = 3
_NOISE = 0.7
_SMOOTHING = 4.0  # counts that a half borrows from the whole label
_NEGLIGIBLE = 0.02  # expected count
_PASSES, _PASSES_PER_CHECK = 40, 5


class Estimate:
    """A counted grammar under EM. Rules of one *family* differ only in the half on their left."""

    def __init__(self, grammar: CountedGrammar, families: Indices | None = None) -> None:
        self.grammar = grammar
        self._families = np.arange(len(grammar)) if families is None else families
        self.work = 0  # on the parser's clock

    @classmethod
    def of_halves(cls, grammar: CountedGrammar, rng: Generator) -> "Estimate":
        """Start from the grammar with every label but the start split."""
        doubled = np.arange(grammar.labels) != START
        split = split_labels(grammar, doubled, rng, _NOISE, children=_FREE_CHILDREN)
        variants, source = np.arange(len(split.grammar)), row_numbers(split.firsts)
        left_halves = (variants - split.firsts[source]) & split.left_bits[source]
        return cls(split.grammar, variants - left_halves)

    def train(self, corpus: Corpus, most_rules: int, most_work: float) -> Iterator[CountedGrammar]:
        """Run EM until the work is spent, and give the grammar every few passes."""
        for done in range(1, _PASSES + 1):
            spent = self.work > most_work
            # Halves take a few passes to differ, and only then can they be pruned to size.
            early = done < _PASSES_PER_CHECK and not spent
            self.step(corpus, 8 * most_rules if early else most_rules)
            if len(self.grammar) and (spent or done % _PASSES_PER_CHECK == 0):
                yield self.grammar
            if spent:
                return

    def step(self, corpus: Corpus, most_rules: int) -> None:
        """Prune, then re-estimate and smooth.

        Counting after pruning also clears out the rules that pruning made useless.
        """
        largest = np.argsort(-self.grammar.counts, kind="stable")[: max(most_rules, 0)]
        self._keep(np.sort(largest[self.grammar.counts[largest] > _NEGLIGIBLE]))
        if not len(self.grammar):
            return
        parser = ChartParser(self.grammar.estimated())
        self.grammar = self.grammar.with_counts(parser.expected_counts(corpus)[0])
        self._keep(np.flatnonzero(self.grammar.counts))
        counts, uses = self.grammar.counts, self.grammar.label_counts[self.grammar.lhs]
        whole = self.grammar.with_counts(totals(self._families, counts)[self._families])
        smoothed = (counts + _SMOOTHING * whole.probabilities) * uses / (uses + _SMOOTHING)
        self.grammar = self.grammar.with_counts(smoothed)
        self.work += parser.work

    def _keep(self, rules: Indices) -> None:
        self.grammar, self._families = self.grammar.take(rules), self._families[rules]
