"""The inside-outside algorithm for a grammar whose binary rules factor through *slots*.

A label picks a slot, and the slot picks its two children independently. So for each span

    slots    = Σ over splits of  left(first part) · right(second part), slot by slot
    labels   = picks · slots
    children = (left | right) = takes · labels

and the two products are matrix products over all the spans of one width in a batch. A span's
scores are scaled to about 1, and `exponents` has the power of two that was taken out.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.linalg  # noqa: F401  (Numba's matrix products use its BLAS, whose threads we limit)

from egi_cli.core.arrays import Floats, Ids, Indices, Singles
from egi_cli.core.kernels import kernel, subkernel

_REACH = 40  # a split this many powers of two under the best one is left out
_POWERS = np.exp2(np.arange(-_REACH, 127)).astype(np.float32)
_NEGLIGIBLE = 1e-6  # probability of a span that passes nothing down

_vectorised = partial(subkernel, forceinline=True, fastmath={"reassoc", "contract"})


class Weights(NamedTuple):
    starts: Singles  # labels
    emits: Singles  # symbols × labels
    picks: Singles  # labels × slots
    takes: Singles  # 2 · slots × labels: the left child's, then the right's
    picks_by_slot: Singles  # transposed copies
    takes_by_label: Singles


class Spans(NamedTuple):
    """A batch, longest message first. Span `i:i + w` of message `m` has the row `rows[w, m] + i`.

    If `chained`, the only wide spans are prefixes, which grow by one symbol at a time.
    """

    tokens: Ids  # also by row, since the spans of width 1 come first
    lengths: Indices
    rows: Indices
    chained: bool


class Chart(NamedTuple):
    """Inside and outside scores by row. Their product is a probability given the message."""

    exponents: Indices
    slots: Singles
    labels: Singles
    children: Singles
    outer_slots: Singles
    outer_labels: Singles
    outer_children: Singles
    chances: Floats  # that the span is a phrase


@kernel
def inside_outside(
    weights: Weights, spans: Spans, chart: Chart, nats: Floats, starts: Singles, emits: Singles
) -> None:
    """Fill the chart and each message's cost. Add the gradients of `starts` and `emits`."""
    rows, longest = spans.rows, spans.lengths[0]
    for row in range(len(spans.tokens)):
        chart.exponents[row] = 0
        for label in range(len(starts)):
            chart.labels[row, label] = weights.emits[spans.tokens[row], label]
    for width in range(1, longest + 1):
        lo, hi = rows[width, 0], rows[width, -1]
        if width > 1:
            _join(spans, chart, width)
            np.dot(chart.slots[lo:hi], weights.picks_by_slot, chart.labels[lo:hi])
        np.dot(chart.labels[lo:hi], weights.takes_by_label, chart.children[lo:hi])

    for row in range(rows[longest, -1]):
        for slot in range(chart.outer_children.shape[1]):
            chart.outer_children[row, slot] = 0
    for width in range(longest, 0, -1):
        lo, hi = rows[width, 0], rows[width, -1]
        np.dot(chart.outer_children[lo:hi], weights.takes, chart.outer_labels[lo:hi])
        for message in range(len(spans.lengths)):
            if spans.lengths[message] == width:
                nats[message] = _enter_root(weights, chart, rows[width, message], starts)
        if width > 1:
            np.dot(chart.outer_labels[lo:hi], weights.picks, chart.outer_slots[lo:hi])
            _pass_down(spans, chart, width)
    for row in range(len(spans.tokens)):
        for label in range(len(starts)):
            emits[spans.tokens[row], label] += chart.outer_labels[row, label]


@subkernel
def _enter_root(weights: Weights, chart: Chart, row: int, starts: Singles) -> float:
    total = 0.0
    for label in range(len(starts)):
        total += weights.starts[label] * chart.labels[row, label]
    for label in range(len(starts)):
        chart.outer_labels[row, label] = weights.starts[label] / total
        starts[label] += chart.labels[row, label] / total
    return -math.log(total) - chart.exponents[row] * math.log(2)


