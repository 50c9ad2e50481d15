"""A labelled treebank in which equal subtrees are stored once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, gather, offsets_of
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.core.kernels import kernel
from egi_cli.core.treebank import Treebank
from egi_cli.induction.kernels.hashing import Rows, empty_rows, intern_row


class Forest(NamedTuple):
    """Nodes in order of their shapes, which puts children before parents.

    A shape is a distinct subtree without labels; it has a node for each way that it is labelled.
    Only roots have the label `START`, and the labels in use are numbered from there without gaps.

    The first nodes are the leaves, one per symbol. Where a symbol has one preterminal, as in
    `label-bmm`, that is its leaf's label. Otherwise the leaves are *bare*: they have the label
    `~symbol`, and the preterminals are nodes above them.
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
    symbols: tuple[str, ...]


def share_subtrees(
    trees: Treebank, labels: Ids, repeats: Indices | None = None
) -> tuple[Forest, Ids, Ids]:
    """The trees, with these labels on their nodes, as a forest with bare leaves.

    Also returns the symbols under each node of the forest, and the root of each tree.
    """
    corpus, nodes = trees.corpus, len(trees.starts)
    leaves = len(corpus.symbols)
    repeats = np.ones(len(trees), np.int64) if repeats is None else repeats
    rows = empty_rows(leaves + nodes, len(corpus.tokens) + nodes)
    counts, widths = np.zeros(leaves + nodes, np.int64), np.zeros(leaves + nodes, np.int32)
    counts[:leaves] = np.bincount(corpus.tokens, np.repeat(repeats, corpus.lengths), leaves)
    widths[:leaves], rows.heads[:leaves] = 1, ~np.arange(leaves)
    roots = np.empty(len(trees), np.int32)
    cover = np.empty(corpus.lengths.max(), np.int32)
    spans = corpus.tokens, corpus.offsets, trees.starts, trees.ends, trees.offsets
    size = _share(*spans, labels, repeats, rows, leaves, counts, widths, roots, cover)
    offsets, shapes = rows.offsets[: size + 1], np.arange(size, dtype=np.int32)
    children = rows.items[: offsets[-1]]
    forest = Forest(leaves, rows.heads[:size], counts[:size], shapes, offsets, children)
    return forest, widths[:size], roots


def find_shapes(trees: Treebank) -> Shapes:
    """Share the subtrees of trees that are bare brackets."""
    below_root = np.ones(len(trees.starts), np.int32)
    below_root[trees.offsets[:-1]] = START
    shared, widths, roots = share_subtrees(trees, below_root)

    # Passes over the forest are much faster when neighbours are alike and independent.
    order = np.argsort((widths.astype(np.int64) << 20) + phrasal_children(shared), kind="stable")
    shapes = shared.shapes
    renumbered = np.empty_like(shapes)
    renumbered[order] = shapes
    positions, offsets = gather(shared.offsets, order)
    children = renumbered[shared.children[positions]]
    forest = Forest(shared.leaves, shapes, shared.counts[order], shapes, offsets, children)
    labels = np.where(shared.labels[order] == START, START, order + 1)
    symbols = trees.corpus.symbols
    return Shapes(forest.with_labels(labels), widths[order], renumbered[roots], symbols)


def read_rules(forest: Forest, symbols: tuple[str, ...]) -> tuple[CountedGrammar, Ids]:
    """The forest's distinct rules, and the rule at each node.

    Leaves with labels have the first rules, in their order. Bare ones have none.
    """
    leaves = forest.leaves
    rows = empty_rows(len(forest.labels), len(forest.children) + leaves)
    first = leaves if forest.labels[0] >= 0 else 0
    rows.heads[:first], rows.items[:first] = forest.labels[:first], ~np.arange(first)
    rows.offsets[: first + 1] = np.arange(first + 1)
    of_node, counts = np.full(len(forest.labels), -1, np.int32), np.zeros(len(forest.labels))
    of_node[:first], counts[:first] = np.arange(first), forest.counts[:first]
    size = _intern_rules(forest, rows, first, of_node, counts)
    offsets = rows.offsets[: size + 1].copy()
    parts = rows.heads[:size].copy(), rows.items[: offsets[-1]].copy(), offsets
    return CountedGrammar(symbols, *parts, counts[:size].copy()), of_node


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
    return np.diff(offsets_of(forest.children >= forest.leaves)[forest.offsets])


@kernel
def _intern_rules(forest: Forest, rows: Rows, size: int, of_node: Ids, counts: Floats) -> int:
    for node in range(forest.leaves, len(forest.labels)):
        written = rows.offsets[size]
        for i in range(forest.offsets[node], forest.offsets[node + 1]):
            rows.items[written] = forest.labels[forest.children[i]]
            written += 1
        rows.heads[size], rows.offsets[size + 1] = forest.labels[node], written
        of_node[node] = intern_row(rows, size)
        counts[of_node[node]] += forest.counts[node]
        if of_node[node] == size:
            size += 1
    return size


@kernel
def _share(
    tokens: Ids,
    token_offsets: Indices,
    starts: Ids,
    ends: Ids,
    node_offsets: Indices,
    labels: Ids,
    repeats: Indices,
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
            rows.heads[size] = labels[node]
            rows.offsets[size + 1] = written
            shape = intern_row(rows, size)
            if shape == size:
                widths[shape] = ends[node] - starts[node]
                size += 1
            counts[shape] += repeats[tree]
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
