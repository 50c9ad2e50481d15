"""The binarised grammar and the chart, as kernels see them. Ranges are half-open."""

from functools import partial
from typing import NamedTuple

from egi_cli.chart.kernels.semirings import clear
from egi_cli.core.arrays import Floats, Indices
from egi_cli.core.kernels import subkernel

OPENS, CLOSES = 1, 2
"""Anchors: flags of a state that can only begin, or only end, a message."""


class Productions(NamedTuple):
    """Binary productions sorted by their children, then lexical ones by symbol, then unary ones.

    They rewrite *states*: the grammar's labels, then those that binarising added.
    """

    parents: Indices
    lefts: Indices  # the only child of a unary production
    rights: Indices  # -1 unless binary
    pairs_of_left: Indices  # a *pair* is a distinct right side; offsets by left child
    pair_rights: Indices
    pair_anchors: Indices  # those that all its parents have
    of_pair: Indices  # offsets of the productions of each pair
    of_symbol: Indices  # offsets of the productions of each symbol; the unary ones follow
    by_parent: Indices  # all but the lexical productions
    of_parent: Indices  # offsets into that
    anchors: Indices
    reach: Indices  # no right sibling of the state is wider than this
    labels: int


class Weights(NamedTuple):
    """Probabilities in one semiring, with the steps that close a span under unary rules."""

    semiring: int
    productions: Floats
    step_parents: Indices
    step_children: Indices
    steps: Floats


class Chart(NamedTuple):
    """The scores of one block, whose messages are its *lanes*.

    A span's *position* is `start * lanes + lane`. Each state that the block reaches gets a *slot*,
    and `rows[slot, width]` is `(base, lo, hi)`: the score at a position from `lo` to `hi` is
    `scores[base + position]`, and any other is zero. `scores` begins with a scratch row, whose
    base is 0. When rules are counted, its second half mirrors the first with outside scores.
    """

    scores: Floats
    rows: Indices
    slots: Indices  # by state; -1 if it has none
    states: Indices  # by slot, as are the next two
    narrowest: Indices
    widest: Indices
    sizes: Indices  # indexed by the names below


LENGTH, LANES, SLOTS, USED, CAPACITY, WORK, FULL = range(7)


@subkernel
def reset(chart: Chart, length: int, lanes: int) -> None:
    """Empty the chart for a new block."""
    sizes = chart.sizes
    for slot in range(sizes[SLOTS]):
        chart.slots[chart.states[slot]] = -1
    sizes[LENGTH], sizes[LANES], sizes[SLOTS], sizes[USED] = length, lanes, 0, length * lanes


@subkernel
def allowed(chart: Chart, anchors: int, width: int) -> tuple[int, int]:
    """The positions at which something with these anchors can have this width."""
    lanes = chart.sizes[LANES]
    last = (chart.sizes[LENGTH] - width) * lanes
    return (last if anchors & CLOSES else 0), (0 if anchors & OPENS else last) + lanes


@subkernel
def find_row(chart: Chart, state: int, width: int) -> tuple[int, int, int]:
    """A state's `(base, lo, hi)` at a width; `lo == hi` if it has no row."""
    slot = chart.slots[state]
    if slot < 0 or not chart.narrowest[slot] <= width <= chart.widest[slot]:
        return 0, 0, 0
    return chart.rows[slot, width, 0], chart.rows[slot, width, 1], chart.rows[slot, width, 2]


@subkernel
def extend_row(
    chart: Chart, semiring: int, state: int, anchors: int, width: int, lo: int, hi: int
) -> int:
    """Make a row cover `lo` to `hi`, and return its base. Widths must come in rising order.

    When the chart is out of room this sets `FULL` and returns the scratch row.
    """
    rows, sizes = chart.rows, chart.sizes
    slot = chart.slots[state]
    if slot < 0 or chart.widest[slot] < width:
        first, last = allowed(chart, anchors, width)
        if sizes[USED] + last - first > sizes[CAPACITY] or sizes[SLOTS] == len(rows):
            sizes[FULL] = 1
            return 0
        if slot < 0:
            slot = chart.slots[state] = sizes[SLOTS]
            sizes[SLOTS] += 1
            chart.states[slot], chart.narrowest[slot], chart.widest[slot] = state, width, width
        for skipped in range(chart.widest[slot] + 1, width):
            rows[slot, skipped, 0] = rows[slot, skipped, 1] = rows[slot, skipped, 2] = 0
        chart.widest[slot] = width
        rows[slot, width, 0] = sizes[USED] - first
        rows[slot, width, 1] = rows[slot, width, 2] = lo
        sizes[USED] += last - first
    base = rows[slot, width, 0]
    if lo < rows[slot, width, 1]:
        clear(semiring, chart.scores, base + lo, base + rows[slot, width, 1])
        rows[slot, width, 1] = lo
    if hi > rows[slot, width, 2]:
        clear(semiring, chart.scores, base + rows[slot, width, 2], base + hi)
        rows[slot, width, 2] = hi
    return base


@partial(subkernel, forceinline=True)
def pairs_from(chart: Chart, grammar: Productions, left: int, width: int) -> tuple[int, int]:
    """The range of pairs that a slot begins, or an empty one if none of them can be this wide."""
    state = chart.states[left]
    if not chart.narrowest[left] < width <= chart.widest[left] + grammar.reach[state]:
        return 0, 0
    return grammar.pairs_of_left[state], grammar.pairs_of_left[state + 1]


@subkernel
def splits(chart: Chart, left: int, right: int, width: int) -> tuple[int, int]:
    """The range of widths that the left of two slots can have when together they span `width`."""
    first = max(chart.narrowest[left], width - chart.widest[right])
    return first, min(chart.widest[left], width - chart.narrowest[right]) + 1


@subkernel
def meet(
    chart: Chart, left: int, right: int, split: int, width: int, lo: int, hi: int
) -> tuple[int, int, int, int]:
    """Line up the rows of two slots at a split.

    Returns the bases of both as seen from the parent's positions, and the part of `lo` to `hi`
    that both cover.
    """
    rows, rest, shift = chart.rows, width - split, split * chart.sizes[LANES]
    lo = max(lo, rows[left, split, 1], rows[right, rest, 1] - shift)
    hi = min(hi, rows[left, split, 2], rows[right, rest, 2] - shift)
    return rows[left, split, 0], rows[right, rest, 0] + shift, lo, hi