@subkernel
def _join(spans: Spans, chart: Chart, width: int) -> None:
    """Score the slots of all spans of one width."""
    rows, exponents, size = spans.rows, chart.exponents, chart.slots.shape[1]
    first = width - 1 if spans.chained else 1
    for message in range(len(spans.lengths)):
        for start in range(rows[width, message + 1] - rows[width, message]):
            row, top = rows[width, message] + start, -(1 << 60)
            for split in range(first, width):
                left, right = _parts(rows, message, start, split, width)
                top = max(top, exponents[left] + exponents[right])
            slots = chart.slots[row]
            for slot in range(size):
                slots[slot] = 0
            for split in range(first, width):
                left, right = _parts(rows, message, start, split, width)
                power = _REACH + exponents[left] + exponents[right] - top
                if power >= 0:
                    a, b = chart.children[left], chart.children[right, size:]
                    _add_products(slots, a, b, _POWERS[power])
            exponent = max(math.frexp(np.float64(_dot(slots, slots)) ** 0.5)[1], -100)
            factor = np.float32(math.ldexp(1.0, -exponent))
            for slot in range(size):
                slots[slot] *= factor
            exponents[row] = top + exponent


@subkernel
def _pass_down(spans: Spans, chart: Chart, width: int) -> None:
    """Add to the outside scores of the parts of all spans of one width."""
    rows, exponents, size = spans.rows, chart.exponents, chart.slots.shape[1]
    first = width - 1 if spans.chained else 1
    for message in range(len(spans.lengths)):
        for start in range(rows[width, message + 1] - rows[width, message]):
            row = rows[width, message] + start
            outer = chart.outer_slots[row]
            chart.chances[row] = _dot(outer, chart.slots[row])
            if chart.chances[row] < _NEGLIGIBLE:
                continue
            for split in range(first, width):
                left, right = _parts(rows, message, start, split, width)
                power = _REACH + exponents[left] + exponents[right] - exponents[row]
                if power >= 0:
                    a, b = chart.children[left], chart.children[right, size:]
                    _add_products(chart.outer_children[left], outer, b, _POWERS[power])
                    _add_products(chart.outer_children[right, size:], outer, a, _POWERS[power])


@_vectorised
def _parts(rows: Indices, message: int, start: int, split: int, width: int) -> tuple[int, int]:
    return rows[split, message] + start, rows[width - split, message] + start + split


@_vectorised
def _add_products(to: Singles, a: Singles, b: Singles, factor: np.float32) -> None:
    for i in range(min(len(a), len(b))):
        to[i] += a[i] * factor * b[i]


@_vectorised
def _dot(a: Singles, b: Singles) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def best_brackets(spans: Spans, chances: Floats, splits: Indices, nodes: Indices) -> None:
    """Write the binary trees with the most expected brackets, as `(row, start, end)` in pre-order.

    This overwrites `chances` with the sums over each span's best subtree.
    """
    rows, root = spans.rows, 0
    for row in range(len(spans.tokens)):
        chances[row] = 0
    for message in range(len(spans.lengths)):
        length = spans.lengths[message]
        for width in range(2, length + 1):
            for start in range(rows[width, message + 1] - rows[width, message]):
                row, best = rows[width, message] + start, -1.0
                for split in range(width - 1 if spans.chained else 1, width):
                    left, right = _parts(rows, message, start, split, width)
                    if not chances[left] + chances[right] <= best:
                        best, splits[row] = chances[left] + chances[right], split
                chances[row] += best
        # A binary subtree over w symbols has 2w − 1 nodes, which gives each child its place.
        nodes[root, 1], nodes[root, 2] = 0, length
        for node in range(root, root + 2 * length - 1):
            start, end = nodes[node, 1], nodes[node, 2]
            nodes[node, 0] = rows[end - start, message] + start
            if end - start > 1:
                split = splits[nodes[node, 0]]
                nodes[node + 1, 1], nodes[node + 1, 2] = start, start + split
                nodes[node + 2 * split, 1], nodes[node + 2 * split, 2] = start + split, end
        root += 2 * length - 1
