"""The ways to align one message with its meaning, as a pruned graph.

A node is a position and the attributes said so far. An entry that no other message has is taken
in two steps, its sense and then its form, so that the edges number their sum and not their
product. Weights are over the chance of the symbols alone, and are scaled so that the best path
would weigh 1 if values could be said any number of times. So a node's weight bounds that of the
paths through it, and a message that known entries explain costs few edges.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.kernels import subkernel
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM, TIE, Habits, Pairs

STRAY, KNOWN, AGAIN, NOVEL_SENSE, NOVEL_FORM, WHOLE, FINISH = range(7)
"""The kinds of edge."""
START, END = 0, 1
"""The first two nodes."""
ARCS = 64
"""Known entries that may start at one position."""
DISORDER = 0.02
"""The weight of an attribute that breaks a fixed order."""
_BEAM = 24
_EDGES_A_POSITION = 2048
_MIX = 0x2545F4914F6CDD1D


class Options(NamedTuple):
    """What one message could be made of."""

    arcs: Ids  # how many known entries start at each position
    entry: Ids  # (position, arc), like the next three
    sense: Ids
    length: Ids
    weight: Floats
    novel: Floats  # for each of the pair's senses; then for the whole message as one entry
    scale: Floats  # (position, length): what scales the weight of an edge over those symbols
    hopes: Floats  # (position, attribute): about the best weight that it can get from there on
    holder: Indices  # for each sense, the last pair that had it


class Lattice(NamedTuple):
    """Edges are in an order in which each comes after all that lead to it."""

    size: Indices  # [nodes, edges]
    step: Ids  # of a node: twice its position, plus one if a novel sense awaits its form
    said: Indices
    forward: Floats
    backward: Floats
    sibling: Ids  # the next node of the same step
    cell: Ids  # where the node is in `table`
    first: Ids  # node of each step
    table: Ids  # open hashing of (step, said)
    source: Ids
    target: Ids
    kind: Ids
    item: Ids  # the arc of a known entry, or the sense of a novel one
    weight: Floats


def workspace(pairs: Pairs) -> tuple[Options, Lattice]:
    """Room for any one of the pairs."""
    longest = int(np.diff(pairs.offsets).max())
    arcs = np.zeros((3, longest + 1, ARCS), np.int32)
    options = Options(
        np.zeros(longest + 1, np.int32),
        arcs[0],
        arcs[1],
        arcs[2],
        np.zeros((longest + 1, ARCS)),
        np.zeros(np.diff(pairs.sense_offsets).max() + 1),
        np.ones((longest + 1, LONGEST_FORM + 1)),
        np.ones((longest + 1, pairs.values.shape[1])),
        np.full(len(pairs.masks), -1),
    )
    room = (longest + 2) * (_EDGES_A_POSITION + 4 * _BEAM * LONGEST_FORM)
    ids, floats = np.empty((7, room), np.int32), np.empty((3, room))
    lattice = Lattice(
        size=np.zeros(2, np.int64),
        step=ids[0],
        said=np.empty(room, np.int64),
        forward=floats[0],
        backward=floats[1],
        sibling=ids[1],
        cell=ids[2],
        first=np.empty(2 * longest + 3, np.int32),
        table=np.full(1 << room.bit_length(), -1, np.int32),
        source=ids[3],
        target=ids[4],
        kind=ids[5],
        item=ids[6],
        weight=floats[2],
    )
    return options, lattice


@subkernel
def build(
    pairs: Pairs,
    row: int,
    habits: Habits,
    later: Indices,
    options: Options,
    floor: float,
    margin: float,
    lattice: Lattice,
) -> float:
    """Add the paths that weigh over `floor`, and return their sum.

    With a `margin`, paths are also lost where they promise less than that share of the best.
    `later[a]` is the mask of the attributes that should not come before `a`.
    """
    base, length = pairs.offsets[row], pairs.offsets[row + 1] - pairs.offsets[row]
    first, senses = pairs.sense_offsets[row], pairs.sense_offsets[row + 1]
    senses -= first
    _clear(lattice, length)
    any_novel, whole = 0.0, options.novel[senses]
    for item in range(senses):
        any_novel = max(any_novel, options.novel[item])
    for at in range(length):
        whole *= options.scale[at, 1]
        limit = lattice.size[1] + _EDGES_A_POSITION
        longest, any_form = min(LONGEST_FORM, length - at), 0.0
        for span in range(1, longest + 1):
            any_form = max(any_form, habits.length[span - 1] * options.scale[at, span])
        stray = habits.stray[pairs.tokens[base + at]] * options.scale[at, 1]
        hopes = options.hopes[at]
        faintest = 1.0
        for hope in hopes:
            faintest = min(faintest, hope)
        node, least = _survivors(lattice, 2 * at, hopes, margin)
        while node >= 0:
            said, need = lattice.said[node], floor / lattice.forward[node]
            bar = least / lattice.backward[node]
            if stray > need and (stray > bar or bar < 2 * margin):
                _link(lattice, node, 2 * at + 2, said, stray, STRAY, 0)
            for arc in range(options.arcs[at]):
                weight = options.weight[at, arc]
                if weight <= need:
                    continue
                sense, step = options.sense[at, arc], 2 * (at + options.length[at, arc])
                mask, lead, kind = pairs.masks[sense], pairs.leads[sense], KNOWN
                if said & mask:
                    weight, kind = weight * habits.again[lead] * (said & mask == mask), AGAIN
                elif said & later[lead]:
                    weight *= DISORDER
                gain = hopes[lead] if kind == KNOWN else 1.0
                if weight > max(need, bar * gain) and lattice.size[1] < limit:
                    _link(lattice, node, step, said | mask, weight, kind, arc)
            for item in range(senses if any_novel * any_form > max(need, bar * faintest) else 0):
                sense = pairs.senses[first + item]
                mask, lead = pairs.masks[sense], pairs.leads[sense]
                if said & mask:
                    continue
                weight = options.novel[item] * any_form * habits.place[at, lead]
                weight *= DISORDER if said & later[lead] else 1.0
                if weight > max(need, bar * hopes[lead]) and lattice.size[1] < limit:
                    _link(lattice, node, 2 * at + 1, said | mask, weight, NOVEL_SENSE, sense)
            node = lattice.sibling[node]
        node, _ = _survivors(lattice, 2 * at + 1, hopes, margin)
        while node >= 0:
            for span in range(1, longest + 1):
                weight = habits.length[span - 1] * options.scale[at, span] / any_form
                if weight > max(floor / lattice.forward[node], least / lattice.backward[node]):
                    step = 2 * (at + span)
                    _link(lattice, node, step, lattice.said[node], weight, NOVEL_FORM, 0)
            node = lattice.sibling[node]
    node = lattice.first[2 * length]
    while node >= 0:
        weight = 1.0
        for attribute in range(pairs.values.shape[1]):
            value = pairs.values[row, attribute]
            if value >= 0 and not lattice.said[node] >> attribute & 1:
                weight *= habits.unsaid[value]
        if lattice.size[1] < len(lattice.kind) - 1:
            _add_edge(lattice, node, END, weight, FINISH, 0)
        node = lattice.sibling[node]
    if senses:
        _add_edge(lattice, START, END, whole, WHOLE, pairs.senses[first + senses - 1])
    return lattice.forward[END]


@subkernel
def weigh_edges(lattice: Lattice) -> None:
    """Replace each edge's weight by the chance that the alignment takes it."""
    for node in range(lattice.size[0]):
        lattice.backward[node] = 0.0
    lattice.backward[END] = 1 / lattice.forward[END]
    for edge in range(lattice.size[1] - 1, -1, -1):
        rest = lattice.weight[edge] * lattice.backward[lattice.target[edge]]
        lattice.backward[lattice.source[edge]] += rest
        lattice.weight[edge] = lattice.forward[lattice.source[edge]] * rest


