"""Expected counts: the inside pass run backwards, from wide spans to narrow ones.

The outside score of whatever is at `scores[i]` is at `scores[i + CAPACITY]`. It is already
divided by its message's probability, so outside times inside is an expected count.
"""

import math

from egi_cli.chart.kernels.inside import join, score_at
from egi_cli.chart.kernels.semirings import (
    INSIDE,
    SMALLEST_TRUSTED,
    add_products,
    add_scaled,
    clear,
    expectation,
    times,
)
from egi_cli.chart.kernels.storage import (
    CAPACITY,
    SLOTS,
    USED,
    Chart,
    Productions,
    Weights,
    find_row,
    meet,
    pairs_from,
    splits,
)
from egi_cli.core.arrays import Floats, Ids
from egi_cli.core.grammar import START
from egi_cli.core.kernels import subkernel


@subkernel
def count(
    chart: Chart,
    grammar: Productions,
    weights: Weights,
    block: Ids,
    repeats: Floats,
    counts: Floats,
) -> None:
    """Add the expected counts in a filled block, whose messages occur `repeats` times."""
    lanes, length = block.shape
    semiring, outside = weights.semiring, chart.sizes[CAPACITY]
    clear(semiring, chart.scores, outside, outside + chart.sizes[USED])
    roots = outside + find_row(chart, START, length)[0]
    for lane in range(lanes):
        total = score_at(chart, semiring, START, length, lane)
        if semiring == INSIDE and total >= SMALLEST_TRUSTED:
            chart.scores[roots + lane] = repeats[lane] / total
        elif semiring != INSIDE and total > -math.inf:
            chart.scores[roots + lane] = math.log(repeats[lane]) - total
    for width in range(length, 0, -1):
        _count_unary(chart, grammar, weights, width, counts)
        _count_binary(chart, grammar, weights, width, counts)
    _count_lexical(chart, grammar, weights, block, counts)


@subkernel
def _count_unary(
    chart: Chart, grammar: Productions, weights: Weights, width: int, counts: Floats
) -> None:
    semiring, scores, outside = weights.semiring, chart.scores, chart.sizes[CAPACITY]
    for step in range(len(weights.steps) - 1, -1, -1):
        a, b, size = _overlap(chart, weights.step_parents[step], weights.step_children[step], width)
        if size > 0:
            add_scaled(semiring, scores, outside + b, outside + a, weights.steps[step], size)
    for production in range(grammar.of_symbol[-1], len(counts)):
        a, b, size = _overlap(chart, grammar.parents[production], grammar.lefts[production], width)
        if size > 0:
            weight = weights.productions[production]
            counts[production] += expectation(semiring, scores, outside + a, b, weight, size)


@subkernel
def _overlap(chart: Chart, parent: int, child: int, width: int) -> tuple[int, int, int]:
    """Where the positions that two rows share begin in each, and how many there are."""
    b, b_lo, b_hi = find_row(chart, child, width)
    if b_lo == b_hi:
        return 0, 0, 0
    a, a_lo, a_hi = find_row(chart, parent, width)
    lo = max(a_lo, b_lo)
    return a + lo, b + lo, min(a_hi, b_hi) - lo


@subkernel
def _count_binary(
    chart: Chart, grammar: Productions, weights: Weights, width: int, counts: Floats
) -> None:
    semiring, scores, outside = weights.semiring, chart.scores, chart.sizes[CAPACITY]
    for left in range(chart.sizes[SLOTS]):
        first_pair, last_pair = pairs_from(chart, grammar, left, width)
        for pair in range(first_pair, last_pair):
            lo, hi = join(chart, grammar, semiring, left, pair, width)
            if lo == hi:
                continue
            # The scratch row now has the pair's inside scores; gather its outside scores.
            clear(semiring, scores, outside + lo, outside + hi)
            for production in range(grammar.of_pair[pair], grammar.of_pair[pair + 1]):
                base, start, end = find_row(chart, grammar.parents[production], width)
                start, weight = max(start, lo), weights.productions[production]
                above, size = outside + base + start, min(end, hi) - start
                counts[production] += expectation(semiring, scores, above, start, weight, size)
                add_scaled(semiring, scores, outside + start, above, weight, size)
            right = chart.slots[grammar.pair_rights[pair]]
            first, last = splits(chart, left, right, width)
            for split in range(first, last):
                a, b, start, end = meet(chart, left, right, split, width, lo, hi)
                a, b, above, size = a + start, b + start, outside + start, end - start
                add_products(semiring, scores, outside + a, above, b, size)
                add_products(semiring, scores, outside + b, above, a, size)


@subkernel
def _count_lexical(
    chart: Chart, grammar: Productions, weights: Weights, block: Ids, counts: Floats
) -> None:
    lanes, length = block.shape
    semiring, outside = weights.semiring, chart.sizes[CAPACITY]
    for position in range(length * lanes):
        symbol = block[position % lanes, position // lanes]
        for production in range(grammar.of_symbol[symbol], grammar.of_symbol[symbol + 1]):
            base, lo, hi = find_row(chart, grammar.parents[production], 1)
            if lo <= position < hi:
                above = chart.scores[outside + base + position]
                share = times(semiring, above, weights.productions[production])
                counts[production] += share if semiring == INSIDE else math.exp(share)
