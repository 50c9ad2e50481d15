"""The moves that need only a grammar's counts: putting children under a label, and the reverse.

A *run* is a stretch of one rule's right side. Its *content* is its items, and its *context* is the
rest of the rule. To *fold* a run is to put a label in its place, which gains a rule for the
content. Every search for structure here is a choice of runs and of a label:

| Move | Runs | Label |
| --- | --- | --- |
| chunk | all with one content | a new one |
| factor | all in one context | a new one |
| alternate | those of two contents, in the contexts that both have | a new one |
| absorb | those of one content, everywhere or in the contexts of a label | that label |
| share | the right sides that two labels have in common | a new one, or one of the two |
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import (
    Floats,
    Ids,
    Indices,
    gather,
    n_log_n,
    offsets_of,
    row_numbers,
    runs,
    totals,
)
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.induce.shape import Side, open_places

NEW = -1
"""In place of a label that a fold has yet to make."""

_WIDEST = 6  # run, unless it begins or ends its rule
_NEIGHBOURS = 8  # each run is paired with this many of the commoner ones in its group
_BASE = 0x9E3779B97F4A7C15

Keys = NDArray[np.uint64]


class Fold(NamedTuple):
    """Runs, as half-open ranges of `rhs`, and the label to put in their places."""

    starts: Indices
    ends: Indices
    label: int


def fold(grammar: CountedGrammar, folds: list[Fold]) -> CountedGrammar:
    """Make these folds at once. Of runs that overlap, the first is folded."""
    labels = [grammar.labels + i if f.label == NEW else f.label for i, f in enumerate(folds)]
    chosen, reached = [], 0
    for start, end, label in sorted(
        (start, end, label)
        for (starts, ends, _), label in zip(folds, labels, strict=True)
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
    ):
        if start >= reached:
            chosen.append((start, end, label))
            reached = end
    starts, ends, heads = np.array(chosen).T
    inside, _ = runs(starts, ends - starts)
    rhs, kept = grammar.rhs.copy(), np.ones(len(grammar.rhs), bool)
    kept[inside] = False
    kept[starts], rhs[starts] = True, heads
    offsets = offsets_of(kept)[grammar.offsets]
    folded = CountedGrammar(grammar.symbols, grammar.lhs, rhs[kept], offsets, grammar.counts)
    counts = grammar.counts[grammar.offsets.searchsorted(starts, "right") - 1]
    return folded.extended(heads, grammar.rhs[inside], ends - starts, counts).pooled()


def inline(grammar: CountedGrammar, label: int) -> CountedGrammar:
    """Put a label's children in its place. It has one rule, or is used in one place."""
    own = np.flatnonzero(grammar.lhs == label)
    parents = np.unique(grammar.offsets.searchsorted(np.flatnonzero(grammar.rhs == label), "right"))
    copies, choices = (parents - 1).repeat(len(own)), np.tile(own, len(parents))
    positions, offsets = gather(grammar.offsets, copies)
    replaced, chosen = grammar.rhs[positions] == label, choices[row_numbers(offsets)]
    starts = np.where(replaced, grammar.offsets[chosen], positions)
    positions, item_offsets = runs(starts, np.where(replaced, grammar.arities[chosen], 1))
    counts = grammar.counts[copies if len(own) == 1 else choices]
    left = grammar.counts.copy()
    left[own] = left[copies] = 0
    rules = grammar.lhs[copies], grammar.rhs[positions], np.diff(item_offsets[offsets]), counts
    return grammar.with_counts(left).extended(*rules).pooled()


def inline_gains(grammar: CountedGrammar) -> Floats:
    """The bits that inlining each label saves, at least; minus infinity if `inline` cannot."""
    labels, arities, is_label = grammar.labels, grammar.arities, grammar.rhs >= 0
    children = grammar.rhs[is_label]
    uses, rules = np.bincount(children, None, labels), np.bincount(grammar.lhs, None, labels)
    siblings = np.bincount(children, (arities - 1).repeat(arities)[is_label], labels)
    width = np.bincount(grammar.lhs, arities, labels)
    saved = np.where(rules == 1, width + 1 - uses * (width - 1), siblings + 2 - rules * siblings)
    emits = np.bincount(grammar.lhs, grammar.lexical, labels) > 0
    possible = ((rules == 1) | (uses == 1)) & (uses > 0) & ~(emits & (siblings > 0))
    return np.where(possible, saved * grammar.label_bits - label_price(grammar, -1), -np.inf)


def label_price(grammar: CountedGrammar, more: int = 1) -> float:
    """What having `more` labels adds to the cost of writing the present rules."""
    written = len(grammar.rhs) + len(grammar) - np.count_nonzero(grammar.lexical) + 2
    return float(written * math.log2(max(grammar.labels + more, 1) / grammar.labels))


def pooling(first: Floats, second: Floats) -> Floats:
    """The bits that tell two counts of events apart."""
    return n_log_n(first + second) - n_log_n(first) - n_log_n(second)


