"""Closing a span's scores under unary rules, chains and cycles included.

The scores satisfy `x = direct + P x`, where `P` holds the unary rules. Gaussian elimination, which
works for maxima as well as sums, turns that into a fixed list of steps of the form
`x[parent] += weight * x[child]`. It works on log probabilities, since chains can be long.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from egi_cli.chart.kernels.backtrace import TIE
from egi_cli.core.arrays import Mask
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.grammar import Grammar

Step = tuple[int, int, float]
"""A parent, a child and a log weight."""


def closure_steps(grammar: Grammar, rules: Iterable[Step], *, summed: bool) -> list[Step]:
    """The steps that sum over all chains of these unary rules, or else take the best chain."""
    plus: Callable[[float, float], float] = np.logaddexp if summed else max
    children: dict[int, dict[int, float]] = defaultdict(dict)
    parents: dict[int, set[int]] = defaultdict(set)

    def link(parent: int, child: int, weight: float) -> None:
        children[parent][child] = plus(children[parent].get(child, -math.inf), weight)
        parents[child].add(parent)

    for rule in rules:
        link(*rule)
    forward: list[Step] = []
    backward: list[Step] = []
    # Labels with few neighbours go first, which keeps the number of new links small.
    for label in sorted({*children, *parents}, key=lambda x: (len(children[x]), x)):
        below = children.pop(label)
        loop = below.pop(label, -math.inf)
        if loop > -10 * TIE:
            _refuse_if_productive(grammar, label)
        elif summed and loop > -math.inf:
            star = -math.log(-math.expm1(loop))  # 1 + loop + loop² + …
            forward.append((label, label, loop + star))
            below = {child: weight + star for child, weight in below.items()}
        for parent in sorted(filter(children.__contains__, parents[label])):
            above = children[parent].pop(label)
            forward.append((parent, label, above))
            for child, weight in below.items():
                link(parent, child, above + weight)
        backward += [(label, child, weight) for child, weight in below.items()]
    return forward + backward[::-1]


def _refuse_if_productive(grammar: Grammar, label: int) -> None:
    """A certain cycle is harmless if it derives nothing; otherwise its sum has no limit."""
    if _productive(grammar)[label]:
        raise EgiError(
            f"the unary rules of {quote(grammar.labels[label])} lead back to it with probability 1,"
            " though it has other rules; make each label's probabilities sum to 1"
        )


def _productive(grammar: Grammar) -> Mask:
    """Which labels derive some message."""
    productive = np.zeros(len(grammar.labels), dtype=bool)
    while True:
        items = (grammar.rhs < 0) | productive[np.maximum(grammar.rhs, 0)]
        complete = np.logical_and.reduceat(items, grammar.offsets[:-1])
        found = grammar.lhs[complete & (grammar.probabilities > 0)]
        if productive[found].all():
            return productive
        productive[found] = True
