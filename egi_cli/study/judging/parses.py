"""What a grammar's best parses of its messages show: slots, templates, phrases and recursion."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from egi_cli.chart import ChartParser
from egi_cli.core.arrays import Floats, Indices, Mask, n_log_n, row_numbers, totals
from egi_cli.core.corpus import Corpus
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START, Grammar, Rule
from egi_cli.induction.induce.sample import Sample
from egi_cli.measures.independence import entropy

_SELDOM = 0.05  # of a label's uses


class Nesting(NamedTuple):
    """Phrases inside one with the same label, which reaches further on both sides."""

    label: str  # the commonest such
    messages: Mask  # that have one
    pays: bool  # whether sharing rules among depths is shorter than rules for each, as layers have


class Parses:
    """The best parses of messages that all have one.

    A *class* is a label that is only ever over one symbol, perhaps through unary rules. A rule
    is *phrasal* here unless its right side is one symbol or one class.
    """

    def __init__(self, grammar: Grammar, messages: Corpus) -> None:
        self.grammar = grammar
        self.trees, self._rules = ChartParser(grammar).best_derivations(messages)
        self.counted = CountedGrammar.of(grammar, totals(self._rules, None, len(grammar)))
        wide = self.trees.ends - self.trees.starts > 1
        self._phrasal = totals(self._rules, wide, len(grammar)) > 0
        self.phrasal_rules = int(self._phrasal.sum())

    def __len__(self) -> int:
        return len(self.trees)

    def dependence(self) -> float:
        """The bits that the phrasal rules save over choosing each position's class by itself."""
        trees, corpus = self.trees, self.trees.corpus
        nodes = np.flatnonzero(~self._phrasal[self._rules])
        tokens, highest = np.unique(trees.token_spans()[0][nodes], return_index=True)
        classes = self.counted.labels + corpus.tokens.astype(np.int64)  # a bare symbol is its own
        classes[tokens] = self.counted.lhs[self._rules[nodes[highest]]]
        lengths = corpus.lengths.repeat(corpus.lengths)
        slots = lengths * lengths.max() + corpus.positions
        cells = slots * (classes.max() + 1) + classes
        by_slots = _bits(corpus.lengths) + _bits(cells) - _bits(slots)
        return by_slots - float(self._choice_bits.sum())

    def rows_per_rule(self) -> float:
        """How many rows of classes the grammar makes, by perplexity, for each phrasal rule.

        That is at most 1 if the rules list the rows, and far more if they combine.
        """
        bits = float(self._choice_bits.sum()) / len(self)
        return float(2 ** min(bits, 64) / max(1, self.phrasal_rules))

    def nesting(self) -> Nesting | None:
        trees, labels = self.trees, self.counted.lhs[self._rules]
        levels, nested = np.zeros(len(labels), np.int64), np.zeros(len(labels), bool)
        for nodes, above in self._ancestors():
            same = labels[above] == labels[nodes]
            levels[nodes] += same
            inside = trees.starts[above] < trees.starts[nodes]
            nested[nodes] |= same & inside & (trees.ends[nodes] < trees.ends[above])
        nested &= trees.ends - trees.starts > 1
        if not nested.any():
            return None
        sample = Sample(trees.corpus, np.ones(len(self), np.int64))
        unrolled = sample.count_rules(trees, labels + self.counted.labels * levels)
        return Nesting(
            self.grammar.labels[np.bincount(labels[nested]).argmax()],
            totals(row_numbers(trees.offsets), nested, len(self)) > 0,
            self.counted.bits < unrolled.bits,
        )

    def reused_phrases(self) -> list[str]:
        """The labels that stand in several places, unless the grammar is a chain of words.

        A label with one rule only abbreviates that rule, and one that lists spellings is a word.
        """
        rules, is_word = self._rules_by_label, self._words()

        def written_out(side: list[int]) -> Iterator[int]:
            for item in side:
                if item in rules and len(rules[item]) == 1:
                    yield from written_out(rules[item][0].rhs)
                else:
                    yield item

        places: Counter[int] = Counter()
        not_first, not_last = set[int](), set[int]()
        for label, own in rules.items():
            for rule in own if label == START or len(own) > 1 else ():
                side = list(written_out(rule.rhs))
                places.update(side)
                not_first.update(side[1:])
                not_last.update(side[:-1])
        reused = {label for label in rules if places[label] > 1 and not is_word[label]}
        embedded = reused & not_first and reused & not_last
        return [self.grammar.labels[label] for label in sorted(reused)] if embedded else []

    def _ancestors(self) -> Iterator[tuple[Indices, Indices]]:
        """Nodes and their parents, then nodes and their grandparents, and so on."""
        depths = self.trees.node_depths()
        parents = np.full(len(depths), -1)
        for depth in range(1, depths.max() + 1):
            above, here = np.flatnonzero(depths == depth - 1), np.flatnonzero(depths == depth)
            parents[here] = above[above.searchsorted(here) - 1]
        nodes, above = np.arange(len(depths)), parents
        while (kept := above >= 0).any():
            nodes, above = nodes[kept], above[kept]
            yield nodes, above
            above = parents[above]

    @cached_property
    def _choice_bits(self) -> Floats:
        """For each label, the bits spent on choosing a phrasal rule, or else to be one symbol."""
        counted = self.counted
        phrasal = totals(counted.lhs, n_log_n(counted.counts) * self._phrasal, counted.labels)
        others = totals(counted.lhs, counted.counts * ~self._phrasal, counted.labels)
        return n_log_n(counted.label_counts) - phrasal - n_log_n(others)

    @cached_property
    def _rules_by_label(self) -> dict[int, list[Rule]]:
        """The rules in use of each label that is no class."""
        phrases, rules = set(self.counted.lhs[self._phrasal].tolist()), defaultdict(list)
        for rule, count in zip(self.grammar, self.counted.counts, strict=True):
            if count and rule.lhs in phrases:
                rules[rule.lhs].append(rule)
        return dict(rules)

    def _seldom_inside_themselves(self) -> set[tuple[int, int]]:
        """Parent and child where a label recurs rarely, as when one word ends in another."""
        labels = self.counted.lhs[self._rules]
        parents, inside = np.zeros_like(labels), np.zeros(len(labels), bool)
        for step, (nodes, above) in enumerate(self._ancestors()):
            inside[nodes] |= labels[above] == labels[nodes]
            if not step:
                parents[nodes] = labels[above]
        inside &= (totals(labels, inside) < _SELDOM * np.bincount(labels))[labels]
        return set(zip(parents[inside].tolist(), labels[inside].tolist(), strict=True))

    def _words(self) -> Mask:
        """For each label, whether it lists spellings.

        Such a label is hardly recursive, never joins two parts that both have a choice of rules,
        and spends more bits on choosing rules than on choosing symbols from classes.
        """
        counted, waiting = self.counted, dict(self._rules_by_label)
        seldom = self._seldom_inside_themselves()
        bits = n_log_n(counted.label_counts) - totals(
            counted.lhs, n_log_n(counted.counts), counted.labels
        )
        lead = (2 * self._choice_bits - bits) / np.maximum(counted.label_counts, 1)  # for one use
        listing, varies = np.ones(counted.labels, bool), np.zeros(counted.labels, bool)
        listing[list(waiting)] = False

        def children(rule: Rule) -> list[int]:
            return [item for item in rule.rhs if item >= 0 and (rule.lhs, item) not in seldom]

        def lists(rule: Rule) -> bool:
            return bool(listing[children(rule)].all() and varies[children(rule)].sum() < 2)

        # Children come before their parents, so a recursive label's turn never comes.
        while ready := [label for label, own in waiting.items() if all(map(lists, own))]:
            for label in ready:
                own, listing[label] = waiting.pop(label), True
                varies[label] = len(own) > 1 or varies[children(own[0])].any()
                lead[label] += sum(rule.probability * lead[children(rule)].sum() for rule in own)
        return listing & (lead > 0)


def _bits(outcomes: Indices) -> float:
    """Their cost at their own frequencies."""
    return len(outcomes) * entropy(np.unique(outcomes, return_counts=True)[1])
