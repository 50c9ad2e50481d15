"""The grammar while labels are merged, indexed by context.

A context is a rule with one position blanked, and the labels seen there are its fillers.
Merging two fillers of a context makes two rules into one, so they are the pairs worth trying.
A lexical rule matters only if its symbol has another; that symbol then stands as a frozen label.

A rule is a run of slots: one for the rule as a whole, one for its left side, and one for each
child. A slot's key is the hash of its context, or of the whole rule, and slots with equal keys
share a chain of the table, newest first. Keys stand in for comparisons: a collision of 64 bits
could misjudge a merge, but not spoil the grammar, which is read afresh from the labels.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Floats, Ids, Indices, n_log_n, offsets_of
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.induction.kernels.hashing import NONE, empty_table, mix

Records = NDArray[np.void]
FROZEN = 0  # the kind of a label that is never merged
LEFT_SIDE = 1  # the position of a rule's left side among its slots
_WIDEST_INDEXED = 64  # rewriting a wider rule would cost too much in contexts that nothing shares

_SLOT = np.dtype(
    [
        ("key", "i8"),
        ("count", "i4"),  # of the rule; 0 once it is pooled into another
        ("label", "i4"),
        ("rule", "i4"),
        ("next_use", "i4"),  # the next slot with this label
        ("newer", "i4"),
        ("older", "i4"),
    ]
)
_RULE = np.dtype(
    [
        ("new_key", "i8"),
        ("symbol_bits", "f8"),  # the weighted cost of writing the symbol of a lexical rule
        ("start", "i4"),
        ("end", "i4"),
        ("size", "i4"),
        ("listed", "i4"),
    ]
)
_LABEL = np.dtype(
    [
        ("count", "i8"),
        ("shared", "f8"),  # what shared contexts save, during a search for a partner
        ("first_use", "i4"),
        ("uses", "i4"),
        ("kind", "i4"),
        ("rests_until", "i4"),  # this many merges are made
    ]
)
_TOTALS = np.dtype(
    [
        ("nonterminals", "i8"),
        ("size", "i8"),  # labels that the GDL charges for writing
        ("gdl_weight", "f8"),
        ("label_bits", "f8"),  # the weighted cost of writing a label, after the next merge
        ("first_blank", "i8"),  # the first position whose contexts count
    ]
)


class Contexts(NamedTuple):
    slots: Records
    rules: Records
    labels: Records
    totals: Records  # one record
    table: Ids
    listed: Ids  # the rules that a merge would rewrite
    phi: Floats  # c log2 c for small counts


_PHI = n_log_n(np.arange(1 << 14))


def index_contexts(
    grammar: CountedGrammar, kinds: Ids, gdl_weight: float, published: bool
) -> Contexts:
    """Index rules with whole counts. `FROZEN` labels fill no contexts.

    The published program overlooks left sides, and charges one label more for each rule that is
    not `TOP`'s.
    """
    lexical = grammar.lexical
    symbols = ~grammar.rhs[grammar.offsets[:-1][lexical]]
    shared = np.bincount(symbols, minlength=len(grammar.symbols)) > 1
    indexed = ~lexical
    indexed[lexical] = shared[symbols]
    sources = np.flatnonzero(indexed)
    bounds = offsets_of(grammar.arities[sources] + 2)
    sizes = np.where(lexical, 1, grammar.arities + 1 + (published & (grammar.lhs != START)))
    rules = np.zeros(len(sources), _RULE)
    rules["start"], rules["end"], rules["size"] = bounds[:-1], bounds[1:], sizes[sources]
    rules["symbol_bits"] = lexical[sources] * gdl_weight * np.log2(len(shared))

    labels = np.zeros(len(kinds) + len(shared) * shared.any(), _LABEL)
    labels["count"][: len(kinds)], labels["kind"][: len(kinds)] = grammar.label_counts, kinds
    labels["first_use"] = NONE
    nonterminals = len(kinds) - 1
    bits = gdl_weight * np.log2(max(nonterminals, 1))
    size, first_blank = sizes.sum() + 2, LEFT_SIDE + published
    totals = np.array([(nonterminals, size, gdl_weight, bits, first_blank)], _TOTALS)
    slots, listed = np.empty(bounds[-1], _SLOT), np.empty(len(rules), np.int32)
    contexts = Contexts(slots, rules, labels, totals, empty_table(len(slots)), listed, _PHI)
    _fill(contexts, sources, grammar.lhs, grammar.rhs, grammar.offsets, grammar.counts)
    return contexts


@kernel
def _fill(
    contexts: Contexts, sources: Indices, lhs: Ids, rhs: Ids, offsets: Indices, counts: Floats
) -> None:
    for number in range(len(contexts.rules)):
        source, rule = sources[number], contexts.rules[number]
        key = 0
        for position in range(rule.end - rule.start):
            slot = contexts.slots[rule.start + position]
            slot.rule, slot.count = number, counts[source]
            if position == 0:
                continue
            item = lhs[source] if position == LEFT_SIDE else rhs[offsets[source] + position - 2]
            slot.label = item if item >= 0 else len(contexts.labels) + item
            label = contexts.labels[slot.label]
            slot.next_use, label.first_use = label.first_use, rule.start + position
            label.uses += 1
            key += mix(slot.label, position)
        rule.new_key = key
        enter_rule(contexts, rule)


@subkernel
def is_frozen(contexts: Contexts, label: int) -> bool:
    return contexts.labels[label].kind == FROZEN


@subkernel
def rule_bits(contexts: Contexts, rule: Any) -> float:
    """The weighted cost of writing a rule."""
    return contexts.totals[0].label_bits * rule.size + rule.symbol_bits


@subkernel
def becomes_loop(contexts: Contexts, rule: Any, gone: int, kept: int) -> bool:
    """Whether a merge makes a rule into `A -> A`, which then vanishes."""
    if rule.end - rule.start != 3:
        return False
    parent, child = contexts.slots[rule.start + 1].label, contexts.slots[rule.start + 2].label
    return (kept if parent == gone else parent) == (kept if child == gone else child)


@subkernel
def indexed_end(rule: Any) -> int:
    """The end of the slots of a rule that may be in the table."""
    return rule.end if rule.end - rule.start <= _WIDEST_INDEXED else rule.start + 1


@subkernel
def enter_rule(contexts: Contexts, rule: Any) -> None:
    """Put a rule, under its `new_key`, and its contexts into the table."""
    slots, table = contexts.slots, contexts.table
    for index in range(rule.start, indexed_end(rule)):
        slot, position = slots[index], index - rule.start
        slot.key, slot.newer, slot.older = rule.new_key, index, NONE  # newer = itself: not entered
        if position > 0:
            if position < contexts.totals[0].first_blank or is_frozen(contexts, slot.label):
                continue
            slot.key += mix(NONE, position) - mix(slot.label, position)
        chain = slot.key & (len(table) - 1)
        slot.newer, slot.older = NONE, table[chain]
        if slot.older != NONE:
            slots[slot.older].newer = index
        table[chain] = index


@subkernel
def is_entered(contexts: Contexts, index: int) -> bool:
    slot = contexts.slots[index]
    return index < indexed_end(contexts.rules[slot.rule]) and slot.newer != index


@subkernel
def withdraw_rule(contexts: Contexts, rule: Any) -> None:
    slots, table = contexts.slots, contexts.table
    for index in range(rule.start, indexed_end(rule)):
        slot = slots[index]
        if slot.newer == index:
            continue
        if slot.newer == NONE:
            table[slot.key & (len(table) - 1)] = slot.older
        else:
            slots[slot.newer].older = slot.older
        if slot.older != NONE:
            slots[slot.older].newer = slot.newer


@subkernel
def newest(contexts: Contexts, key: int) -> int:
    """The newest slot with a key, or `NONE`."""
    return older(contexts.slots, contexts.table[key & (len(contexts.table) - 1)], key)


@subkernel
def older(slots: Records, index: int, key: int) -> int:
    """The first slot with a key along a chain, from `index` on."""
    while index != NONE and slots[index].key != key:
        index = slots[index].older
    return index


@subkernel
def list_rewrites(contexts: Contexts, gone: int, kept: int, first_position: int) -> int:
    """List the rules that hold `gone`, each with the key it would have with `kept` in its place.

    Returns their number. The caller clears each rule's `listed` flag.
    """
    count = 0
    index = contexts.labels[gone].first_use
    while index != NONE:
        slot = contexts.slots[index]
        rule = contexts.rules[slot.rule]
        position = index - rule.start
        if slot.count > 0 and position >= first_position:
            if not rule.listed:
                rule.listed, rule.new_key = 1, contexts.slots[rule.start].key
                contexts.listed[count] = slot.rule
                count += 1
            rule.new_key += mix(kept, position) - mix(gone, position)
        index = slot.next_use
    return count