@subkernel
def choose_edges(lattice: Lattice) -> None:
    """Replace each edge's weight by 1 if it is on the best path, and otherwise by 0."""
    best, choice = lattice.backward, lattice.sibling
    for node in range(lattice.size[0]):
        best[node] = -1.0
    best[START] = 1.0
    for edge in range(lattice.size[1]):
        weight, lattice.weight[edge] = best[lattice.source[edge]] * lattice.weight[edge], 0.0
        if weight > best[lattice.target[edge]] * (1 + TIE):
            best[lattice.target[edge]], choice[lattice.target[edge]] = weight, edge
    node = END
    while node != START:
        lattice.weight[choice[node]] = 1.0
        node = lattice.source[choice[node]]


@subkernel
def _clear(lattice: Lattice, length: int) -> None:
    for node in range(2, lattice.size[0]):
        lattice.table[lattice.cell[node]] = -1
    for step in range(2 * length + 1):
        lattice.first[step] = -1
    lattice.size[0], lattice.size[1], lattice.first[0] = 2, 0, START
    lattice.step[START], lattice.said[START], lattice.sibling[START] = 0, 0, -1
    lattice.step[END], lattice.forward[START], lattice.forward[END] = 2 * length, 1.0, 0.0


@subkernel
def _survivors(lattice: Lattice, step: int, hopes: Floats, margin: float) -> tuple[int, float]:
    """Cut the nodes of a step down to about `_BEAM`. Return the first, and the least promise that
    an edge needs. A node's promise, kept in `backward`, is its weight times its open hopes."""
    count, node = 0, lattice.first[step]
    while node >= 0:
        count, lattice.backward[node], node = count + 1, 1.0, lattice.sibling[node]
    if count <= _BEAM and not margin:
        return lattice.first[step], 0.0
    best, node = 0.0, lattice.first[step]
    while node >= 0:
        promise, said = lattice.forward[node], lattice.said[node]
        for attribute in range(len(hopes)):
            promise *= 1.0 if said >> attribute & 1 else hopes[attribute]
        best, lattice.backward[node], node = max(best, promise), promise, lattice.sibling[node]
    low, high = best * (margin or 1e-12), best
    for _ in range(6 if count > _BEAM else 0):
        middle, count, node = np.sqrt(low) * np.sqrt(high), 0, lattice.first[step]
        while node >= 0:
            count += lattice.backward[node] >= middle
            node = lattice.sibling[node]
        low, high = (middle, high) if count > _BEAM else (low, middle)
    kept, count, node = -1, 0, lattice.first[step]
    while node >= 0:
        following, promise = lattice.sibling[node], lattice.backward[node]
        if promise > high or (promise >= low and count < _BEAM):
            lattice.sibling[node], kept, count = kept, node, count + 1
        node = following
    return kept, best * margin


