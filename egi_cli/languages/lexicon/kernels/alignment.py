"""Aligning each message with its meaning by what all the *other* messages have taught."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.languages.lexicon.kernels.lattice import (
    AGAIN,
    ARCS,
    FINISH,
    KNOWN,
    NOVEL_FORM,
    NOVEL_SENSE,
    STRAY,
    WHOLE,
    Lattice,
    Options,
    build,
    choose_edges,
    weigh_edges,
)
from egi_cli.languages.lexicon.kernels.tables import (
    LONGEST_FORM,
    SIZE_CLASSES,
    Entries,
    Habits,
    Pairs,
)

_PRUNING = 3e-3  # paths lighter than this share of the sum may be lost
_NEGLIGIBLE = 5e-3  # of a use
_UNDERFLOW = 1e-280
_FAINTEST = 1e-5  # hope


class Pass(NamedTuple):
    """How to go through the pairs once."""

    rows: Indices  # the pairs by slot; those past the slots of `Entries.used` teach nothing
    weights: Floats  # by slot
    habits: Habits
    later: Indices  # for each attribute, the mask of those that should not come before it
    lengths: Floats  # the chance of each length of message
    doubt: Floats  # like `Habits.novel`: an entry's count `c` is worth `c² / (c + doubt)`
    trust: float  # what counts are worth beside seeds
    margin: float  # see `build`; with 0, the floor is lowered until little weight is lost
    decide: bool  # whether to take the best alignment alone


class Outcome(NamedTuple):
    counts: Habits
    openings: Floats  # what `counts.novel` is out of
    pieces: Ids  # (token, 2): the length and sense of the entry chosen to start there, or zeros


@kernel
def align(
    pairs: Pairs,
    entries: Entries,
    plan: Pass,
    first: int,
    last: int,
    options: Options,
    lattice: Lattice,
    outcome: Outcome,
) -> None:
    """For the slots `first:last`: take the pair's counts out, align it, and put new ones in."""
    for slot in range(first, last):
        row, teaches = plan.rows[slot], slot < len(entries.used)
        if teaches:
            _forget(entries, slot)
        own = plan.weights[slot] if teaches else 0.0
        _list_novelties(pairs, entries, plan, row, own, options, outcome.openings)
        _list_arcs(pairs, entries, plan, row, own, options)
        _list_hopes(pairs, plan.habits, row, options)
        floor, total = _PRUNING * min(1.0, entries.fit[slot]), 0.0
        floor = 2 * _UNDERFLOW if plan.margin else floor
        while floor > _UNDERFLOW:
            total = build(pairs, row, plan.habits, plan.later, options, floor, plan.margin, lattice)
            if total * _PRUNING * 10 >= floor:
                break
            floor = max(total * _PRUNING, floor * min(1e-3, np.sqrt(floor)))
        if total <= _UNDERFLOW:
            continue
        entries.fit[slot] = max(total, 1e-200)
        if plan.decide:
            choose_edges(lattice)
        else:
            weigh_edges(lattice)
        _tally(pairs, entries, plan, slot, options, lattice, outcome)


@kernel
def relink(entries: Entries) -> None:
    """List the entries that have uses or seeds under their forms, and free the other slots."""
    for entry in range(entries.free[1]):
        entries.first[entries.form[entry]] = -1
    entries.free[0] = -1
    for entry in range(entries.free[1]):
        if entries.total[entry] > 1e-9 or entries.seed[entry] > 0:
            form = entries.form[entry]
            entries.next[entry], entries.first[form] = entries.first[form], entry
        else:
            entries.total[entry] = 0.0
            entries.next[entry], entries.free[0] = entries.free[0], entry


@kernel
def lend(entries: Entries, found: Ids, scores: Floats) -> None:
    """Give seeds to these (form, sense) pairs."""
    for item in range(len(scores)):
        entry = _entry_of(entries, found[item, 0], found[item, 1])
        if entry >= 0:
            entries.seed[entry] = scores[item]


@subkernel
def _forget(entries: Entries, slot: int) -> None:
    for item in range(entries.used.shape[1]):
        entry, entries.used[slot, item] = entries.used[slot, item], -1
        if entry < 0:
            break
        entries.total[entry] -= entries.uses[slot, item]
        entries.sense_total[entries.sense[entry]] -= entries.uses[slot, item]


@subkernel
def _remember(entries: Entries, slot: int, entry: int, uses: float) -> None:
    for item in range(entries.used.shape[1] if entry >= 0 and slot < len(entries.used) else 0):
        if entries.used[slot, item] < 0:
            entries.used[slot, item], entries.uses[slot, item] = entry, 0.0
        if entries.used[slot, item] == entry:
            entries.uses[slot, item] += uses
            entries.total[entry] += uses
            entries.sense_total[entries.sense[entry]] += uses
            return


