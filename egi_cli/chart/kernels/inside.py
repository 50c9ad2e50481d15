"""The CKY recurrence, from narrow spans to wide ones, in any semiring."""

from functools import partial

from egi_cli.chart.kernels.semirings import add_products, add_scaled, clear, plus, zero
from egi_cli.chart.kernels.storage import (
    FULL,
    SLOTS,
    WORK,
    Chart,
    Productions,
    Weights,
    allowed,
    extend_row,
    find_row,
    meet,
    pairs_from,
    reset,
    splits,
)
from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.kernels import subkernel

_LOOP_WORK = 100  # starting a loop takes about as long as this many of its steps


@subkernel
def fill(chart: Chart, grammar: Productions, weights: Weights, block: Ids) -> None:
    """Score every span of a block of messages, shaped `(lanes, length)`."""
    lanes, length = block.shape
    semiring = weights.semiring
    reset(chart, length, lanes)
    for width in range(1, length + 1):
        if width == 1:
            _apply_lexical(chart, grammar, weights, block)
        else:
            _apply_binary(chart, grammar, weights, width)
        for step in range(len(weights.steps)):
            base, lo, hi = find_row(chart, weights.step_children[step], width)
            if lo < hi:
                parent, weight = weights.step_parents[step], weights.steps[step]
                _add_row(chart, semiring, grammar.anchors, parent, width, weight, base, lo, hi)
        if chart.sizes[FULL]:
            return


@subkernel
def _apply_lexical(chart: Chart, grammar: Productions, weights: Weights, block: Ids) -> None:
    lanes, length = block.shape
    semiring, scores = weights.semiring, chart.scores
    for position in range(length * lanes):
        symbol = block[position % lanes, position // lanes]
        for production in range(grammar.of_symbol[symbol], grammar.of_symbol[symbol + 1]):
            parent, weight = grammar.parents[production], weights.productions[production]
            anchors = grammar.anchors[parent]
            lo, hi = allowed(chart, anchors, 1)
            if lo <= position < hi:
                base = extend_row(chart, semiring, parent, anchors, 1, position, position + 1)
                scores[base + position] = plus(semiring, scores[base + position], weight)


@subkernel
def _apply_binary(chart: Chart, grammar: Productions, weights: Weights, width: int) -> None:
    semiring = weights.semiring
    for left in range(chart.sizes[SLOTS]):
        first_pair, last_pair = pairs_from(chart, grammar, left, width)
        for pair in range(first_pair, last_pair):
            lo, hi = join(chart, grammar, semiring, left, pair, width)
            if lo == hi:
                continue
            for production in range(grammar.of_pair[pair], grammar.of_pair[pair + 1]):
                parent, weight = grammar.parents[production], weights.productions[production]
                _add_row(chart, semiring, grammar.anchors, parent, width, weight, 0, lo, hi)


@partial(subkernel, forceinline=True)
def join(
    chart: Chart, grammar: Productions, semiring: int, left: int, pair: int, width: int
) -> tuple[int, int]:
    """Sum a pair's scores over all splits, in the scratch row, and return that row's extent."""
    scores, right = chart.scores, chart.slots[grammar.pair_rights[pair]]
    if right < 0:
        return 0, 0
    first, last = splits(chart, left, right, width)
    if first >= last:
        return 0, 0
    floor, ceiling = allowed(chart, grammar.pair_anchors[pair], width)
    lo = hi = 0
    for split in range(first, last):
        a, b, start, end = meet(chart, left, right, split, width, floor, ceiling)
        if start < end:
            if lo == hi:
                lo = hi = start
            clear(semiring, scores, start, lo)
            clear(semiring, scores, hi, end)
            lo, hi = min(lo, start), max(hi, end)
            add_products(semiring, scores, start, a + start, b + start, end - start)
            chart.sizes[WORK] += _LOOP_WORK + end - start
    nothing = zero(semiring)
    while lo < hi and scores[lo] == nothing:
        lo += 1
    while lo < hi and scores[hi - 1] == nothing:
        hi -= 1
    return lo, hi


@partial(subkernel, forceinline=True)
def _add_row(
    chart: Chart,
    semiring: int,
    anchors: Indices,
    parent: int,
    width: int,
    weight: float,
    base: int,
    lo: int,
    hi: int,
) -> None:
    """Add the row `(base, lo, hi)`, times a weight, to a parent's, where its anchors allow."""
    floor, ceiling = allowed(chart, anchors[parent], width)
    lo, hi = max(lo, floor), min(hi, ceiling)
    if lo < hi:
        to = extend_row(chart, semiring, parent, anchors[parent], width, lo, hi)
        add_scaled(semiring, chart.scores, to + lo, base + lo, weight, hi - lo)
        chart.sizes[WORK] += _LOOP_WORK + hi - lo


@subkernel
def score_at(chart: Chart, semiring: int, state: int, width: int, position: int) -> float:
    base, lo, hi = find_row(chart, state, width)
    return chart.scores[base + position] if lo <= position < hi else zero(semiring)
