"""Proposing a flat grammar of noisy templates, such as `TOP -> P7 P7 P2 P9`.

A template is a row of slots. Each slot has a class of symbols, and templates share their classes.
The search starts from one template for each length and one class. Each round splits some of both,
runs EM at a falling temperature, and drops those that do not pay for their rules.
"""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from egi_cli.core.arrays import Floats, Indices, gather, offsets_of, row_numbers, totals
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.induce.folding import label_price
from egi_cli.induction.induce.kernels.mixture import Columns, Deal, Templates, deal
from egi_cli.induction.induce.sample import Sample

_COOLING = np.array([1, 1, 1, 0.9, 0.85, 0.8, 0.7, 0.6, 0.45, 0.3, 0.15, 0, 0])
# Each round draws one of each:
_HEATS, _GROWTHS, _PRESSURES = (0.6, 0.9, 1.2, 1.5), (0.03, 0.1, 0.3), (0.15, 0.3, 0.5)
_FEWEST_SPLITS = 8
_HOT_DISCOUNT = 0.9  # on the price of a symbol in a class, at temperature 1
_TEMPLATES_DROPPED, _CLASSES_DROPPED = 0.3, 0.15  # of those that lose, in one step
_WANDER = 1.003  # the search goes on from a result this much worse than its best
_MOST_CELLS = 2e7  # in a table of symbols by classes, or of columns by templates


class _Fit(NamedTuple):
    """Templates, in order of length, with the counts of the symbols in their slots."""

    offsets: Indices
    classes: Indices  # by slot
    slots: csr_array  # slots × symbols
    best: Indices  # template of each message

    @property
    def uses(self) -> Floats:
        return self.slots[self.offsets[:-1]].sum(axis=1)

    def class_counts(self) -> Floats:
        """Symbols × classes."""
        slots, classes = self.slots, self.classes.max() + 1
        cells = slots.indices * classes + self.classes[row_numbers(slots.indptr)]
        return totals(cells, slots.data, slots.shape[1] * classes).reshape(-1, classes)


