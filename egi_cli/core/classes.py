"""Classes: the labels that stand for one symbol, directly or through unary rules."""

from collections import defaultdict

import numpy as np

from egi_cli.core.grammar import START, Grammar

Class = dict[int, float]
"""Each symbol's probability, likeliest first."""

_FEW_CLASSES = 16
_LITTLE_OVERLAP = 2  # classes for each symbol


def find_classes(grammar: Grammar) -> dict[int, Class]:
    """The labels, the start aside, that always give one symbol, and the symbols of each.

    Rules of probability 0 are ignored. A label on a cycle of unary rules is not a class.
    """
    used = grammar.probabilities > 0
    wide = grammar.lhs[used & (np.diff(grammar.offsets) > 1)]
    rules = np.flatnonzero(used & ~np.isin(grammar.lhs, [START, *np.unique(wide)]))
    children: dict[int, Class] = defaultdict(lambda: defaultdict(float))
    parents = defaultdict(set)
    columns = grammar.lhs, grammar.rhs[grammar.offsets[:-1]], grammar.probabilities
    for label, child, probability in zip(*(c[rules].tolist() for c in columns), strict=True):
        children[label][child] += probability
        parents[child].add(label)

    waiting = {label: sum(child >= 0 for child in below) for label, below in children.items()}
    ready = [label for label, count in waiting.items() if not count]
    classes: dict[int, Class] = {}
    for label in ready:  # which grows, so that a label comes after its children
        parts = [(p, classes.get(child, {~child: 1.0})) for child, p in children[label].items()]
        classes[label] = mix(parts)
        for parent in parents[label]:
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.append(parent)
    return classes


def mix(parts: list[tuple[float, Class]]) -> Class:
    """The weighted mean of some classes.

    >>> mix([(1, {0: 1.0}), (3, {0: 0.25, 1: 0.75})])
    {1: 0.5625, 0: 0.4375}
    """
    total = sum(weight for weight, _ in parts)
    mixed: Class = defaultdict(float)
    for weight, symbols in parts:
        for symbol, probability in symbols.items():
            mixed[symbol] += weight / total * probability
    return dict(sorted(mixed.items(), key=lambda entry: (-round(entry[1], 9), entry[0])))


def overlap_heavily(sizes: list[int], symbols: int) -> bool:
    """Whether classes of these sizes are too many, and share too much, to be read as lists."""
    several = [size for size in sizes if size > 1]
    return len(several) > _FEW_CLASSES and sum(several) > _LITTLE_OVERLAP * symbols
