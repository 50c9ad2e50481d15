"""Rules with their counts: the form of a grammar while it is searched for or re-estimated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from egi_cli.core.arrays import (
    Floats,
    Ids,
    Indices,
    Mask,
    distinct_rows,
    gather,
    n_log_n,
    offsets_of,
    totals,
)
from egi_cli.core.description_length import count_nonterminals, gdl
from egi_cli.core.grammar import START, TOP, Grammar

_TRACE = 1e-12  # of a count, so that nothing is quite impossible
_MOST_BITS = 150  # for one use of a rule


@dataclass(frozen=True, eq=False, repr=False)
class CountedGrammar:
    """Rules in the layout of a `Grammar`, with a count for each and labels that have no names.

    Counts may be fractions. A rule may be unary, and a symbol may have several preterminals.

    >>> rules = CountedGrammar.from_rules("ab", [(0, [1, 1], 2), (1, [~0], 3), (1, [~1], 1)])
    >>> rules.gdl, round(rules.ddl, 2)
    (9.0, 3.25)
    """

    symbols: tuple[str, ...]
    lhs: Ids
    rhs: Ids
    offsets: Indices
    counts: Floats

    @classmethod
    def from_rules(
        cls, symbols: Sequence[str], rules: Sequence[tuple[int, Sequence[int], float]]
    ) -> CountedGrammar:
        """Build from each rule's left side, right side and count."""
        lhs, sides, counts = zip(*rules, strict=True)
        rhs = np.array([item for side in sides for item in side], np.int32)
        offsets = offsets_of([len(side) for side in sides])
        return cls(tuple(symbols), np.array(lhs, np.int32), rhs, offsets, np.array(counts, float))

    @classmethod
    def of(cls, grammar: Grammar, counts: Floats) -> CountedGrammar:
        """A grammar's rules, with these counts."""
        return cls(grammar.symbols, grammar.lhs, grammar.rhs, grammar.offsets, counts)

    def __len__(self) -> int:
        return len(self.lhs)

    def __repr__(self) -> str:
        return f"<CountedGrammar of {len(self):,} rules and {self.labels:,} labels>"

    @cached_property
    def labels(self) -> int:
        """One more than the highest label."""
        return int(max(self.lhs.max(initial=START), self.rhs.max(initial=START))) + 1

    @cached_property
    def arities(self) -> Indices:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def lexical(self) -> Mask:
        """For each rule, whether its right side is one symbol."""
        return (self.arities == 1) & (self.rhs[self.offsets[:-1]] < 0)

    @cached_property
    def phrasal_labels(self) -> Mask:
        """For each label, whether it can cover several symbols. The others are classes of them."""
        phrasal = np.bincount(self.lhs[self.arities > 1], minlength=self.labels) > 0
        unary = (self.arities == 1) & ~self.lexical
        parents, children = self.lhs[unary], self.rhs[self.offsets[:-1][unary]]
        while (reached := phrasal[children] & ~phrasal[parents]).any():
            phrasal[parents[reached]] = True
        return phrasal

    @cached_property
    def label_counts(self) -> Floats:
        return totals(self.lhs, self.counts, self.labels)

    @property
    def probabilities(self) -> Floats:
        """Each rule's relative frequency."""
        return self.counts / np.maximum(self.label_counts, 1e-300)[self.lhs]

    @cached_property
    def gdl(self) -> float:
        return gdl(self)

    @cached_property
    def ddl(self) -> float:
        """The bits of the trees that have these counts."""
        return float(n_log_n(self.label_counts).sum() - n_log_n(self.counts).sum())

    @property
    def bits(self) -> float:
        return self.gdl + self.ddl

    @cached_property
    def label_bits(self) -> float:
        """What the GDL charges for writing one label."""
        return math.log2(count_nonterminals(self) + 1)

    @cached_property
    def rule_bits(self) -> Floats:
        """What the GDL charges for each rule."""
        lexical_bits = self.label_bits + math.log2(len(self.symbols))
        return np.where(self.lexical, lexical_bits, self.label_bits * (self.arities + 1))

    def with_counts(self, counts: Floats) -> CountedGrammar:
        return replace(self, counts=counts)

    def take(self, rules: Indices) -> CountedGrammar:
        """The rules with these numbers, in that order."""
        positions, offsets = gather(self.offsets, rules)
        parts = self.lhs[rules], self.rhs[positions], offsets, self.counts[rules]
        return CountedGrammar(self.symbols, *parts)

    def extended(
        self, lhs: Ids | Indices, rhs: Ids | Indices, arities: Indices, counts: Floats
    ) -> CountedGrammar:
        """These rules and some more."""
        return CountedGrammar(
            self.symbols,
            np.concatenate([self.lhs, lhs], dtype=np.int32),
            np.concatenate([self.rhs, rhs], dtype=np.int32),
            np.concatenate([self.offsets, self.offsets[-1] + np.cumsum(arities)]),
            np.concatenate([self.counts, counts]),
        )

    def relabelled(self, numbers: Ids | Indices) -> CountedGrammar:
        """The same rules with `numbers[a]` in place of each label `a`."""
        table = np.asarray(numbers, np.int32)
        rhs = np.where(self.rhs < 0, self.rhs, table[np.maximum(self.rhs, 0)])
        return replace(self, lhs=table[self.lhs], rhs=rhs)

    def mirrored(self) -> CountedGrammar:
        """The grammar of the messages read backwards."""
        bounds = (self.offsets[:-1] + self.offsets[1:] - 1).repeat(self.arities)
        return replace(self, rhs=self.rhs[bounds - np.arange(len(bounds))])

    def pooled(self) -> CountedGrammar:
        """Add up equal rules, drop any `A -> A`, and then be `pruned`."""
        bounds = self.offsets + np.arange(len(self.offsets))
        first, twin = distinct_rows(np.insert(self.rhs, self.offsets[:-1], self.lhs), bounds)
        counts = np.zeros(len(self))
        counts[first] = np.bincount(twin, self.counts)
        counts[(self.arities == 1) & (self.rhs[self.offsets[:-1]] == self.lhs)] = 0
        return self.with_counts(counts).pruned()

    def pruned(self) -> CountedGrammar:
        """Without the rules that are never used, and with no gaps among the labels."""
        used = self.counts > 1e-9
        kept = self if used.all() else self.take(np.flatnonzero(used))
        has_rules = kept.label_counts > 0
        return kept if has_rules.all() else kept.relabelled(np.cumsum(has_rules) - 1)

    def estimated(self, probabilities: Floats | None = None) -> Grammar:
        """A PCFG to parse with, by relative frequency unless told. It keeps all numbers."""
        weights = self.probabilities if probabilities is None else probabilities
        return Grammar(("",) * self.labels, self.symbols, self.lhs, self.rhs, self.offsets, weights)

    def named(self, settings: str = "") -> tuple[Grammar, Ids]:
        """The PCFG in the standard names and order, and its number for each label, or -1.

        The labels become `TOP`, then `N1`, `N2`, … and then the preterminals `P1`, `P2`, …, each
        kind by falling count.
        """
        kinds = np.where(self.label_counts > 0, 2, 3)  # 0 start, 1 phrasal, 2 preterminal, 3 unused
        kinds[self.lhs[~self.lexical]] = 1
        kinds[START] = 0
        _, phrasal, preterminals, _ = np.bincount(kinds, minlength=4)
        names = [TOP, *(f"N{i + 1}" for i in range(phrasal))]
        names += [f"P{i + 1}" for i in range(preterminals)]
        numbers = np.full(self.labels, -1, dtype=np.int32)
        numbers[np.lexsort((-self.label_counts, kinds))[: len(names)]] = np.arange(len(names))

        renamed = self.relabelled(numbers)
        ranks = np.where(renamed.rhs < 0, len(names) + ~renamed.rhs, renamed.rhs)
        firsts, lasts = ranks[self.offsets[:-1]], ranks[self.offsets[1:] - 1]
        order = np.lexsort((lasts, firsts, -self.counts, renamed.lhs))
        grammar = renamed.take(order).estimated(self.probabilities[order])
        return replace(grammar, labels=tuple(names), settings=settings), numbers


def priced_weights(lhs: Ids, counts: Floats, prices: Floats, sharpness: float = 1.0) -> Floats:
    """2 to the minus the bits of one use of each rule, with its share of the rule's price."""
    probabilities = (counts + _TRACE) / (np.bincount(lhs, counts) + 1000 * _TRACE)[lhs]
    if sharpness == 1 and not prices.any():
        return probabilities
    bits = prices / np.maximum(counts, 1) - np.log2(probabilities)
    return np.exp2(-np.minimum(sharpness * bits, _MOST_BITS))