class TemplateSearch:
    """Improves templates a `step` at a time. `best` is the shortest grammar so far."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        corpus = self._corpus = sample.corpus
        self.work, self.steps_without_gain = 0.0, 0
        self._rng, self._repeats = rng, sample.repeats.astype(np.float64)
        self._owners, lengths = row_numbers(corpus.offsets), corpus.lengths
        self._positions = corpus.positions
        self._messages_by_length = np.bincount(lengths)
        sizes = lengths.max() + 1, lengths.max(), len(corpus.symbols)
        keys = np.ravel_multi_index((lengths[self._owners], self._positions, corpus.tokens), sizes)
        keys, of_token = np.unique(keys, return_inverse=True)
        by_column = map(np.ascontiguousarray, np.unravel_index(keys, sizes))
        self._columns = Columns(of_token, corpus.offsets, self._repeats, *by_column)
        kinds, best = np.unique(lengths, return_inverse=True)
        self._fit = self._count(offsets_of(kinds), np.zeros(kinds.sum(), np.int64), best)
        self.best = self._current = self._grammar(self._fit)

    def copy(self, rng: np.random.Generator) -> "TemplateSearch":
        """A search that goes on from here in its own way."""
        other = copy.copy(self)
        other._rng = rng
        return other

    def step(self) -> None:
        """Grow and prune once. The result is kept unless it is clearly worse."""
        heat, growth, pressure = map(self._rng.choice, (_HEATS, _GROWTHS, _PRESSURES))
        if self.steps_without_gain == 0:
            growth = max(2 * growth, _GROWTHS[-1])
        fit = self._choose_classes(self._split_templates(self._fit, growth), growth=growth)
        for step, temperature in enumerate(heat * _COOLING):
            prune = 2 <= step < len(_COOLING) - 1
            fit = self._choose_classes(self._deal(fit, temperature, pressure, prune), prune=prune)
        grammar = self._grammar(fit)
        self.steps_without_gain += 1
        if grammar.bits < _WANDER * self.best.bits:
            self._fit, self._current = fit, grammar
        if grammar.bits < self.best.bits - 1:
            self.best, self.steps_without_gain = grammar, 0

    @property
    def _symbol_price(self) -> float:
        return self._current.label_bits + math.log2(len(self._corpus.symbols))

    def _count(self, offsets: Indices, classes: Indices, best: Indices) -> _Fit:
        """Count each message for its template alone."""
        cells = self._slots_of_tokens(offsets, best), self._corpus.tokens
        shape = len(classes), len(self._corpus.symbols)
        self.work += 0.05 * len(self._owners)
        return _Fit(offsets, classes, csr_array((self._repeats[self._owners], cells), shape), best)

    def _slots_of_tokens(self, offsets: Indices, rows: Indices) -> Indices:
        return offsets[rows][self._owners] + self._positions

    def _split_templates(self, fit: _Fit, growth: float) -> _Fit:
        """Draw two members of some templates, and move those more like the first to a copy."""
        tokens, owners, templates = self._corpus.tokens, self._owners, len(fit.offsets) - 1
        if templates * len(self._columns.lengths) > _MOST_CELLS * len(set(np.diff(fit.offsets))):
            return fit
        classes = fit.classes[self._slots_of_tokens(fit.offsets, fit.best)]
        bits = _symbol_bits(fit.class_counts(), 0)[tokens, classes] + 1e-3
        sizes = np.bincount(fit.best, minlength=templates)
        costs = totals(fit.best[owners], bits * self._repeats[owners], templates)
        chosen = np.zeros(templates, bool)
        chosen[self._draw(costs * (sizes > 1), max(growth * templates, _FEWEST_SPLITS))] = True
        members = np.argsort(fit.best + self._rng.random(len(fit.best)))
        firsts, leaning = offsets_of(sizes)[fit.best], np.zeros(len(fit.best))
        for sign, seeds in (1, firsts), (-1, firsts + chosen[fit.best]):
            model = tokens[self._slots_of_tokens(self._corpus.offsets, members[seeds])]
            leaning += sign * np.bincount(owners, (model == tokens) * bits)
        slots, offsets = gather(fit.offsets, np.arange(templates).repeat(1 + chosen))
        best = offsets_of(1 + chosen)[fit.best] + (chosen[fit.best] & (leaning > 0))
        return self._count(offsets, fit.classes[slots], best)

    def _deal(self, fit: _Fit, temperature: float, pressure: float, prune: bool) -> _Fit:
        """Deal the messages out again; then perhaps drop templates that do not pay."""
        columns, lengths, uses = self._columns, np.diff(fit.offsets), fit.uses
        prices = self._current.label_bits * (lengths + 1)
        choice = np.log2(uses.sum() / np.maximum(uses, 1e-3))
        choice += pressure * temperature * prices / np.maximum(uses, 1)
        firsts = lengths.searchsorted(np.arange(len(self._messages_by_length) + 1))
        rivals = np.diff(firsts)
        cells = offsets_of(rivals[columns.lengths])
        tables = np.empty(cells[-1], np.int32), np.zeros(cells[-1], np.float32)
        by_template = np.zeros(len(lengths)), np.empty(len(lengths), np.int32)
        found = Deal(cells, *tables, np.empty_like(fit.best), *by_template)
        price = self._symbol_price * (1 - _HOT_DISCOUNT * min(temperature, 1))
        bits = _symbol_bits(fit.class_counts(), price)
        deal(columns, Templates(firsts, fit.offsets, fit.classes, choice), bits, temperature, found)
        tokens = self._messages_by_length * np.arange(len(rivals))
        self.work += 250 + (4 * cells[-1] + tokens @ (rivals / 12 + 6)) / 1000

        members = np.bincount(found.best, self._repeats, len(lengths))
        kept = members > 0
        if prune:  # the templates that are left also inherit its probability
            losses = (prices + members / math.log(2) - found.regrets)[kept]
            kept[np.flatnonzero(kept)[_worst(losses, _TEMPLATES_DROPPED, lengths[kept])]] = False
        filled = np.flatnonzero(found.counts)
        column = cells.searchsorted(filled, "right") - 1
        template = firsts[columns.lengths[column]] + filled - cells[column]
        places = fit.offsets[template] + columns.positions[column], columns.symbols[column]
        table = csr_array((found.counts[filled].astype(np.float64), places), fit.slots.shape)
        slots, offsets = gather(fit.offsets, np.flatnonzero(kept))
        return _Fit(offsets, fit.classes[slots], table[slots], (kept.cumsum() - 1)[found.best])

    def _choose_classes(self, fit: _Fit, growth: float = 0, prune: bool = False) -> _Fit:
        """Give each slot the class that suits it, perhaps a new one; drop some that do not pay."""
        counts = fit.class_counts()
        bits = _symbol_bits(counts, self._symbol_price)
        if growth and max(fit.slots.shape) * counts.shape[1] < _MOST_CELLS:
            new = self._new_classes(fit, counts, bits, 1 + growth * counts.shape[1])
            bits = np.column_stack([bits, _symbol_bits(new, self._symbol_price)])
        costs = fit.slots @ bits
        self.work += (
            150 + bits.shape[1] * (fit.slots.nnz / 3 + 2 * len(costs) + 20 * len(bits)) / 1000
        )
        classes = costs.argmin(axis=1)
        if prune and costs.shape[1] > 1:
            others = costs.copy()
            others[np.arange(len(classes)), classes] = np.inf
            regrets = np.bincount(classes, others.min(axis=1) - costs.min(axis=1), costs.shape[1])
            symbols = np.minimum(counts, 1).sum(axis=0)
            losses = label_price(self._current) + self._symbol_price * symbols - regrets
            costs[:, _worst(losses, _CLASSES_DROPPED, np.zeros(len(losses), np.int64))] = np.inf
            classes = costs.argmin(axis=1)
        return fit._replace(classes=(np.cumsum(np.bincount(classes) > 0) - 1)[classes])

    def _new_classes(self, fit: _Fit, counts: Floats, bits: Floats, wanted: float) -> Floats:
        """Counts for classes that lie between a slot and the class that suits it badly."""
        slots, sizes = fit.slots, fit.slots.sum(axis=1)
        owners = row_numbers(slots.indptr)
        excess = bits[slots.indices, fit.classes[owners]] - np.log2(sizes[owners] / slots.data)
        seeds = self._draw(totals(owners, slots.data * excess - 1, len(sizes)), wanted)
        parents = counts[:, fit.classes[seeds]]
        return slots[seeds].toarray().T / sizes[seeds] * parents.sum(axis=0) + parents / 2

    def _draw(self, weights: Floats, count: float) -> Indices:
        """Up to `count` of the places with positive weights, the heavier the likelier."""
        drawn = np.argsort(-weights / self._rng.exponential(size=len(weights)))[: int(count)]
        return drawn[weights[drawn] > 0]

    def _grammar(self, fit: _Fit) -> CountedGrammar:
        fit = self._count(fit.offsets, fit.classes, fit.best)
        counts = fit.class_counts().T
        classes, symbols = np.nonzero(counts)
        tops = np.full(len(fit.offsets) - 1, START, np.int32), fit.classes.astype(np.int32) + 1
        words = classes + 1, ~symbols, np.ones_like(symbols), counts[classes, symbols]
        templates = CountedGrammar(self._corpus.symbols, *tops, fit.offsets, fit.uses)
        return templates.extended(*words).pooled()


def _worst(losses: Floats, share: float, groups: Indices) -> Indices:
    """A share of those that lose, the worst first, but never the best of a group."""
    order = np.lexsort((losses, groups))
    losing = order[1:][(np.diff(groups[order]) == 0) & (losses[order[1:]] > 0)]
    return losing[np.argsort(-losses[losing], kind="stable")[: math.ceil(share * len(losing))]]


def _symbol_bits(counts: Floats, price: float) -> Floats:
    """The cost of one use of each symbol in each class, with its share of the rule's price."""
    known = np.maximum(counts, 1)
    return np.log2(np.maximum(counts.sum(axis=0), 1) / known) + price / known
