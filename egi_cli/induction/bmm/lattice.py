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
_FLOOR = 1e-100  # no item is impossible, so every tree keeps a labelling


class Lattice(NamedTuple):
    """Groups in bottom-up order. Leaves have none, since their labels are fixed."""

    nodes: Ids  # for each group, a node of the forest with its shape
    strides: Ids  # the fields of each of its edges
    item_offsets: Indices
    edge_offsets: Indices
    edges: Ids
    item_labels: Ids


class Choices:
    """A forest's lattice, with the counts that its rules are expected to have.

    `lhs` and `sizes` describe the rules that edges name; the first are the forest's lexical ones.
    """

    def __init__(
        self, forest: Forest, lattice: Lattice, lhs: Ids, sizes: Indices, counts: Floats
    ) -> None:
        self.forest, self.lattice = forest, lattice
        self.lhs, self.sizes, self.counts = lhs, sizes, counts
        items = len(lattice.item_labels)
        self._inside, self._sums, self._mass = np.empty(items), np.empty(items), np.empty(items)
        self._best = np.empty(items, np.int64)

    def estimate(self, label_bits: float, sharpness: float = 1.0, hard: bool = False, soft=1.0, boost=0.0) -> None:
        """One step of EM, over all labellings or only the best (`hard`)."""
        totals = np.bincount(self.lhs, self.counts)
        counts = self.counts + 1e-12
        weights = counts / (totals[self.lhs] + 1e-9)
        if label_bits or sharpness != 1:
            bits = np.log2(weights) - label_bits * self.sizes / np.maximum(counts, soft)
            weights = np.exp2(np.maximum(bits * sharpness, -150))
        self.counts = np.zeros(len(counts))
        self.counts[: self.forest.leaves] = self.forest.counts[: self.forest.leaves]
        self._mass.fill(0)
        space = self._inside, self._sums, self._best
        _inside(self.lattice, weights, hard, *space)
        _outside(self.lattice, weights, hard, *space, self.forest.counts, self._mass, self.counts)
        if boost:
            self.counts *= np.clip(self.counts / counts, 0.25, 4) ** boost

    def chosen(self) -> Forest:
        """The labelling that the last hard step chose."""
        forest, lattice = self.forest, self.lattice
        items = np.flatnonzero(self._mass)
        groups = np.repeat(lattice.nodes, np.diff(lattice.item_offsets))[items]
        sources = np.concatenate([np.arange(forest.leaves), groups])
        positions, offsets = gather(forest.offsets, sources)
        node_of_item = np.empty(len(self._mass), np.int32)
        node_of_item[items] = np.arange(forest.leaves, len(sources))
        children = forest.children[positions]
        _attach(lattice.edges, self._best[items], node_of_item, forest.leaves, offsets, children)
        labels, counts = forest.labels[sources], forest.counts[sources]
        labels[forest.leaves :], counts[forest.leaves :] = lattice.item_labels[items], self._mass[items]
        return Forest(forest.leaves, labels, counts, forest.shapes[sources], offsets, children).with_labels(labels)


@kernel
def _inside(
    lattice: Lattice, weights: Floats, hard: bool, inside: Floats, sums: Floats, best: Indices
) -> None:
    """Each item's total or best weight: in `sums` as it comes, in `inside` rescaled."""
    edges = lattice.edges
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
        largest = 0.0
        for item in range(first, last):
            largest = max(largest, sums[item])
        scale = 1 / largest
        for item in range(first, last):
            inside[item] = sums[item] * scale


@kernel
def _outside(
    lattice: Lattice,
    weights: Floats,
    hard: bool,
    inside: Floats,
    sums: Floats,
    best: Indices,
    node_counts: Indices,
    mass: Floats,
    counts: Floats,
) -> None:
    """Pass the trees' counts down from the roots, adding each edge's share to its rule's count."""
    edges = lattice.edges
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
