"""Reading a best parse off a chart of `BEST` scores, by finding again what gave each score."""

from egi_cli.chart.kernels.inside import score_at
from egi_cli.chart.kernels.semirings import BEST
from egi_cli.chart.kernels.storage import FULL, LANES, Chart, Productions, Weights, meet, splits
from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.grammar import START
from egi_cli.core.kernels import subkernel

TIE = 1e-9
"""Scores this close, in nats, are equal: the earlier rule wins, then the earlier split."""


@subkernel
def backtrace(
    chart: Chart,
    grammar: Productions,
    weights: Weights,
    message: Ids,
    lane: int,
    stack: Indices,
    nodes: Ids,
) -> int:
    """Write a message's nodes as `(production, start, end)`, in pre-order; return how many."""
    stack[0, 0], stack[0, 1], stack[0, 2] = START, 0, len(message)
    pending, written = 1, 0
    while pending:
        pending -= 1
        state, start, end = stack[pending, 0], stack[pending, 1], stack[pending, 2]
        position, width = start * chart.sizes[LANES] + lane, end - start
        goal = score_at(chart, BEST, state, width, position) - TIE
        production = _emission(grammar, weights, state, message[start], goal) if width == 1 else -1
        if production < 0:
            production, split = _explain(chart, grammar, weights, state, width, position, goal)
            if split < width:
                stack[pending, 0], stack[pending, 1] = grammar.rights[production], start + split
                pending += 1
            stack[pending, 0] = grammar.lefts[production]
            stack[pending, 1], stack[pending, 2] = start, start + split
            pending += 1
        if state < grammar.labels:
            if written == len(nodes):
                chart.sizes[FULL] = 1
                break
            nodes[written, 0], nodes[written, 1], nodes[written, 2] = production, start, end
            written += 1
    return written


@subkernel
def _emission(grammar: Productions, weights: Weights, state: int, symbol: int, goal: float) -> int:
    """The first lexical production of a state that reaches the goal, or -1."""
    for production in range(grammar.of_symbol[symbol], grammar.of_symbol[symbol + 1]):
        if grammar.parents[production] == state and weights.productions[production] >= goal:
            return production
    return -1


@subkernel
def _explain(
    chart: Chart,
    grammar: Productions,
    weights: Weights,
    state: int,
    width: int,
    position: int,
    goal: float,
) -> tuple[int, int]:
    """The first production of a state that reaches the goal, and the width of its first child."""
    scores = chart.scores
    for index in range(grammar.of_parent[state], grammar.of_parent[state + 1]):
        production = grammar.by_parent[index]
        child, needed = grammar.lefts[production], goal - weights.productions[production]
        left = chart.slots[child]
        if left < 0:
            continue
        if grammar.rights[production] < 0:
            if score_at(chart, BEST, child, width, position) >= needed:
                return production, width
            continue
        right = chart.slots[grammar.rights[production]]
        if right >= 0:
            first, last = splits(chart, left, right, width)
            for split in range(first, last):
                a, b, lo, hi = meet(chart, left, right, split, width, position, position + 1)
                if lo < hi and scores[a + position] + scores[b + position] >= needed:
                    return production, split
    raise AssertionError("a score in the chart has no derivation")
