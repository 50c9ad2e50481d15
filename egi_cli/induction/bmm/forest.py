"""A labelled treebank in which equal subtrees are stored once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, gather, offsets_of
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel
from egi_cli.core.treebank import Treebank
from egi_cli.induction.bmm.hashing import Rows, empty_rows, intern_row


class Forest(NamedTuple):
    """Nodes in order of their shapes, which puts children before parents.

    A shape is a distinct subtree without labels; it has a node for each way that it is labelled.
    The first nodes are the leaves, one per symbol, labelled with its preterminal. Only roots have
    the label `START`, and the labels in use are numbered from there without gaps.
    """

    leaves: int
    labels: Ids
    counts: Indices  # occurrences in the treebank
    shapes: Ids
    offsets: Indices  # into children
    children: Ids

    def with_labels(self, labels: Ids | Indices) -> "Forest":
        """The same nodes with other labels, renumbered to close any gaps."""
        numbers = np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1
        return self._replace(labels=numbers[labels])


class Shapes(NamedTuple):
    """The distinct subtrees of a treebank."""

    forest: Forest  # a label of its own for each shape that is not a root
    widths: Ids  # the symbols under each shape
    roots: Ids  # the shape of each tree


def find_shapes(trees: Treebank) -> Shapes:
    """Share the subtrees of trees that are bare brackets."""
    corpus, nodes = trees.corpus, len(trees.starts)
    leaves = len(corpus.symbols)
    rows = empty_rows(leaves + nodes, len(corpus.tokens) + nodes)
    counts, widths = np.zeros(leaves + nodes, np.int64), np.zeros(leaves + nodes, np.int32)
    counts[:leaves], widths[:leaves], rows.heads[:leaves] = np.bincount(corpus.tokens), 1, 1
    roots = np.empty(len(trees), np.int32)
    cover = np.empty(corpus.lengths.max(), np.int32)
    spans = corpus.tokens, corpus.offsets, trees.starts, trees.ends, trees.offsets
    size = _share(*spans, rows, leaves, counts, widths, roots, cover)

    # Passes over the forest are much faster when neighbours are alike and independent.
    offsets = rows.offsets[: size + 1]
    phrasal = _count_phrasal(offsets, rows.items[: offsets[-1]], leaves)
    order = np.argsort((widths[:size].astype(np.int64) << 20) + phrasal, kind="stable")
    shapes = np.arange(size, dtype=np.int32)
    renumbered = np.empty_like(shapes)
    renumbered[order] = shapes
    positions, offsets = gather(offsets, order)
    children = renumbered[rows.items[positions]]
    forest = Forest(leaves, shapes, counts[order], shapes, offsets, children)
    labels = np.where(rows.heads[order] == START, START, order + 1)
    return Shapes(forest.with_labels(labels), widths[order], renumbered[roots])


def unfold(
    forest: Forest, shapes: Shapes, trees: Treebank, labels: Ids, names: Sequence[str]
) -> Treebank:
    """The trees with a preterminal over each symbol, and `names[labels[n]]` on forest node `n`."""
    offsets = trees.offsets + trees.corpus.offsets
    nodes, starts, ends = (np.empty(offsets[-1], np.int32) for _ in range(3))
    roots = np.searchsorted(forest.shapes, shapes.roots)
    stack = np.empty(trees.corpus.lengths.max() + 1, np.int32)
    _unfold(forest, shapes.widths[forest.shapes], roots, stack, nodes, starts, ends)
    return Treebank(trees.corpus, tuple(names), labels[nodes], starts, ends, offsets)


def phrasal_children(forest: Forest) -> Indices:
    """For each node, how many of its children are not leaves."""
    return _count_phrasal(forest.offsets, forest.children, forest.leaves)


def _count_phrasal(offsets: Indices, children: Ids, leaves: int) -> Indices:
    return np.diff(offsets_of(children >= leaves)[offsets])


@kernel
def _share(
    tokens: Ids,
    token_offsets: Indices,
    starts: Ids,
    ends: Ids,
    node_offsets: Indices,
    rows: Rows,
    size: int,
    counts: Indices,
    widths: Ids,
    roots: Ids,
    cover: Ids,
) -> int:
    """Intern every subtree, bottom-up. `cover[i]` is the widest shape so far that starts at i."""
    for tree in range(len(roots)):
        for i in range(token_offsets[tree + 1] - token_offsets[tree]):
            cover[i] = tokens[token_offsets[tree] + i]
        for node in range(node_offsets[tree + 1] - 1, node_offsets[tree] - 1, -1):
            position, written = starts[node], rows.offsets[size]
            while position < ends[node]:
                rows.items[written] = cover[position]
                written += 1
                position += widths[cover[position]]
            rows.heads[size] = START if node == node_offsets[tree] else 1
            rows.offsets[size + 1] = written
            shape = intern_row(rows, size)
            if shape == size:
                widths[shape] = ends[node] - starts[node]
                size += 1
            counts[shape] += 1
            cover[starts[node]] = shape
        roots[tree] = cover[0]
    return size


@kernel
def _unfold(
    forest: Forest, widths: Ids, roots: Indices, stack: Ids, nodes: Ids, starts: Ids, ends: Ids
) -> None:
    written = 0
    for tree in range(len(roots)):
        stack[0], height, position = roots[tree], 1, 0
        while height:
            height -= 1
            node = stack[height]
            nodes[written], starts[written], ends[written] = node, position, position + widths[node]
            written += 1
            if node < forest.leaves:
                position += 1
            for i in range(forest.offsets[node + 1] - 1, forest.offsets[node] - 1, -1):
                stack[height] = forest.children[i]
                height += 1
