"""Splitting a grammar's labels in two and re-estimating it by inside-outside EM.

This is the scheme of Petrov et al. (2006), with pruning in place of their merging. A *weighted*
grammar has expected counts in place of its probabilities.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats, Indices, gather, offsets_of, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.grammar import START, Grammar
from egi_cli.induction.refine.clustering import totals

_WIDEST = 3  # rules with more children than this keep them whole
_NOISE = 0.7
_SMOOTHING = 4.0  # counts that a half borrows from the whole label
_NEGLIGIBLE = 0.02  # expected count
_PASSES, _PASSES_PER_CHECK = 40, 5


class Estimate:
    """A weighted grammar under EM. Rules of one *family* differ only in the half on their left."""

    def __init__(self, weighted: Grammar, families: Indices | None = None) -> None:
        self.weighted = weighted
        self._families = np.arange(len(weighted)) if families is None else families
        self.work = 0  # on the parser's clock

    def train(self, corpus: Corpus, most_rules: int, most_work: float) -> Iterator[Grammar]:
        """Run EM until the work is spent, and give the weighted grammar every few passes."""
        for done in range(1, _PASSES + 1):
            spent = self.work > most_work
            # Halves take a few passes to differ, and only then can they be pruned to size.
            early = done < _PASSES_PER_CHECK and not spent
            self.step(corpus, 8 * most_rules if early else most_rules)
            if len(self.weighted) and (spent or done % _PASSES_PER_CHECK == 0):
                yield self.weighted
            if spent:
                return

    def step(self, corpus: Corpus, most_rules: int) -> None:
        """Prune, then re-estimate and smooth.

        Counting after pruning also clears out the rules that pruning made useless.
        """
        largest = np.argsort(-self.weighted.probabilities, kind="stable")[: max(most_rules, 0)]
        self._keep(np.sort(largest[self.weighted.probabilities[largest] > _NEGLIGIBLE]))
        if not len(self.weighted):
            return
        parser = ChartParser(normalised(self.weighted))
        counts, _ = parser.expected_counts(corpus)
        self._keep(np.flatnonzero(counts))
        counts = counts[counts > 0]
        whole = _shares(self.weighted, totals(self._families, counts)[self._families])
        uses = totals(self.weighted.lhs, counts)[self.weighted.lhs]
        smoothed = (counts + _SMOOTHING * whole) * uses / (uses + _SMOOTHING)
        self.weighted = replace(self.weighted, probabilities=smoothed)
        self.work += parser.work

    def _keep(self, rules: Indices) -> None:
        self.weighted, self._families = _take(self.weighted, rules), self._families[rules]


def normalised(weighted: Grammar) -> Grammar:
    return replace(weighted, probabilities=_shares(weighted, weighted.probabilities))


def split(weighted: Grammar, rng: Generator) -> Estimate:
    """Give each label but the start two halves, with slightly different copies of its rules.

    Label `x` of `n` has the halves `n + x` and `2n + x`. A narrow rule is copied for every choice
    of halves. A wide one would need too many copies, so it keeps `x`, which rewrites as either.
    """
    labels, arities = len(weighted.labels), np.diff(weighted.offsets)
    halved = (weighted.rhs > START) & np.repeat(arities <= _WIDEST, arities)
    before = offsets_of(halved)
    choices = 2 ** np.diff(before[weighted.offsets])
    first_copies = offsets_of(choices * np.where(weighted.lhs == START, 1, 2))
    rules = row_numbers(first_copies)
    # The bits of a copy's number choose the halves: its children's, then that of its left side.
    side, choice = np.divmod(np.arange(len(rules)) - first_copies[rules], choices[rules])
    positions, offsets = gather(weighted.offsets, rules)
    copy = row_numbers(offsets)
    bit = choice[copy] >> (before[positions] - before[weighted.offsets[rules[copy]]]) & 1
    rhs = weighted.rhs[positions] + halved[positions] * labels * (1 + bit)
    lhs = np.where(weighted.lhs[rules] == START, START, weighted.lhs[rules] + labels * (1 + side))
    counts = (weighted.probabilities / np.diff(first_copies))[rules]
    counts *= np.exp(_NOISE * rng.standard_normal(len(counts)))

    whole = np.repeat(np.flatnonzero(np.bincount(rhs[(rhs > START) & (rhs < labels)])), 2)
    halves = whole + labels * (1 + np.arange(len(whole)) % 2)
    grammar = Grammar(
        ("",) * (3 * labels),
        weighted.symbols,
        np.concatenate([lhs, whole]).astype(np.int32),
        np.concatenate([rhs, halves]).astype(np.int32),
        np.concatenate([offsets, offsets[-1] + 1 + np.arange(len(whole))]),
        np.concatenate([counts, np.ones(len(whole))]),
    )
    families = first_copies[rules] + choice, len(rules) + np.arange(len(whole))
    return Estimate(grammar, np.concatenate(families))


def _shares(grammar: Grammar, weights: Floats) -> Floats:
    return weights / totals(grammar.lhs, weights)[grammar.lhs]


def _take(grammar: Grammar, rules: Indices) -> Grammar:
    positions, offsets = gather(grammar.offsets, rules)
    parts = grammar.lhs[rules], grammar.rhs[positions], offsets, grammar.probabilities[rules]
    return Grammar(grammar.labels, grammar.symbols, *parts)
