"""Alternative labellings of a forest, and EM over them with the brackets fixed.

An item is a subtree under one label, and an edge builds an item by a rule from one item for each
phrasal child. The items of one subtree form a group. Weights are rescaled group by group, so
trees of any depth are safe from underflow.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, gather
from egi_cli.core.counted_grammar import CountedGrammar, priced_weights
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.induction.kernels.forest import Forest

HEAD, RULE, TAILS = 0, 1, 2  # an edge's fields

_TRACE = 1e-12  # of a count
_FLOOR = 1e-100  # of an edge's weight, so that every tree keeps a labelling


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
    best: Ids  # the heaviest edge, counted back from the end of the group's edges


class Choices:
    """A forest's lattice, with the counts that its rules are expected to have.

    `grammar` has the rules that edges name. Unless the leaves are bare, the first are theirs.
    """

    def __init__(self, forest: Forest, lattice: Lattice, grammar: CountedGrammar) -> None:
        self._forest, self._lattice = forest, lattice
        self._grammar, self._counts = grammar, grammar.counts
        self._sizes = np.where(grammar.lexical, 1, grammar.arities + 1)
        items = len(lattice.item_labels)
        self._items = _Items(
            np.empty(items), np.empty(items), np.empty(items), np.empty(items, np.int32)
        )

    def reestimate(self, label_bits: float, sharpness: float, momentum: float) -> None:
        """One step of EM.

        A `sharpness` under 1 flattens the choice among labellings, which avoids poor optima.
        `momentum` carries each count on in the direction of its change, which saves steps.
        """
        before = self._counts + _TRACE
        self._count(label_bits, sharpness, hard=False)
        if momentum:
            self._counts *= np.clip(self._counts / before, 0.25, 4) ** momentum

    def chosen_rules(self, label_bits: float) -> CountedGrammar:
        """The rules of every tree's cheapest labelling."""
        self._count(label_bits, 1.0, hard=True)
        return self._grammar.with_counts(self._counts).pruned()

    def choose(self, label_bits: float) -> Forest:
        """Give every tree its cheapest labelling. This is the last step."""
        self._count(label_bits, 1.0, hard=True)
        forest, lattice = self._forest, self._lattice
        leaves, items = forest.leaves, np.flatnonzero(self._items.mass)
        uses, best = self._items.mass[items].astype(np.int64), self._items.best[items]
        del self._items  # most of the memory, which the new forest can then have
        groups = np.searchsorted(lattice.item_offsets, items, side="right") - 1
        models: Indices = np.append(np.arange(leaves), lattice.nodes[groups])
        positions, offsets = gather(forest.offsets, models)
        node_of_item = np.empty(len(lattice.item_labels), np.int32)
        node_of_item[items] = np.arange(leaves, len(models))
        children = forest.children[positions]
        edges = lattice.edge_offsets[groups + 1] - best
        _attach(lattice.edges, edges, node_of_item, leaves, offsets, children)
        labels = np.concatenate([self._grammar.lhs[:leaves], lattice.item_labels[items]])
        counts = np.concatenate([forest.counts[:leaves], uses])
        chosen = Forest(leaves, labels, counts, forest.shapes[models], offsets, children)
        return chosen.with_labels(labels)

    def _count(self, label_bits: float, sharpness: float, hard: bool) -> None:
        prices = label_bits * self._sizes
        weights = priced_weights(self._grammar.lhs, self._counts, prices, sharpness)
        forest = self._forest
        self._counts = np.zeros(len(weights))
        if forest.labels[0] >= 0:
            self._counts[: forest.leaves] = forest.counts[: forest.leaves]
        self._items.sums.fill(0)
        self._items.mass.fill(0)
        _inside(self._lattice, weights, hard, self._items)
        _outside(self._lattice, weights, hard, self._items, forest.counts, self._counts)


@kernel
def _inside(lattice: Lattice, weights: Floats, hard: bool, items: _Items) -> None:
    """Weigh each item by all its labellings or, if `hard`, by the best."""
    edges = lattice.edges
    sums, inside, _, best = items
    for group in range(len(lattice.nodes)):
        edge, stride = lattice.edge_offsets[group], lattice.strides[group]
        end = lattice.edge_offsets[group + 1]
        while edge < end:
            weight = edge_weight(edges, edge, stride, weights, inside)
            head = _field(edges, edge, HEAD)
            if not hard:
                sums[head] += weight
            elif weight > sums[head]:
                sums[head], best[head] = weight, end - edge
            edge += stride
        rescale(sums, inside, lattice.item_offsets[group], lattice.item_offsets[group + 1])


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
        end = lattice.edge_offsets[group + 1]
        while edge < end:
            head = _field(edges, edge, HEAD)
            if hard:
                share = mass[head] if best[head] == end - edge else 0.0
            else:
                share = mass[head] * edge_weight(edges, edge, stride, weights, inside) / sums[head]
            counts[_field(edges, edge, RULE)] += share
            if stride == TAILS + 1:
                mass[_field(edges, edge, TAILS)] += share
            else:
                for field in range(TAILS, stride):
                    mass[_field(edges, edge, field)] += share
            edge += stride


@subkernel
def edge_weight(edges: Ids, edge: int, stride: int, weights: Floats, inside: Floats) -> float:
    weight = weights[_field(edges, edge, RULE)]
    if stride == TAILS + 1:  # the usual case, spared a loop
        weight *= inside[_field(edges, edge, TAILS)]
    else:
        for field in range(TAILS, stride):
            weight *= inside[_field(edges, edge, field)]
    return weight + _FLOOR


@subkernel
def rescale(sums: Floats, inside: Floats, first: int, last: int) -> None:
    """Scale a group's weights to sum to 1."""
    total, item = 0.0, np.uint64(first)
    while item < np.uint64(last):
        total += sums[item]
        item += np.uint64(1)
    while item > np.uint64(first):
        item -= np.uint64(1)
        inside[item] = sums[item] / total


@subkernel
def _field(edges: Ids, edge: int, field: int) -> np.uint32:
    """Unsigned, which spares Numba's test for a negative index."""
    return np.uint32(edges[np.uint64(edge + field)])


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
