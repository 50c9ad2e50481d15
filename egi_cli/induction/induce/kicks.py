"""Moves that may cost bits at first, so that a descent from there can end somewhere better."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from egi_cli.core.arrays import Floats, Indices, Mask, distinct_rows, row_numbers, totals
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.induce.folding import Folds, fold, label_price, pooling
from egi_cli.induction.induce.sample import Parses
from egi_cli.induction.induce.shape import Side
from egi_cli.induction.kernels.forest import read_rules, share_subtrees
from egi_cli.induction.kernels.halves import fit_halves
from egi_cli.induction.splitting import split_labels

_SPLIT_NOISE = 0.3
_RULES_PER_CHOICE = 60  # a larger grammar is kicked in several places at once


class SiteGains(NamedTuple):
    """The bits saved by treating the nodes at one site apart from the others of their label."""

    fresh: Floats  # by site, if they get a label of their own
    inline: Floats  # by site, if they give way to their children
    inline_rule: Floats  # the same for the nodes of one rule at one site
    keys: Indices  # of those: site × rules + rule


def site_gains(parses: Parses) -> SiteGains:
    """Exact unless rules fall together, a label vanishes, or a site is below its own rule."""
    grammar, below_root = parses.grammar, parses.sites >= 0
    keys = (parses.sites * len(grammar) + parses.rules)[below_root]
    keys, numbers = np.unique(keys, return_inverse=True)
    counts, (sites, rules) = (
        totals(numbers, parses.weights[below_root]),
        np.divmod(keys, len(grammar)),
    )

    def by_site(values: Floats) -> Floats:
        return totals(sites, values, len(grammar.rhs))

    def apart(some: Floats, total: Floats) -> Floats:
        return pooling(some, total - some)

    parents, at_site = row_numbers(grammar.offsets), by_site(counts)
    label_counts = grammar.label_counts[np.maximum(grammar.rhs, 0)]
    own = apart(counts, grammar.counts[rules])
    freed = grammar.rule_bits[rules] * (counts == grammar.counts[rules])
    fresh = apart(at_site, label_counts) - by_site(own + grammar.rule_bits[rules] - freed)

    phrasal = ~grammar.lexical[rules]
    joined = grammar.label_bits * (grammar.arities[parents[sites]] + grammar.arities[rules])
    saved, moved = (freed - joined - own) * phrasal, by_site(counts * phrasal)
    inline = by_site(saved) + apart(moved, label_counts) - apart(moved, at_site)
    inline += grammar.rule_bits[parents] * (moved == at_site)
    alone = saved + apart(counts, label_counts[sites]) - apart(counts, at_site[sites])
    alone += grammar.rule_bits[parents[sites]] * (counts == at_site[sites])
    return SiteGains(
        np.where((at_site > 0) & (at_site < label_counts), fresh - label_price(grammar), -np.inf),
        np.where(moved > 0, inline, -np.inf),
        np.where(phrasal, alone, -np.inf),
        keys,
    )


class Kicks:
    """The ways to disturb one grammar. Each returns a grammar that parses all the messages.

    A kick favours the choices that gain most, and makes none of them twice.
    """

    def __init__(self, parses: Parses, side: Side, rng: Generator) -> None:
        self._parses, self._grammar, self._side, self._rng = parses, parses.grammar, side, rng
        self._labels = parses.trees.node_labels
        self._tried: dict[str, Floats] = {}

    def fresh_label(self) -> CountedGrammar:
        """Give a site a label of its own."""
        sites = self._choose("fresh", self._site_gains.fresh)
        fresh = np.zeros(len(self._grammar.rhs) + 1, np.int64)
        fresh[sites] = self._grammar.labels + np.arange(len(sites))
        labels = fresh[self._parses.sites]
        return self._parses.relabelled(np.where(labels > 0, labels, self._labels))

    def inline_site(self) -> CountedGrammar:
        sites = self._choose("site", self._site_gains.inline)
        return self._parses.inlined(np.isin(self._parses.sites, sites))

    def inline_rule_at_site(self) -> CountedGrammar:
        gains, parses = self._site_gains, self._parses
        keys = gains.keys[self._choose("rule at site", gains.inline_rule)]
        return parses.inlined(np.isin(parses.sites * len(self._grammar) + parses.rules, keys))

    def inline_rule(self) -> CountedGrammar:
        grammar = self._grammar
        gains = np.where(grammar.lexical | (grammar.lhs == START), -np.inf, 0)
        return self._parses.inlined(np.isin(self._parses.rules, self._choose("rule", gains)))

    def inline_label(self) -> CountedGrammar:
        gains = np.full(self._grammar.labels, -np.inf)
        gains[self._grammar.lhs[~self._grammar.lexical]] = 0
        gains[START] = -np.inf
        return self._parses.inlined(np.isin(self._labels, self._choose("label", gains)))

    def shatter(self) -> CountedGrammar:
        """Give each rule of some labels a label of its own, for merging to group them anew."""
        chosen = self._some_labels()[self._labels]
        apart = self._grammar.labels + self._parses.rules
        return self._parses.relabelled(np.where(chosen, apart, self._labels))

    def regroup(self) -> CountedGrammar:
        """Label nodes by their right sides alone, which undoes splits by context."""
        grammar = self._grammar
        chosen = self._some_labels(shares=(0.5, 1, 1))[self._labels]
        apart = grammar.labels + distinct_rows(grammar.rhs, grammar.offsets)[1][self._parses.rules]
        return self._parses.relabelled(np.where(chosen, apart, self._labels))

    def halve_labels(self) -> CountedGrammar:
        """Split some labels in two, by EM on the trees as they are."""
        sample = self._parses.sample
        forest, _, _ = share_subtrees(self._parses.trees, self._labels, sample.repeats)
        rules, of_node = read_rules(forest, sample.corpus.symbols)
        halves = split_labels(rules, self._some_labels(), self._rng, _SPLIT_NOISE)
        return fit_halves(forest, rules, of_node, halves).chosen_rules(0)

    def ban(self) -> CountedGrammar:
        """Make a rule so rare that reparsing avoids it where it can."""
        counts = self._grammar.counts.copy()
        counts[self._choose("ban", -np.sqrt(counts))] *= 2.0**-24
        return self._grammar.with_counts(counts)

    def force_fold(self) -> CountedGrammar:
        chosen = [self._folds[i] for i in self._choose("fold", self._folds.gains)]
        return fold(self._grammar, chosen) if chosen else self._grammar

    def force_merge(self) -> CountedGrammar:
        first, second, gains = self._merges
        into = np.arange(self._grammar.labels)
        for pair in self._choose("merge", gains):
            into[into == into[second[pair]]] = into[first[pair]]
        return self._grammar.relabelled(into).pooled()

    @cached_property
    def _site_gains(self) -> SiteGains:
        return site_gains(self._parses)

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self._grammar, self._side)

    @cached_property
    def _merges(self) -> tuple[Indices, Indices, Floats]:
        first, second, saved = map(np.concatenate, zip(*self._folds.merges, strict=True))
        labels, counts = self._grammar.labels, self._grammar.label_counts
        keys = np.minimum(first, second) * labels + np.maximum(first, second)
        keys, numbers = np.unique(keys, return_inverse=True)
        first, second = np.divmod(keys, labels)
        return first, second, np.bincount(numbers, saved) - pooling(counts[first], counts[second])

    def _choose(self, kind: str, gains: Floats) -> Indices:
        """A few places, by their ranks among those not yet tried, with some luck."""
        left = self._tried.get(kind)
        if left is None or not np.isfinite(left).any():
            left = self._tried[kind] = gains + self._rng.random(len(gains)) * 1e-3
        ranked = np.argsort(-left)[: np.count_nonzero(np.isfinite(left))]
        count = 1 + self._rng.integers(1 + len(self._grammar) // _RULES_PER_CHOICE)
        luck = np.arange(1, len(ranked) + 1) ** 1.5 * self._rng.exponential(size=len(ranked))
        chosen = ranked[np.argsort(luck)[:count]]
        left[chosen] = -np.inf
        return chosen

    def _some_labels(self, shares: tuple[float, ...] = (0, 0.2, 0.5, 1)) -> Mask:
        share = self._rng.choice(shares)
        chosen = self._rng.random(self._grammar.labels) < share
        chosen[self._rng.integers(len(chosen))], chosen[START] = True, False
        return chosen


Kick = Callable[[Kicks], CountedGrammar]
KICKS: dict[Kick, float] = {
    Kicks.fresh_label: 3,
    Kicks.inline_site: 2.5,
    Kicks.inline_rule_at_site: 2,
    Kicks.inline_rule: 1,
    Kicks.inline_label: 1,
    Kicks.shatter: 1,
    Kicks.regroup: 1,
    Kicks.halve_labels: 1.5,
    Kicks.ban: 0.7,
    Kicks.force_fold: 1,
    Kicks.force_merge: 0.5,
}
"""How often each is tried, against the others."""
