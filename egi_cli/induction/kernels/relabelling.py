"""The relabel move: each subtree may take any label that the present rules can give it.

The lattice is built bottom-up, one shape at a time. A shape keeps the labels that it has now,
and gains the likeliest others within a beam.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.counted_grammar import CountedGrammar, priced_weights
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.induction.kernels.forest import Forest, phrasal_children
from egi_cli.induction.kernels.hashing import NONE, empty_table, mix
from egi_cli.induction.kernels.lattice import (
    HEAD,
    RULE,
    TAILS,
    Choices,
    Lattice,
    edge_weight,
    rescale,
)

_MAX_OFFERS = 256  # edges considered for one shape
_MARGIN = 1e-4  # those less likely than this, beside the best, are dropped


class _Index(NamedTuple):
    """The phrasal rules by their right sides, in chains, with the likeliest first."""

    table: Ids
    keys: Indices
    following: Ids
    lhs: Ids
    weights: Floats
    priors: Floats  # the expected count of each label


class _Work(NamedTuple):
    item_of_node: Ids
    item_of_label: Ids  # the latest made
    inside: Floats
    offers: Ids  # rule, first free child's item, second's
    merits: Floats  # of each offer
    ranked: Floats  # the largest merits, in falling order
    present: Ids  # for each rule, the last group that has it in the present labelling


def relabel_choices(forest: Forest, rules: CountedGrammar, of_node: Ids, beam: int) -> Choices:
    """The present labelling, and up to `beam` more edges for each shape."""
    weights = priced_weights(rules.lhs, rules.counts, np.zeros(1))
    count = len(weights)
    chains = empty_table(count), np.empty(count, np.int64), np.empty(count, np.int32)
    index = _Index(*chains, rules.lhs, weights, rules.label_counts)
    _index_right_sides(rules.rhs, rules.offsets, np.argsort(rules.counts, kind="stable"), index)

    bounds = np.flatnonzero(np.diff(forest.shapes, append=NONE))[forest.leaves - 1 :] + 1
    nodes = bounds[:-1].astype(np.int32)
    strides = (TAILS + phrasal_children(forest)[nodes]).astype(np.int32)
    room = np.diff(bounds) + beam
    offsets = np.zeros(len(bounds), np.int64), np.zeros(len(bounds), np.int64)
    edges, item_labels = np.empty(room @ strides, np.int32), np.empty(room.sum(), np.int32)
    lattice = Lattice(nodes, strides, *offsets, edges, item_labels)
    work = _Work(
        np.empty(len(forest.labels), np.int32),
        np.full(len(rules.label_counts), NONE, dtype=np.int32),
        np.empty(len(item_labels)),
        np.empty((_MAX_OFFERS, 3), np.int32),
        np.empty(_MAX_OFFERS),
        np.empty(beam),
        np.full(count, NONE, dtype=np.int32),
    )
    _build(forest, of_node, bounds, index, work, lattice)
    lattice = lattice._replace(item_labels=item_labels[: lattice.item_offsets[-1]])
    return Choices(forest, lattice, rules)


@kernel
def _index_right_sides(rhs: Ids, offsets: Indices, order: Indices, index: _Index) -> None:
    for rule in order:
        if rhs[offsets[rule]] >= 0:
            key = mix(1 if index.lhs[rule] == START else 0, 0)
            for i in range(offsets[rule], offsets[rule + 1]):
                key += mix(rhs[i], i - offsets[rule] + 1)
            chain = key & (len(index.table) - 1)
            index.keys[rule], index.following[rule] = key, index.table[chain]
            index.table[chain] = rule


@kernel
def _build(
    forest: Forest, of_node: Ids, bounds: Indices, index: _Index, work: _Work, lattice: Lattice
) -> None:
    """Fill the lattice. The nodes of a group's shape are `bounds[group]:bounds[group + 1]`."""
    edges = lattice.edges
    for group in range(len(lattice.nodes)):
        lattice.item_offsets[group + 1] = lattice.item_offsets[group]
        lattice.edge_offsets[group + 1] = lattice.edge_offsets[group]
        for node in range(bounds[group], bounds[group + 1]):
            rule = of_node[node]
            if work.present[rule] != group:
                work.present[rule] = group
                _write_tails(forest, node, work, edges, lattice.edge_offsets[group + 1])
                _add_edge(index, work, lattice, group, rule)
            work.item_of_node[node] = work.item_of_label[forest.labels[node]]

        node = bounds[group]
        first, second, offered = _list_offers(forest, node, index, work, lattice, group)
        threshold = _beam_threshold(work, offered)
        room = len(work.ranked)
        for offer in range(offered):
            if room and work.merits[offer] >= threshold:
                room -= 1
                edge = lattice.edge_offsets[group + 1]
                _write_tails(forest, node, work, edges, edge)
                if first != NONE:
                    edges[edge + first] = work.offers[offer, 1]
                if second != NONE:
                    edges[edge + second] = work.offers[offer, 2]
                _add_edge(index, work, lattice, group, work.offers[offer, 0])
        items = lattice.item_offsets
        rescale(work.inside, work.inside, items[group], items[group + 1])