class Folds:
    """The folds that a grammar allows, and their `gains`.

    A gain is exact unless runs overlap, or more rules fall together than the fold aims at.
    """

    def __init__(self, grammar: CountedGrammar, side: Side = None) -> None:
        self._grammar, self._label_bits = grammar, grammar.label_bits
        self._new_label = label_price(grammar)
        self._list_runs(side)
        # Their functions must not hold `self`: the cycle would keep its large arrays alive.
        self._families: list[tuple[Floats, Callable[[int], tuple[Indices, int]]]] = []
        self.merges: list[tuple[Ids | Indices, Ids | Indices, Floats]] = []
        """Pairs of labels that share a context or a right side, with estimates of their gains."""
        self._chunk()
        self._factor()
        self._alternate_or_absorb()
        self._share()
        self.gains = np.concatenate([gains for gains, _ in self._families])
        self._firsts = offsets_of([len(gains) for gains, _ in self._families])

    def __getitem__(self, number: int) -> Fold:
        family = int(self._firsts.searchsorted(number, "right")) - 1
        chosen, label = self._families[family][1](number - self._firsts[family])
        return Fold(self._starts[chosen], self._starts[chosen] + self._widths[chosen], int(label))

    def best(self, count: int) -> Iterator[tuple[float, Fold]]:
        """The folds that gain most, best first, with their gains."""
        for number in np.argsort(-self.gains, kind="stable")[:count].tolist():
            if self.gains[number] > -np.inf:
                yield self.gains[number], self[number]

    def _list_runs(self, side: Side) -> None:
        grammar = self._grammar
        owners = row_numbers(grammar.offsets)
        places = np.arange(len(owners))
        first, last = grammar.offsets[owners], grammar.offsets[owners + 1]
        narrow = np.minimum(last - places, np.where(places == first, len(places), _WIDEST))
        widths, offsets = runs(np.ones_like(narrow), narrow)
        suffixes = np.flatnonzero(narrow < last - places)
        starts = np.append(row_numbers(offsets), suffixes)
        widths = np.append(widths, (last - places)[suffixes])
        if side is not None:
            allowed = open_places(grammar, side)[starts if side == "first" else starts + widths - 1]
            allowed |= widths == 1  # a class may stand anywhere
            starts, widths = starts[allowed], widths[allowed]

        powers, inverses = _powers(1 << len(places).bit_length())
        sums = np.zeros(len(places) + 1, np.uint64)
        np.cumsum(_scramble(grammar.rhs) * powers[: len(places)], out=sums[1:])
        rules, ends, first, last = owners[starts], starts + widths, first[starts], last[starts]
        before = (sums[starts] - sums[first]) * inverses[first]
        after = (sums[last] - sums[ends]) * inverses[ends]
        contexts = _scramble(_scramble(before + _scramble(grammar.lhs)[rules]) + after)
        self._starts, self._widths, self._rules = starts, widths, rules
        self._counts, self._whole = grammar.counts[rules], widths == last - first
        self._contents, models = _number((sums[ends] - sums[starts]) * inverses[starts])
        self._contexts, self._context_models = _number(contexts)
        # By content:
        self._width, self._item = widths[models], grammar.rhs[starts[models]]
        self._uses, self._total = (
            np.bincount(self._contents),
            np.bincount(self._contents, self._counts),
        )

    def _chunk(self) -> None:
        saved = self._uses * (self._width - 1) - self._width - 1
        possible = (self._width > 1) & (self._uses > 1)
        gains = np.where(possible, saved * self._label_bits - self._new_label, -np.inf)
        self._families.append((gains, partial(_group, self._contents)))

    def _factor(self) -> None:
        models, fillers = self._context_models, np.bincount(self._contexts)
        around = self._grammar.arities[self._rules[models]] - self._widths[models]
        saved = (fillers - 1) * around - 2
        possible = (around > 0) & (fillers > 1)
        gains = np.where(possible, saved * self._label_bits - self._new_label, -np.inf)
        self._families.append((gains, partial(_group, self._contexts)))

    def _alternate_or_absorb(self) -> None:
        grammar, bits, contents = self._grammar, self._label_bits, self._contents
        a, b = _pairs(np.flatnonzero(self._item[contents] >= 0), self._contexts, self._counts)
        pairs = _Pairs(a, b, contents[a], contents[b], self._counts)
        x, y, width = pairs.first, pairs.second, self._width
        saved = pairs.add_up(grammar.rule_bits[self._rules[a]]) + pairs.pooled

        narrowed = bits * (pairs.sizes * (width[y] - 1) - width[x] - width[y] - 2)
        gains = saved + narrowed - pooling(pairs.first_counts, pairs.second_counts)
        gains = np.where(x < y, gains - self._new_label, -np.inf)
        self._families.append((gains, lambda pair: (pairs.both(pair), NEW)))

        # A label can absorb what it alternates with, and what it has a rule for.
        absorbing = np.flatnonzero(width[y] == 1)
        own = np.flatnonzero(self._whole & ~grammar.lexical[self._rules])
        own = own[grammar.lhs[self._rules[own]] != START]
        keys = np.append(
            x[absorbing] * grammar.labels + self._item[y[absorbing]],
            contents[own] * grammar.labels + grammar.lhs[self._rules[own]],
        )
        numbers, models = _number(keys)
        content, label = np.divmod(keys[models], grammar.labels)
        by_pair, by_rule = numbers[: len(absorbing)], numbers[len(absorbing) :]
        pair, matches, matched, gains, known = np.zeros((5, len(models)))
        pair[by_pair], matches[by_pair] = absorbing, pairs.sizes[absorbing]
        matched[by_pair], gains[by_pair] = pairs.first_counts[absorbing], saved[absorbing]
        known[by_rule] = self._counts[own]
        gains -= (known == 0) * bits * (width[content] + 1)
        label_counts, others = grammar.label_counts[label], self._uses[content] - (known > 0)

        def taking(counts: Floats) -> Floats:
            return pooling(known, counts) - pooling(label_counts, counts)

        in_contexts = np.where(matches > 0, gains + taking(matched), -np.inf)
        self._families.append((in_contexts, lambda i: (pairs.firsts(int(pair[i])), label[i])))
        gains += (others - matches) * (width[content] - 1) * bits
        gains = np.where(others > matches, gains + taking(self._total[content] - known), -np.inf)

        owners = np.where(self._whole, grammar.lhs[self._rules], NEW)

        def everywhere(i: int) -> tuple[Indices, int]:
            return np.flatnonzero((contents == content[i]) & (owners != label[i])), label[i]

        self._families.append((gains, everywhere))
        labels = (width[x] == 1) & (width[y] == 1) & (x < y)
        self.merges.append((self._item[x[labels]], self._item[y[labels]], saved[labels]))

    def _share(self) -> None:
        grammar, bits = self._grammar, self._label_bits
        a, b = _pairs(np.flatnonzero(self._whole), self._contents, self._counts)
        owners = grammar.lhs[self._rules].astype(np.int64)
        pairs = _Pairs(a, b, owners[a], owners[b], self._counts)
        x, y = pairs.first, pairs.second
        saved = pairs.add_up(grammar.rule_bits[self._rules[a]]) + pairs.pooled
        gains = saved - pooling(grammar.label_counts[y], pairs.first_counts) - 2 * bits
        gains = np.where(y == START, -np.inf, gains)
        self._families.append((gains, lambda pair: (pairs.firsts(pair), y[pair])))
        gains = saved - pooling(pairs.first_counts, pairs.second_counts) - 4 * bits
        gains = np.where(x < y, gains - self._new_label, -np.inf)
        self._families.append((gains, lambda pair: (pairs.both(pair), NEW)))
        labels = (x > START) & (x < y)
        self.merges.append((x[labels], y[labels], saved[labels]))


