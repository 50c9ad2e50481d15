"""Random derivations of a PCFG, from the top down."""

from typing import NamedTuple

from numpy.random import Generator

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel, subkernel

_PATIENCE = 30_000_000  # rule applications in a row that may lead to no message
_CYCLE_STEPS = 100_000  # unary rules in a row, past the longest chain, that count as endless


class Rules(NamedTuple):
    """Rules sorted by label, with running totals of each label's probabilities."""

    of_label: Indices
    cumulative: Floats
    rhs: Ids
    offsets: Indices


@kernel
def derive(
    rules: Rules, rng: Generator, stack: Ids, tokens: Ids, lengths: Indices
) -> tuple[int, int]:
    """Draw messages while there is room for them; return how many were drawn and dropped."""
    drawn = dropped = used = wasted = 0
    while drawn < len(lengths) and used + len(stack) <= len(tokens) and wasted < _PATIENCE:
        stack[0] = START
        pending, length, unary = 1, 0, 0
        while pending:
            item = stack[pending - 1]
            if item < 0:
                tokens[used + length] = ~item
                pending, length, unary = pending - 1, length + 1, 0
                continue
            rule = _choose(rules, item, rng.random())
            first, last = rules.offsets[rule], rules.offsets[rule + 1]
            wasted, unary = wasted + 1, unary + 1 if last - first == 1 else 0
            # Every pending item will give at least one symbol.
            too_long = length + pending - 1 + last - first > len(stack)
            if too_long or unary > len(rules.of_label) + _CYCLE_STEPS:
                break
            pending -= 1
            for child in range(last - 1, first - 1, -1):
                stack[pending] = rules.rhs[child]
                pending += 1
        if pending:
            dropped += 1
        else:
            lengths[drawn] = length
            drawn, used, wasted = drawn + 1, used + length, 0
    return drawn, dropped


@subkernel
def _choose(rules: Rules, label: int, uniform: float) -> int:
    """The rule of a label that a number from 0 to 1 falls on, by bisection."""
    low, high = rules.of_label[label], rules.of_label[label + 1]
    point = rules.cumulative[low] + uniform * (rules.cumulative[high] - rules.cumulative[low])
    while high - low > 1:
        middle = (low + high) // 2
        if rules.cumulative[middle] <= point:
            low = middle
        else:
            high = middle
    return low