@subkernel
def _write_tails(forest: Forest, node: int, work: _Work, edges: Ids, edge: int) -> None:
    """Draft an edge over the items that the node's children have now."""
    field = edge + TAILS
    for i in range(forest.offsets[node], forest.offsets[node + 1]):
        if forest.children[i] >= forest.leaves:
            edges[field] = work.item_of_node[forest.children[i]]
            field += 1


@subkernel
def _add_edge(index: _Index, work: _Work, lattice: Lattice, group: int, rule: int) -> None:
    """Complete the drafted edge, making an item for its label if the group has none."""
    label, edge = index.lhs[rule], lattice.edge_offsets[group + 1]
    item = work.item_of_label[label]
    if item < lattice.item_offsets[group]:
        item = work.item_of_label[label] = lattice.item_offsets[group + 1]
        lattice.item_offsets[group + 1] += 1
        lattice.item_labels[item], work.inside[item] = label, 0.0
    lattice.edges[edge + HEAD], lattice.edges[edge + RULE] = item, rule
    weight = edge_weight(lattice.edges, edge, lattice.strides[group], index.weights, work.inside)
    work.inside[item] = max(work.inside[item], weight)
    lattice.edge_offsets[group + 1] += lattice.strides[group]


@subkernel
def _list_offers(
    forest: Forest, node: int, index: _Index, work: _Work, lattice: Lattice, group: int
) -> tuple[int, int, int]:
    """List the rules that fit when the first and last phrasal children take any of their items.

    Returns those two children's fields in an edge, or `NONE`, and the number of offers.
    """
    key = mix(1 if forest.labels[node] == START else 0, 0)
    first = second = NONE  # positions among the children
    for i in range(forest.offsets[node], forest.offsets[node + 1]):
        position = i - forest.offsets[node] + 1
        key += mix(forest.labels[forest.children[i]], position)
        if forest.children[i] >= forest.leaves:
            first, second = (position, NONE) if first == NONE else (first, position)
    key, first_start, first_end = _free_child(forest, node, first, lattice, key)
    key, second_start, second_end = _free_child(forest, node, second, lattice, key)

    offered = 0
    for a in range(first_start, first_end):
        key_a, weight_a = _with_item(lattice, work, a, first, key, 1.0)
        for b in range(second_start, second_end):
            key_b, weight_b = _with_item(lattice, work, b, second, key_a, weight_a)
            rule = index.table[key_b & (len(index.table) - 1)]
            while rule != NONE and offered < _MAX_OFFERS:
                if index.keys[rule] == key_b and work.present[rule] != group:
                    work.offers[offered, 0], work.offers[offered, 1] = rule, a
                    work.offers[offered, 2] = b
                    prior = index.priors[index.lhs[rule]]
                    work.merits[offered] = weight_b * index.weights[rule] * prior
                    offered += 1
                rule = index.following[rule]
    last = lattice.strides[group] - 1
    return NONE if first == NONE else TAILS, NONE if second == NONE else last, offered


@subkernel
def _free_child(
    forest: Forest, node: int, position: int, lattice: Lattice, key: int
) -> tuple[int, int, int]:
    """The key without a child's label, and the range of the child's items."""
    if position == NONE:
        return key, 0, 1
    child = forest.children[forest.offsets[node] + position - 1]
    group = forest.shapes[child] - forest.leaves
    key -= mix(forest.labels[child], position)
    return key, lattice.item_offsets[group], lattice.item_offsets[group + 1]


@subkernel
def _with_item(
    lattice: Lattice, work: _Work, item: int, position: int, key: int, weight: float
) -> tuple[int, float]:
    if position == NONE:
        return key, weight
    return key + mix(lattice.item_labels[item], position), weight * work.inside[item]


@subkernel
def _beam_threshold(work: _Work, offered: int) -> float:
    """The least merit that is within the beam."""
    ranked = work.ranked
    for rank in range(len(ranked)):
        ranked[rank] = 0.0
    for offer in range(offered):
        merit, rank = work.merits[offer], len(ranked) - 1
        if merit > ranked[rank]:
            while rank > 0 and ranked[rank - 1] < merit:
                ranked[rank] = ranked[rank - 1]
                rank -= 1
            ranked[rank] = merit
    return max(ranked[len(ranked) - 1], ranked[0] * _MARGIN)
