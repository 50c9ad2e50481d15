"""Alternative labellings of a forest, and EM over them with the brackets fixed.

An item is a subtree under one label, and an edge builds an item by a rule from one item for each
phrasal child. The items of one subtree form a group. Weights are rescaled group by group, so
trees of any depth are safe from underflow.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, gather
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.induction.bmm.forest import Forest

HEAD, RULE, TAILS = 0, 1, 2  # an edge's fields

# Nothing is quite impossible, so that every tree keeps a labelling.
_TRACE = 1e-12  # of a count
_MOST_BITS = 150  # for one use of a rule
_FLOOR = 1e-100  # of an edge's weight


class Lattice(NamedTuple):
    """Groups in bottom-up order. Leaves have none, since their labels are fixed."""

    nodes: Ids  # for each group, a node of the forest with its shape
    strides: Ids  # the fields of each of its edges
    item_offsets: Indices
    edge_offsets: Indices
    edges: Ids
    item_labels: Ids


class _Items(NamedTuple):
    sums: Floats  # of each item's edges, or their maximum
    inside: Floats  # the same, rescaled
    mass: Floats  # the expected number of uses
    best: Indices  # the heaviest edge


class Choices:
    """A forest's lattice, with the counts that its rules are expected to have.

    `lhs` and `sizes` describe the rules that edges name; the first are the forest's lexical ones.
    """

    def __init__(
        self, forest: Forest, lattice: Lattice, lhs: Ids, sizes: Indices, counts: Floats
    ) -> None:
        self._forest, self._lattice = forest, lattice
        self._lhs, self._sizes, self._counts = lhs, sizes, counts
        items = len(lattice.item_labels)
        self._items = _Items(*np.empty((3, items)), np.empty(items, np.int64))

    def reestimate(self, label_bits: float, sharpness: float, momentum: float) -> None:
        """One step of EM.

        A `sharpness` under 1 flattens the choice among labellings, which avoids poor optima.
        `momentum` carries each count on in the direction of its change, which saves steps.
        """
        before = self._counts + _TRACE
        self._count(label_bits, sharpness, hard=False)
        if momentum:
            self._counts *= np.clip(self._counts / before, 0.25, 4) ** momentum

    def choose(self, label_bits: float) -> Forest:
        """Give every tree its cheapest labelling."""
        self._count(label_bits, 1.0, hard=True)
        forest, lattice, mass = self._forest, self._lattice, self._items.mass
        leaves, items = forest.leaves, np.flatnonzero(mass)
        models = np.repeat(lattice.nodes, np.diff(lattice.item_offsets))[items]
        models = np.concatenate([np.arange(leaves), models])
        positions, offsets = gather(forest.offsets, models)
        node_of_item = np.empty(len(mass), np.int32)
        node_of_item[items] = np.arange(leaves, len(models))
        children = forest.children[positions]
        _attach(lattice.edges, self._items.best[items], node_of_item, leaves, offsets, children)
        labels, counts = self._lhs[:leaves], forest.counts[:leaves]
        labels = np.concatenate([labels, lattice.item_labels[items]])
        counts = np.concatenate([counts, mass[items].astype(np.int64)])
        chosen = Forest(leaves, labels, counts, forest.shapes[models], offsets, children)
        return chosen.with_labels(labels)

    def _count(self, label_bits: float, sharpness: float, hard: bool) -> None:
        weights = rule_weights(self._lhs, self._sizes, self._counts, label_bits, sharpness)
        forest = self._forest
        self._counts = np.zeros(len(weights))
        self._counts[: forest.leaves] = forest.counts[: forest.leaves]
        self._items.mass.fill(0)
        _inside(self._lattice, weights, hard, self._items)
        _outside(self._lattice, weights, hard, self._items, forest.counts, self._counts)


def rule_weights(
    lhs: Ids, sizes: Indices, counts: Floats, label_bits: float, sharpness: float = 1.0
) -> Floats:
    """2 to the minus the bits of one use of each rule, with its share of writing the rule down."""
    probabilities = (counts + _TRACE) / (np.bincount(lhs, counts) + 1000 * _TRACE)[lhs]
    if label_bits == 0 and sharpness == 1:
        return probabilities
    bits = label_bits * sizes / np.maximum(counts, 1) - np.log2(probabilities)
    return np.exp2(-np.minimum(sharpness * bits, _MOST_BITS))


@kernel
def _inside(lattice: Lattice, weights: Floats, hard: bool, items: _Items) -> None:
    """Weigh each item by all its labellings or, if `hard`, by the best.

    Indices are cast to unsigned, here and below, to spare Numba's test for negative ones.
    """
    edges = lattice.edges
    sums, inside, _, best = items
    for group in range(len(lattice.nodes)):
        first, last = lattice.item_offsets[group], lattice.item_offsets[group + 1]
        for item in range(first, last):
            sums[item] = 0.0
        edge, stride = lattice.edge_offsets[group], lattice.strides[group]
        while edge < lattice.edge_offsets[group + 1]:
            weight = edge_weight(edges, edge, stride, weights, inside)
            head = np.uint32(edges[edge + HEAD])
            if not hard:
                sums[head] += weight
            elif weight > sums[head]:
                sums[head], best[head] = weight, edge
            edge += stride
        rescale(sums, inside, first, last)


@kernel
def _outside(
    lattice: Lattice,
    weights: Floats,
    hard: bool,
    items: _Items,
    node_counts: Indices,
    counts: Floats,
) -> None:
    """Pass the trees' counts down from the roots, adding each edge's share to its rule's count."""
    edges = lattice.edges
    sums, inside, mass, best = items
    for group in range(len(lattice.nodes) - 1, -1, -1):
        first = lattice.item_offsets[group]
        if lattice.item_labels[first] == START:
            mass[first] = node_counts[lattice.nodes[group]]
        edge, stride = lattice.edge_offsets[group], lattice.strides[group]
        while edge < lattice.edge_offsets[group + 1]:
            head = np.uint32(edges[edge + HEAD])
            if hard:
                share = mass[head] if best[head] == edge else 0.0
            else:
                share = mass[head] * edge_weight(edges, edge, stride, weights, inside) / sums[head]
            counts[np.uint32(edges[edge + RULE])] += share
            for field in range(TAILS, stride):
                mass[np.uint32(edges[np.uint64(edge + field)])] += share
            edge += stride


@subkernel
def rescale(sums: Floats, inside: Floats, first: int, last: int) -> None:
    """Scale a group's weights so that the largest is 1."""
    largest = 0.0
    for item in range(first, last):
        largest = max(largest, sums[np.uint64(item)])
    scale = 1 / largest
    for item in range(first, last):
        inside[np.uint64(item)] = sums[np.uint64(item)] * scale


@subkernel
def edge_weight(edges: Ids, edge: int, stride: int, weights: Floats, inside: Floats) -> float:
    weight = weights[np.uint32(edges[edge + RULE])]
    for field in range(TAILS, stride):
        weight *= inside[np.uint32(edges[np.uint64(edge + field)])]
    return max(weight, _FLOOR)


@kernel
def _attach(
    edges: Ids, chosen: Indices, node_of_item: Ids, leaves: int, offsets: Indices, children: Ids
) -> None:
    """Point the phrasal children of each new node at the tails of its chosen edge."""
    for number in range(len(chosen)):
        field = chosen[number] + TAILS
        for i in range(offsets[leaves + number], offsets[leaves + number + 1]):
            if children[i] >= leaves:
                children[i] = node_of_item[edges[field]]
                field += 1
