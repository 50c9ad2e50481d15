"""Finite-state grammars: those whose phrasal children always come first, or always last."""

from collections import Counter
from typing import Literal

import numpy as np

from egi_cli.core.arrays import Indices, Mask, row_numbers
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.core.treebank import Treebank

Side = Literal["first", "last"] | None
"""Where a rule may have a phrasal child; `None` is anywhere."""

SIDES: tuple[Side, ...] = ("first", "last")
_EMPTY = -1  # stack


def open_places(grammar: CountedGrammar, side: Side) -> Mask:
    """For each item of the right sides, whether it may be a phrase."""
    places = np.full(len(grammar.rhs), side is None)
    places[grammar.offsets[:-1] if side == "first" else grammar.offsets[1:] - 1] = True
    return places


def has_shape(grammar: CountedGrammar, side: Side) -> bool:
    """Whether only classes of single symbols stand away from the side."""
    if side is None:
        return True
    closed = grammar.rhs[~open_places(grammar, side)]
    return not grammar.phrasal_labels[closed[closed >= 0]].any()


def unfold(
    grammar: CountedGrammar, trees: Treebank, rules: Indices, repeats: Indices, side: Side
) -> CountedGrammar:
    """A finite-state grammar for these parses, whose labels are the stacks of a top-down parser.

    It reads from the left if phrases are to come last, and from the right otherwise.
    """
    owners = row_numbers(trees.offsets)
    if side == "first":
        rules = rules[np.lexsort((-trees.ends, owners))]
    sides = [rhs if side == "first" else rhs[::-1] for _, rhs, _ in grammar.estimated()]
    lexical = grammar.lexical.tolist()
    # A stack is a label, numbered after the grammar's own: its top, and the stack under that.
    numbers: dict[tuple[int, int], int] = {}
    under = {START: _EMPTY}
    steps: Counter[tuple[int, int, int]] = Counter()
    stack = state = _EMPTY
    for rule, count in zip(rules.tolist(), repeats[owners].tolist(), strict=True):
        if stack == _EMPTY:
            stack = state = START
        stack = under[stack]
        if lexical[rule]:
            steps[state, int(grammar.lhs[rule]) + 1, stack] += count
            state = stack
            continue
        for child in sides[rule]:
            above = numbers.setdefault((child, stack), grammar.labels + 1 + len(numbers))
            under[above], stack = stack, above

    found = []
    for (state, preterminal, following), count in steps.items():
        rhs = [preterminal] if following == _EMPTY else [preterminal, following]
        found.append((state, rhs if side == "last" else rhs[::-1], count))
    emitting = np.flatnonzero(grammar.lexical)
    symbols = grammar.rhs[grammar.offsets[emitting]]
    words = grammar.lhs[emitting] + 1, symbols, np.ones_like(emitting), grammar.counts[emitting]
    return CountedGrammar.from_rules(grammar.symbols, found).extended(*words).pruned()