@subkernel
def _entry_of(entries: Entries, form: int, sense: int) -> int:
    """Find or add an entry; -1 if there is no room."""
    entry = entries.first[form]
    while entry >= 0 and entries.sense[entry] != sense:
        entry = entries.next[entry]
    if entry >= 0:
        return entry
    if entries.free[0] >= 0:
        entry = entries.free[0]
        entries.free[0] = entries.next[entry]
    elif entries.free[1] < len(entries.next):
        entry = entries.free[1]
        entries.free[1] += 1
    else:
        return -1
    entries.form[entry], entries.sense[entry] = form, sense
    entries.next[entry], entries.first[form] = entries.first[form], entry
    return entry


@subkernel
def _list_novelties(
    pairs: Pairs,
    entries: Entries,
    plan: Pass,
    row: int,
    own: float,
    options: Options,
    openings: Floats,
) -> None:
    """Weigh a new entry for each sense. A language without synonyms has few for a known sense."""
    first, senses = pairs.sense_offsets[row], pairs.sense_offsets[row + 1]
    senses -= first
    for item in range(senses + 1 if senses else 0):
        sense = pairs.senses[first + min(item, senses - 1)]
        options.holder[sense] = row
        kind = SIZE_CLASSES if item == senses else min(pairs.sizes[sense], SIZE_CLASSES) - 1
        known, share = _known(entries, sense), 1 / (entries.occasions[sense] - own + 1)
        rates = plan.habits.novel
        options.novel[item] = share * (rates[kind, 0] * (1 - known) + rates[kind, 1] * known)
        openings[kind, 0] += own * share * (1 - known)
        openings[kind, 1] += own * share * known
    options.novel[senses] *= plan.lengths[pairs.offsets[row + 1] - pairs.offsets[row]]


@subkernel
def _known(entries: Entries, sense: int) -> float:
    return min(1.0, max(0.0, entries.sense_total[sense]))


@subkernel
def _list_arcs(
    pairs: Pairs, entries: Entries, plan: Pass, row: int, own: float, options: Options
) -> None:
    """Find the known entries in a message, and scale them."""
    base, length = pairs.offsets[row], pairs.offsets[row + 1] - pairs.offsets[row]
    habits, any_novel = plan.habits, 0.0
    for item in range(pairs.sense_offsets[row + 1] - pairs.sense_offsets[row]):
        any_novel = max(any_novel, options.novel[item])
    for at in range(length - 1, -1, -1):
        arcs, rarity, longest = 0, 1.0, min(LONGEST_FORM, length - at)
        best = habits.stray[pairs.tokens[base + at]]
        for span in range(1, longest + 1):
            rarity *= pairs.rarity[pairs.tokens[base + at + span - 1]]
            rest = options.scale[at + 1, span - 1]
            best = max(best, any_novel * habits.length[span - 1] * rest)
            entry = entries.first[pairs.forms[base + at, span - 1]]
            while entry >= 0:
                sense = entries.sense[entry]
                count = plan.trust * entries.total[entry] + entries.seed[entry]
                if options.holder[sense] == row and count > 1e-9:
                    size = min(pairs.sizes[sense], SIZE_CLASSES) - 1
                    rivals = min(1.0, max(0.0, entries.sense_total[sense] - entries.total[entry]))
                    doubt = plan.doubt[size, 0] * (1 - rivals) + plan.doubt[size, 1] * rivals
                    rate = count**2 / (count + doubt) / (entries.occasions[sense] - own + 1)
                    weight = min(1.0, rate) * rarity * habits.place[at, pairs.leads[sense]] * rest
                    best = max(best, weight)
                    arcs = _keep_arc(options, at, arcs, entry, sense, span, weight)
                entry = entries.next[entry]
        options.arcs[at], shrink = arcs, 1 / best
        for arc in range(arcs):
            options.weight[at, arc] *= shrink
        for span in range(1, longest + 1):
            options.scale[at, span] = options.scale[at + 1, span - 1] * shrink


@subkernel
def _list_hopes(pairs: Pairs, habits: Habits, row: int, options: Options) -> None:
    length, hopes = pairs.offsets[row + 1] - pairs.offsets[row], options.hopes
    for attribute in range(hopes.shape[1]):
        value = pairs.values[row, attribute]
        hopes[length, attribute] = max(_FAINTEST, habits.unsaid[value]) if value >= 0 else 1.0
    for at in range(length - 1, -1, -1):
        for attribute in range(hopes.shape[1]):
            hopes[at, attribute] = hopes[at + 1, attribute]
        for arc in range(options.arcs[at]):
            attribute, mask = (
                pairs.leads[options.sense[at, arc]],
                pairs.masks[options.sense[at, arc]],
            )
            while mask >> attribute:
                if mask >> attribute & 1:
                    hopes[at, attribute] = max(hopes[at, attribute], options.weight[at, arc])
                attribute += 1