@subkernel
def _link(
    lattice: Lattice, source: int, step: int, said: int, weight: float, kind: int, item: int
) -> None:
    """Add an edge to the node of this step and mask, and that node if it is new."""
    wrap = len(lattice.table) - 1
    cell = ((said ^ said >> 31) * 1031 + step) * _MIX >> 36 & wrap
    node = lattice.table[cell]
    while node >= 0 and (lattice.said[node] != said or lattice.step[node] != step):
        cell = (cell + 1) & wrap
        node = lattice.table[cell]
    if node < 0:
        node = lattice.table[cell] = lattice.size[0]
        lattice.size[0] += 1
        lattice.step[node], lattice.said[node], lattice.cell[node] = step, said, cell
        lattice.forward[node], lattice.sibling[node] = 0.0, lattice.first[step]
        lattice.first[step] = node
    _add_edge(lattice, source, node, weight, kind, item)


@subkernel
def _add_edge(
    lattice: Lattice, source: int, target: int, weight: float, kind: int, item: int
) -> None:
    edge = lattice.size[1]
    lattice.size[1] += 1
    lattice.source[edge], lattice.target[edge], lattice.weight[edge] = source, target, weight
    lattice.kind[edge], lattice.item[edge] = kind, item
    lattice.forward[target] += lattice.forward[source] * weight
