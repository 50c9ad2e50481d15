"""Proposing trees by stepwise EM (Liang and Klein 2009) on a grammar of low rank.

The model has more labels than a true grammar is likely to, which is what lets EM find nesting.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Singles, batches, gather, offsets_of
from egi_cli.core.corpus import Corpus
from egi_cli.core.treebank import Treebank
from egi_cli.induction.induce.kernels.low_rank import (
    Chart,
    Spans,
    Weights,
    best_brackets,
    inside_outside,
)
from egi_cli.induction.induce.sample import Sample

_SPREAD = 2.0  # of the logarithms of the first weights
_LEANING = 10.0  # of half the labels to symbols, and of the others to slots
_FLOOR = np.float32(1e-6)  # of a weight, which keeps products clear of underflow
_ROWS_AT_ONCE = 4000

_RATE, _LAST_RATE, _LAST_STEPS = 0.7, 0.18, 0.15
_SHORTEST = 0.95  # of the messages are trained on
_TOKENS_PER_SYMBOL, _BATCH_TOKENS = 4, (300, 1500)
_MOST_SYMBOLS = 2000  # the rarer ones count as one
_HALF_TRUSTED = 2  # uses of a symbol in a batch


class Size(NamedTuple):
    labels: int
    slots: int
    steps: int

    def work(self, lengths: Indices) -> float:
        """About how many microseconds one start takes on messages of these lengths."""
        spans, splits = (lengths * (lengths + 1) / 2).sum(), (lengths**3 / 6).sum()
        products = spans * self.slots * (self.labels + 16) / 4000 + splits * self.slots / 2000
        return float(self.steps * _BATCH_TOKENS[0] * products / lengths.sum())


def propose_trees(
    sample: Sample, size: Size, rng: np.random.Generator, chained: bool = False
) -> Treebank:
    """Train a model from a random start, and parse the sample with it."""
    corpus, lengths = sample.corpus, sample.corpus.lengths
    uses = np.bincount(corpus.tokens, sample.repeats.repeat(lengths))
    ranks = np.minimum(np.argsort(np.argsort(-uses, kind="stable")), _MOST_SYMBOLS - 1)
    ranked = replace(corpus, tokens=ranks[corpus.tokens].astype(np.int32))
    shares = np.bincount(ranks, uses) / uses.sum()

    odds = sample.repeats * (
        lengths <= np.quantile(lengths.repeat(np.minimum(sample.repeats, 100)), _SHORTEST)
    )
    odds = odds / odds.sum()
    tokens = np.clip(_TOKENS_PER_SYMBOL * 2 ** -(shares @ np.log2(shares)), *_BATCH_TOKENS)
    batch = max(2, round(tokens / (odds @ lengths)))
    model = LowRankGrammar(shares, size.labels, size.slots, rng, chained)
    for step, rows in enumerate(rng.choice(len(odds), (size.steps, batch), p=odds)):
        rows = rows[np.argsort(-lengths[rows], kind="stable")]
        rate = _RATE if step < (1 - _LAST_STEPS) * size.steps else _LAST_RATE
        model.step(ranked.tokens[gather(corpus.offsets, rows)[0]], lengths[rows], rate)
    return replace(model.parse(ranked), corpus=corpus)


class LowRankGrammar:
    """A model under training. If `chained`, its trees are left-branching: a hidden Markov model.

    `shares` has the relative frequency of each symbol.
    """

    def __init__(
        self,
        shares: Floats,
        labels: int,
        slots: int,
        rng: np.random.Generator,
        chained: bool = False,
    ) -> None:
        def draw(rows: int, columns: int) -> Singles:
            weights = np.exp(_SPREAD * rng.standard_normal((rows, columns), np.float32))
            return weights / weights.sum(axis=1, keepdims=True)

        self.chained, self.labels, self.slots = chained, labels, slots
        leaning = np.where(np.arange(labels) % 2, _LEANING, 1 / _LEANING).astype(np.float32)
        emits = np.ascontiguousarray(draw(labels, len(shares)).T) * leaning
        self._shares = shares.astype(np.float32)
        self._counts = [draw(1, labels)[0], emits, draw(labels, slots), draw(2 * slots, labels)]
        self.weights = _normalise(*self._counts)
        self._chart = self._empty_chart(0)

    def step(self, tokens: Ids, lengths: Indices, rate: float) -> Floats:
        """Move the running counts towards those of these messages, and return their nats."""
        counts, nats = self.expected_counts(tokens, lengths)
        # A batch says little of a rare symbol, so its labels move less, and its share not at all.
        seen = counts[1].sum(axis=1, keepdims=True)
        expected = len(tokens) * self._shares[:, None]
        counts[1] *= expected / np.maximum(seen, 1)
        self._counts[1] *= expected / self._counts[1].sum(axis=1, keepdims=True)
        rates = rate, rate * seen / (seen + _HALF_TRUSTED), rate, rate
        for running, new, own_rate in zip(self._counts, counts, rates, strict=True):
            running += own_rate * (new - running)
        self.weights = _normalise(*self._counts)
        return nats

    def expected_counts(self, tokens: Ids, lengths: Indices) -> tuple[list[Singles], Floats]:
        """The uses of `starts`, `emits`, `picks` and `takes`, and each message's cost in nats.

        The messages come longest first.
        """
        spans, nats, starts, emits = self._fill(tokens, lengths)
        chart, wide = self._chart, slice(len(tokens), spans.rows[-1, -1])
        picks = chart.outer_labels[wide].T @ chart.slots[wide]
        takes = chart.outer_children[: wide.stop].T @ chart.labels[: wide.stop]
        gradients = starts, emits, picks, takes
        return [g * w for g, w in zip(gradients, self.weights, strict=False)], nats

    def parse(self, corpus: Corpus) -> Treebank:
        """The binary trees with the most expected brackets, each with its likeliest label."""
        offsets = offsets_of(2 * corpus.lengths - 1)
        labels, starts, ends = np.empty((3, offsets[-1]), np.int32)
        for rows in _in_batches(corpus.lengths, self.chained):
            tokens = corpus.tokens[gather(corpus.offsets, rows)[0]]
            spans, chart = self._fill(tokens, corpus.lengths[rows])[0], self._chart
            places, _ = gather(offsets, rows)
            nodes = np.empty((len(places), 3), np.int64)
            best_brackets(spans, chart.chances, np.empty_like(chart.exponents), nodes)
            chosen, starts[places], ends[places] = nodes.T
            labels[places] = (chart.labels[chosen] * chart.outer_labels[chosen]).argmax(axis=1)
        return Treebank(corpus, ("",) * self.labels, labels, starts, ends, offsets)

    def _fill(self, tokens: Ids, lengths: Indices) -> tuple[Spans, Floats, Singles, Singles]:
        counts = np.maximum(lengths + 1 - np.arange(lengths[0] + 1)[:, None], 0)
        counts[0] = 0
        if self.chained:
            counts[2:] = counts[2:] > 0
        counts = np.column_stack([np.zeros(len(counts), np.int64), counts])
        spans = Spans(tokens, lengths, counts.cumsum().reshape(counts.shape), self.chained)
        if spans.rows[-1, -1] > len(self._chart.exponents):
            self._chart = self._empty_chart(2 * spans.rows[-1, -1])
        nats = np.empty(len(lengths))
        starts, emits = np.zeros_like(self.weights.starts), np.zeros_like(self.weights.emits)
        inside_outside(self.weights, spans, self._chart, nats, starts, emits)
        return spans, nats, starts, emits

    def _empty_chart(self, rows: int) -> Chart:
        widths = 2 * [self.slots, self.labels, 2 * self.slots]
        a, b, c, d, e, f = (np.empty((rows, width), np.float32) for width in widths)
        return Chart(np.empty(rows, np.int64), a, b, c, d, e, f, np.empty(rows))


def _normalise(starts: Singles, emits: Singles, picks: Singles, takes: Singles) -> Weights:
    tiny = np.float32(1e-20)
    uses = emits.sum(axis=0) + picks.sum(axis=1) + tiny
    picks = np.maximum(picks / uses[:, None], _FLOOR)
    takes = np.maximum(takes / (takes.sum(axis=1, keepdims=True) + tiny), _FLOOR)
    starts, emits = np.maximum(starts / starts.sum(), _FLOOR), np.maximum(emits / uses, _FLOOR)
    return Weights(starts, emits, picks, takes, picks.T.copy(), takes.T.copy())


def _in_batches(lengths: Indices, chained: bool) -> Iterator[Indices]:
    """Row numbers, longest messages first, in batches whose charts are of about one size."""
    order = np.argsort(-lengths, kind="stable")
    sizes = 2 * lengths[order] if chained else lengths[order] * (lengths[order] + 1) // 2
    return (order[lo:hi] for lo, hi in batches(offsets_of(sizes), _ROWS_AT_ONCE))
