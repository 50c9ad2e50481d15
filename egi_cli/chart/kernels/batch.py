"""The entry points. Each takes equally long messages as rows, and parses them `lanes` at a time.

They stop early if the chart becomes `FULL`, and the caller tries again with a larger one.
"""

import math
from typing import NamedTuple

from egi_cli.chart.kernels.backtrace import backtrace
from egi_cli.chart.kernels.inside import fill, score_at
from egi_cli.chart.kernels.outside import count
from egi_cli.chart.kernels.storage import FULL, Chart, Productions, Weights
from egi_cli.core.arrays import Floats, Ids, Indices, Mask
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel


class Trees(NamedTuple):
    """Room for the best parses of a batch, and for the work of finding them."""

    nodes: Ids
    sizes: Indices
    stack: Indices


@kernel
def parse_batch(
    chart: Chart,
    grammar: Productions,
    weights: Weights,
    messages: Ids,
    lanes: int,
    totals: Floats,
    trees: Trees | None,
) -> None:
    """Score each message. Given `trees`, also write the best parses there."""
    written = 0
    for first in range(0, len(messages), lanes):
        block = messages[first : first + lanes]
        fill(chart, grammar, weights, block)
        for lane in range(len(block)):
            if chart.sizes[FULL]:
                return
            row = first + lane
            totals[row] = score_at(chart, weights.semiring, START, block.shape[1], lane)
            if trees is not None and totals[row] > -math.inf:
                room = trees.stack, trees.nodes[written:]
                trees.sizes[row] = backtrace(chart, grammar, weights, block[lane], lane, *room)
                written += trees.sizes[row]


@kernel
def count_batch(
    chart: Chart,
    grammar: Productions,
    weights: Weights,
    messages: Ids,
    lanes: int,
    totals: Floats,
    repeats: Floats,
    counts: Floats,
) -> None:
    """Score each message, and add up the expected count of each production."""
    for first in range(0, len(messages), lanes):
        block = messages[first : first + lanes]
        fill(chart, grammar, weights, block)
        if chart.sizes[FULL]:
            return
        for lane in range(len(block)):
            totals[first + lane] = score_at(chart, weights.semiring, START, block.shape[1], lane)
        count(chart, grammar, weights, block, repeats[first : first + lanes], counts)


@kernel
def spread(marked: Mask, offsets: Indices, targets: Indices, stack: Indices) -> None:
    """Mark all that can be reached from the marked vertices of a graph."""
    pending = 0
    for vertex in range(len(marked)):
        if marked[vertex]:
            stack[pending] = vertex
            pending += 1
    while pending:
        pending -= 1
        vertex = stack[pending]
        for edge in range(offsets[vertex], offsets[vertex + 1]):
            if not marked[targets[edge]]:
                marked[targets[edge]] = True
                stack[pending] = targets[edge]
                pending += 1
