"""Splitting labels in two, for EM to tell the halves apart (Petrov et al. 2006)."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask, gather, offsets_of, row_numbers
from egi_cli.core.counted_grammar import CountedGrammar


class Split(NamedTuple):
    """Rule `r` has the variants `firsts[r]:firsts[r + 1]` of `grammar`.

    The bits of a variant's number within its rule choose the halves: the lowest for the left side
    if `left_bits[r]` is 1, and bit `child_bits[i]` for item `i` of the right sides, unless that is
    negative.
    """

    grammar: CountedGrammar
    firsts: Indices
    left_bits: Ids
    child_bits: Ids


def split_labels(
    grammar: CountedGrammar,
    doubled: Mask,
    rng: np.random.Generator,
    noise: float,
    *,
    children: int = 2,
    whole_rules: int = 0,
) -> Split:
    """Label `a` becomes `2a` and, if it is doubled, `2a + 1`.

    A rule gets a variant for each choice of halves on its left and for up to `children` of its
    children; the others take the first half. Its count is shared among the variants with some
    noise, which EM then amplifies. The first `whole_rules` rules stay with the first half.
    """
    left_bits = doubled[grammar.lhs].astype(np.int32)
    left_bits[:whole_rules] = 0
    owners, starts = row_numbers(grammar.offsets), grammar.offsets[:-1]
    halved = (grammar.rhs >= 0) & doubled[np.maximum(grammar.rhs, 0)]
    before = offsets_of(halved)
    choices = np.diff(before[grammar.offsets])
    # The free children are those from a random position on, wrapping round.
    turned = starts + int(rng.integers(1 << 30)) % grammar.arities
    ranks = (before[:-1] - before[turned][owners]) % np.maximum(choices, 1)[owners]
    child_bits = np.where(halved & (ranks < children), left_bits[owners] + ranks, -1)

    variants = 1 << (left_bits + np.minimum(choices, children))
    firsts = offsets_of(variants)
    source = row_numbers(firsts)
    numbers = np.arange(len(source)) - firsts[source]
    positions, offsets = gather(grammar.offsets, source)
    items, bits = grammar.rhs[positions], child_bits[positions]
    halves = np.repeat(numbers, np.diff(offsets)) << 1 >> (bits + 1) & 1
    rhs = np.where(items < 0, items, 2 * items + halves).astype(np.int32)
    lhs = (2 * grammar.lhs[source] + (numbers & left_bits[source])).astype(np.int32)
    counts = (grammar.counts / variants)[source] * np.exp(noise * rng.standard_normal(len(source)))
    halved_grammar = CountedGrammar(grammar.symbols, lhs, rhs, offsets, counts)
    return Split(halved_grammar, firsts, left_bits, child_bits.astype(np.int32))
