"""Best-first merging of labels: the one engine behind both searches.

The best merge is made whether it gains or loses. Merges are accepted whenever their summed gain
is positive, and those still unaccepted after a look-ahead are undone.

No pairs are stored. A heap holds, for each label, a bound on the gain of its best merge; the
label on top looks for its partner, and is merged if it stays on top. Rewriting a rule raises the
bounds of the labels in it. While labels abound, those in very many rules rest between searches,
and are found by their partners.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.core.progress import Progress, silent
from egi_cli.induction.kernels.contexts import (
    FROZEN,
    LEFT_SIDE,
    Contexts,
    becomes_loop,
    enter_rule,
    index_contexts,
    indexed_end,
    is_frozen,
    list_rewrites,
    newest,
    older,
    rule_bits,
    withdraw_rule,
)
from egi_cli.induction.kernels.gains import (
    FEW_LABELS,
    FILLERS,
    Scratch,
    best_partner,
    common_gain,
    exact_gain,
    pooling,
    scratch_for,
)
from egi_cli.induction.kernels.hashing import NONE
from egi_cli.induction.kernels.heap import Heap, heap_of, set_key

LOOK_AHEAD = 10
_SLACK = 0.1  # bits; without it each merge would make thousands of tied bounds stale
_MANY_LABELS = 4000
_WORK_PER_REST = 50_000_000  # of a label's uses times all labels; each buys one merge of rest
_BATCH = 2000  # merges between returns to Python


class Merges(NamedTuple):
    """Merges in order: label `gone[i]` joined `kept[i]` and saved `gains[i]` bits."""

    gone: Ids
    kept: Ids
    gains: Floats

    def survivors(self, labels: int) -> Ids:
        """The label that each has ended up in."""
        into = np.arange(labels, dtype=np.int32)
        into[self.gone] = self.kept
        while not np.array_equal(further := into[into], into):
            into = further
        return into


def find_merges(
    grammar: CountedGrammar,
    kinds: Ids,
    published: bool = False,
    gdl_weight: float = 1.0,
    progress: Progress = silent,
) -> Merges:
    """The accepted merges, by the true objective or by the `published` program's.

    Only labels of one kind are merged, and none of the kind `FROZEN`, which the start must have.
    """
    contexts = index_contexts(grammar, kinds, gdl_weight, published)
    frozen = contexts.labels["kind"] == FROZEN
    heap, scratch = heap_of(np.where(frozen, -np.inf, np.inf)), scratch_for(contexts)
    log = Merges(np.empty_like(heap.order), np.empty_like(heap.order), np.empty(len(frozen)))
    made = accepted = 0
    while True:
        limit = made + _BATCH
        made, accepted = _merge_until(contexts, heap, scratch, log, made, accepted, limit)
        if made < limit:
            return Merges(log.gone[:accepted], log.kept[:accepted], log.gains[:accepted])
        progress("Merging labels", made, len(frozen))


@kernel
def _merge_until(
    contexts: Contexts,
    heap: Heap,
    scratch: Scratch,
    log: Merges,
    made: int,
    accepted: int,
    limit: int,
) -> tuple[int, int]:
    labels = contexts.labels
    while made < limit and made - accepted < LOOK_AHEAD and heap.keys[heap.order[0]] > -np.inf:
        label = heap.order[0]
        if made < labels[label].rests_until:
            set_key(heap, label, -np.inf)
            continue
        # A label that absorbs thousands of rare ones must not walk all its rules for each.
        if contexts.totals[0].nonterminals > _MANY_LABELS:
            labels[label].rests_until = made + labels[label].uses * len(labels) // _WORK_PER_REST
        partner, gain = best_partner(contexts, scratch, label)
        set_key(heap, label, gain)
        if partner == NONE or gain < heap.keys[heap.order[0]] - _SLACK:
            continue
        gone, kept = label, partner
        if labels[kept].uses < labels[gone].uses:
            gone, kept = kept, gone
        log.gone[made], log.kept[made] = gone, kept
        log.gains[made] = exact_gain(contexts, scratch.groups, gone, kept) + common_gain(contexts)
        made += 1
        pending = 0.0
        for i in range(accepted, made):
            pending += log.gains[i]
        if pending > 0:
            accepted = made
        _merge(contexts, heap, gone, kept)
    return made, accepted


@subkernel
def _merge(contexts: Contexts, heap: Heap, gone: int, kept: int) -> None:
    labels, totals = contexts.labels, contexts.totals[0]
    rewritten = list_rewrites(contexts, gone, kept, LEFT_SIDE)
    _hand_over_uses(contexts, gone, kept)
    set_key(heap, gone, -np.inf)
    set_key(heap, kept, np.inf)
    for i in range(rewritten):
        withdraw_rule(contexts, contexts.rules[contexts.listed[i]])
    for i in range(rewritten):
        rule = contexts.rules[contexts.listed[i]]
        rule.listed, earlier_count = 0, 0
        if becomes_loop(contexts, rule, gone, kept):
            labels[kept].count -= contexts.slots[rule.start].count
            _drop(contexts, rule)
            continue
        twin = newest(contexts, rule.new_key)
        if twin == NONE:
            enter_rule(contexts, rule)
        else:
            earlier_count = contexts.slots[twin].count
            rule = _pool(contexts, rule, contexts.rules[contexts.slots[twin].rule])
        for index in range(rule.start + 1, indexed_end(rule)):
            _raise_bound(contexts, heap, index, earlier_count)

    totals.nonterminals -= 1
    totals.label_bits = totals.gdl_weight * math.log2(totals.nonterminals)
    if totals.nonterminals < FEW_LABELS:  # the bounds hold for estimates, not for exact gains
        for label in range(len(labels)):
            if labels[label].count > 0 and not is_frozen(contexts, label):
                set_key(heap, label, np.inf)


@subkernel
def _hand_over_uses(contexts: Contexts, gone: int, kept: int) -> None:
    giver, taker = contexts.labels[gone], contexts.labels[kept]
    slot = contexts.slots[giver.first_use]
    slot.label = kept
    while slot.next_use != NONE:
        slot = contexts.slots[slot.next_use]
        slot.label = kept
    slot.next_use, taker.first_use = taker.first_use, giver.first_use
    taker.uses += giver.uses
    taker.count += giver.count
    giver.count = 0


@subkernel
def _pool(contexts: Contexts, rule: Any, twin: Any) -> Any:
    """Move a rule's count to its twin, which is returned."""
    slots = contexts.slots
    for position in range(rule.end - rule.start):
        slots[twin.start + position].count += slots[rule.start + position].count
    _drop(contexts, rule)
    return twin


@subkernel
def _drop(contexts: Contexts, rule: Any) -> None:
    for index in range(rule.start, rule.end):
        contexts.slots[index].count = 0
    contexts.totals[0].size -= rule.size


@subkernel
def _raise_bound(contexts: Contexts, heap: Heap, index: int, earlier_count: int) -> None:
    """Allow for what a slot's context may add to a merge now that its count has grown."""
    slots, labels, phi = contexts.slots, contexts.labels, contexts.phi
    slot = slots[index]
    bound = raised = heap.keys[slot.label]
    if slot.newer == index or bound == np.inf:
        return
    written = rule_bits(contexts, contexts.rules[slot.rule])
    other = newest(contexts, slot.key)
    for _ in range(FILLERS):
        filler = slots[other]
        if other != index:
            count = filler.count
            added = pooling(phi, slot.count, count)
            added += written if earlier_count == 0 else -pooling(phi, earlier_count, count)
            as_strangers = -pooling(phi, labels[slot.label].count, labels[filler.label].count)
            raised = max(raised, max(bound, as_strangers) + added)
        other = older(slots, filler.older, slot.key)
        if other == NONE:
            break
    if raised > bound:
        set_key(heap, slot.label, raised)
