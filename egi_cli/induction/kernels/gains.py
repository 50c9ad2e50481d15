"""The bits that merging two labels saves.

Each rule that falls together with another saves its share of the GDL, and `pooling` the two
counts saves DDL; pooling the two labels' own counts costs DDL. Gains here leave out the
`common_gain` of having one label fewer, which is the same for all pairs.
"""

import math
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids
from egi_cli.core.kernels import subkernel
from egi_cli.induction.kernels.contexts import (
    Contexts,
    Records,
    becomes_loop,
    is_entered,
    list_rewrites,
    newest,
    older,
    rule_bits,
)
from egi_cli.induction.kernels.hashing import NONE

FILLERS = 32  # only the newest fillers of a context are tried, which keeps the search linear
FEW_LABELS = 40  # under this many, partners are ranked by their exact gain


class Scratch(NamedTuple):
    partners: Ids
    groups: Records  # a hash table of the rules that a merge would make


def scratch_for(contexts: Contexts) -> Scratch:
    groups = np.zeros(4 * len(contexts.rules), [("key", "i8"), ("count", "i8")])
    return Scratch(np.empty(len(contexts.labels), np.int32), groups)


@subkernel
def pooling(phi: Floats, first: int, second: int) -> float:
    """φ(a + b) − φ(a) − φ(b), with φ(c) = c log2 c: the bits that tell a events from b others."""
    both = first + second
    if both < len(phi):
        return phi[both] - phi[first] - phi[second]
    if first == 0:
        return 0.0
    return first * math.log2(both / first) + second * math.log2(both / second)


@subkernel
def common_gain(contexts: Contexts) -> float:
    totals = contexts.totals[0]
    return totals.gdl_weight * totals.size * math.log2(1 + 1 / totals.nonterminals)


@subkernel
def best_partner(contexts: Contexts, scratch: Scratch, label: int) -> tuple[int, float]:
    """The label that shares a context with this one and gains most by merging, and that gain."""
    labels = contexts.labels
    best, best_gain = NONE, -np.inf
    for i in range(_sum_shared_contexts(contexts, scratch.partners, label)):
        partner = scratch.partners[i]
        if labels[partner].kind != labels[label].kind:
            labels[partner].shared = 0.0
            continue
        if contexts.totals[0].nonterminals < FEW_LABELS:
            gain = exact_gain(contexts, scratch.groups, label, partner)
        else:
            cost = pooling(contexts.phi, labels[label].count, labels[partner].count)
            gain = labels[partner].shared - cost
        labels[partner].shared = 0.0
        if gain > best_gain or (gain == best_gain and partner < best):
            best, best_gain = partner, gain
    return best, best_gain


@subkernel
def _sum_shared_contexts(contexts: Contexts, partners: Ids, label: int) -> int:
    """List the fillers of the label's contexts, with their savings in `shared`; count them.

    The sum is only an estimate for rules that hold the two labels more than once.
    """
    slots, labels = contexts.slots, contexts.labels
    found, previous, index = 0, NONE, labels[label].first_use
    while index != NONE:
        slot = slots[index]
        if slot.count > 0:
            previous = index
        elif previous != NONE:  # drop a pooled rule from the label's uses
            slots[previous].next_use = slot.next_use
            labels[label].uses -= 1
        alone = slot.newer == NONE and slot.older == NONE
        if slot.count > 0 and not alone and is_entered(contexts, index):
            written = rule_bits(contexts, contexts.rules[slot.rule])
            other = newest(contexts, slot.key)
            for _ in range(FILLERS):
                filler = slots[other]
                if other != index:
                    if labels[filler.label].shared == 0:
                        partners[found] = filler.label
                        found += 1
                    pooled = pooling(contexts.phi, slot.count, filler.count)
                    labels[filler.label].shared += written + pooled
                other = older(slots, filler.older, slot.key)
                if other == NONE:
                    break
        index = slot.next_use
    return found


@subkernel
def exact_gain(contexts: Contexts, groups: Records, first: int, second: int) -> float:
    """The gain of a merge, found by grouping the rewritten rules, without making it."""
    labels, totals = contexts.labels, contexts.totals[0]
    gone, kept = (first, second) if labels[first].uses < labels[second].uses else (second, first)
    rewritten = list_rewrites(contexts, gone, kept, totals.first_blank)
    size = 1
    while size < 2 * rewritten:
        size *= 2
    for i in range(size):
        groups[i].count = 0

    gain = -pooling(contexts.phi, labels[gone].count, labels[kept].count)
    uses = labels[gone].count + labels[kept].count
    for i in range(rewritten):
        rule = contexts.rules[contexts.listed[i]]
        rule.listed, count = 0, contexts.slots[rule.start].count
        if becomes_loop(contexts, rule, gone, kept):
            uses -= count
            gain += rule_bits(contexts, rule) + pooling(contexts.phi, uses, count)
            continue
        place = rule.new_key & (size - 1)
        while groups[place].count and groups[place].key != rule.new_key:
            place = (place + 1) & (size - 1)
        group = groups[place]
        if group.count == 0:
            twin = newest(contexts, rule.new_key)
            group.key, group.count = rule.new_key, 0 if twin == NONE else contexts.slots[twin].count
        if group.count:
            gain += rule_bits(contexts, rule) + pooling(contexts.phi, group.count, count)
        group.count += count
    return gain