@subkernel
def _keep_arc(
    options: Options, at: int, arcs: int, entry: int, sense: int, span: int, weight: float
) -> int:
    """Add an arc, in place of the lightest if there is no room. Return the number of arcs."""
    arc = arcs
    if arcs == ARCS:
        arc = 0
        for other in range(ARCS):
            if options.weight[at, other] < options.weight[at, arc]:
                arc = other
        if options.weight[at, arc] >= weight:
            return arcs
    options.entry[at, arc], options.sense[at, arc] = entry, sense
    options.length[at, arc], options.weight[at, arc] = span, weight
    return min(ARCS, arcs + 1)


@subkernel
def _tally(
    pairs: Pairs,
    entries: Entries,
    plan: Pass,
    slot: int,
    options: Options,
    lattice: Lattice,
    outcome: Outcome,
) -> None:
    """Count what the edges stand for, by their chances."""
    row, counts = plan.rows[slot], outcome.counts
    base = pairs.offsets[row]
    for edge in range(lattice.size[1]):
        if lattice.weight[edge] < _NEGLIGIBLE:
            continue
        uses, kind = lattice.weight[edge] * plan.weights[slot], lattice.kind[edge]
        source, target, sense = lattice.source[edge], lattice.target[edge], lattice.item[edge]
        at, said = lattice.step[source] // 2, lattice.said[source]
        span = lattice.step[target] // 2 - at
        if kind == STRAY:
            counts.stray[pairs.tokens[base + at]] += uses
        elif kind == FINISH:
            for attribute in range(pairs.values.shape[1]):
                if pairs.values[row, attribute] >= 0 and not said >> attribute & 1:
                    counts.unsaid[pairs.values[row, attribute]] += uses
        elif kind != NOVEL_FORM:
            if kind == KNOWN or kind == AGAIN:  # noqa: SIM109
                _remember(entries, slot, options.entry[at, sense], uses)
                sense = options.sense[at, sense]
            else:
                size = SIZE_CLASSES if kind == WHOLE else min(pairs.sizes[sense], SIZE_CLASSES) - 1
                known = _known(entries, sense)
                counts.novel[size, 0] += uses * (1 - known)
                counts.novel[size, 1] += uses * known
            _tally_place(counts, pairs.leads[sense], at, said, kind, uses)
            if plan.decide:
                outcome.pieces[base + at, 0], outcome.pieces[base + at, 1] = span, sense
    _tally_novelties(pairs, entries, plan, slot, lattice, outcome.pieces)


@subkernel
def _tally_place(counts: Habits, lead: int, at: int, said: int, kind: int, uses: float) -> None:
    if kind != WHOLE:
        counts.place[at, lead] += uses
    if kind == AGAIN:
        counts.again[lead] += uses
        return
    for attribute in range(len(counts.again)):
        counts.order[lead, attribute] += uses * (said >> attribute & 1)


@subkernel
def _tally_novelties(
    pairs: Pairs, entries: Entries, plan: Pass, slot: int, lattice: Lattice, pieces: Ids
) -> None:
    """Make entries of the likely combinations of a novel sense and a novel form."""
    base, teaches = pairs.offsets[plan.rows[slot]], slot < len(entries.used)
    for edge in range(lattice.size[1]):
        chance, node, sense = lattice.weight[edge], lattice.target[edge], lattice.item[edge]
        if chance < 4 * _NEGLIGIBLE:
            continue
        at = lattice.step[node] // 2
        if lattice.kind[edge] == WHOLE and teaches and at <= LONGEST_FORM:
            entry = _entry_of(entries, pairs.forms[base, at - 1], sense)
            _remember(entries, slot, entry, chance * plan.weights[slot])
        if lattice.kind[edge] != NOVEL_SENSE:
            continue
        if not plan.decide:
            chance /= lattice.forward[node] * lattice.backward[node]
        for onward in range(edge + 1, lattice.size[1]):
            if lattice.step[lattice.source[onward]] > lattice.step[node]:
                break
            both = chance * lattice.weight[onward]
            if lattice.source[onward] == node and both >= 4 * _NEGLIGIBLE:
                span = lattice.step[lattice.target[onward]] // 2 - at
                if plan.decide:
                    pieces[base + at, 0] = span
                if teaches:
                    entry = _entry_of(entries, pairs.forms[base + at, span - 1], sense)
                    _remember(entries, slot, entry, both * plan.weights[slot])