class _Pairs:
    """Pairs of runs `(a, b)`, grouped by two numbers that say what each of them is."""

    def __init__(self, a: Indices, b: Indices, x: Indices, y: Indices, counts: Floats) -> None:
        self._a, self._b = a, b
        self._groups, models = _number(x << 32 | y)
        self.first, self.second, self.sizes = x[models], y[models], np.bincount(self._groups)
        self.first_counts, self.second_counts = self.add_up(counts[a]), self.add_up(counts[b])
        self.pooled = self.add_up(pooling(counts[a], counts[b]))

    def add_up(self, values: Floats) -> Floats:
        return totals(self._groups, values)

    def firsts(self, group: int) -> Indices:
        return self._a[self._groups == group]

    def both(self, group: int) -> Indices:
        return np.append(self.firsts(group), self._b[self._groups == group])


def _group(groups: Indices, number: int) -> tuple[Indices, int]:
    return np.flatnonzero(groups == number), NEW


def _pairs(members: Indices, groups: Indices, counts: Floats) -> tuple[Indices, Indices]:
    """Pairs of members of one group, in both orders: each with the commonest few."""
    members = members[np.bincount(groups[members], minlength=len(groups))[groups[members]] > 1]
    members = members[np.lexsort((-counts[members], groups[members]))]
    leaders = groups[members].searchsorted(groups[members])
    partners = np.minimum(np.arange(len(members)) - leaders, _NEIGHBOURS)
    a, b = members.repeat(partners), members[runs(leaders, partners)[0]]
    return np.append(a, b), np.append(b, a)


def _number(keys: Keys | Indices) -> tuple[Indices, Indices]:
    """For each key its rank among the distinct keys, and for each of those a place that has it."""
    order = keys.argsort()
    ranked = keys[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = ranked[1:] != ranked[:-1]
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = is_first.cumsum() - 1
    return numbers, order[is_first]


def _scramble(values: Ids | Keys) -> Keys:
    bits = (values.astype(np.uint64) + np.uint64(_BASE)) * np.uint64(0xD6E8FEB86659FD93)
    return bits ^ bits >> np.uint64(29)


@cache
def _powers(count: int) -> tuple[Keys, Keys]:
    """Powers of the base and of its inverse, which make a run's hash a difference of two sums."""
    inverse = pow(_BASE, -1, 1 << 64)
    return np.full(count, _BASE, np.uint64).cumprod(), np.full(count, inverse, np.uint64).cumprod()
