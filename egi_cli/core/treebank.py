"""One tree per message, as labelled spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from egi_cli.core.arrays import Ids, Indices, Mask, gather, offsets_of, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.notebook import DrawableAsSvg

if TYPE_CHECKING:
    import nltk

UNLABELLED = "X"
NO_PARSE = "NOPARSE"


@dataclass(frozen=True, eq=False, repr=False)
class Treebank(DrawableAsSvg):
    """Trees over the messages of a corpus.

    The nodes of tree `i` are `offsets[i]:offsets[i + 1]`, in pre-order, so the root is first.
    Node `n` is called `labels[node_labels[n]]` and covers the half-open span `starts[n]:ends[n]`
    of its message. Symbols are not nodes; preterminals are. Nodes of a unary chain share a span.
    """

    corpus: Corpus
    labels: tuple[str, ...]
    node_labels: Ids
    starts: Ids
    ends: Ids
    offsets: Indices

    @classmethod
    def from_spans(
        cls,
        corpus: Corpus,
        trees: ArrayLike,
        starts: ArrayLike,
        ends: ArrayLike,
        node_labels: ArrayLike = 0,
        labels: Sequence[str] = (UNLABELLED,),
    ) -> Treebank:
        """Build from nodes in any order, roots included. Of equal spans the first is outermost."""
        rows = np.asarray(trees, dtype=np.int64)
        left, right = np.asarray(starts, dtype=np.int32), np.asarray(ends, dtype=np.int32)
        names = np.broadcast_to(np.asarray(node_labels, dtype=np.int32), rows.shape)
        order = np.argsort(((corpus.offsets[rows] + left) << 20) - right, kind="stable")
        offsets = offsets_of(np.bincount(rows, minlength=len(corpus)))
        return cls(corpus, tuple(labels), names[order], left[order], right[order], offsets)

    def __len__(self) -> int:
        return len(self.corpus)

    def __repr__(self) -> str:
        return f"<Treebank of {len(self):,} trees>"

    @property
    def parsed(self) -> Mask:
        """For each tree, whether it is a parse and not a `NOPARSE` placeholder."""
        is_parse = np.array([label != NO_PARSE for label in self.labels], dtype=bool)
        return is_parse[self.node_labels[self.offsets[:-1]]]

    def take(self, rows: Indices) -> Treebank:
        """The trees at these row numbers, in that order."""
        nodes, offsets = gather(self.offsets, rows)
        spans = self.node_labels[nodes], self.starts[nodes], self.ends[nodes]
        return Treebank(self.corpus.take(rows), self.labels, *spans, offsets)

    def without_leaves(self, unwanted: Mask) -> Treebank:
        """Remove tokens, and the nodes over nothing else. A tree that would vanish stays whole."""
        corpus = self.corpus
        vanishing = np.diff(offsets_of(unwanted)[corpus.offsets]) == corpus.lengths
        kept = ~unwanted | np.repeat(vanishing, corpus.lengths)
        if kept.all():
            return self
        before, trees = offsets_of(kept), row_numbers(self.offsets)
        shift = before[corpus.offsets[trees]]
        starts, ends = (before[positions] - shift for positions in self.token_spans())
        nodes = starts < ends
        used, labels = np.unique(self.node_labels[nodes], return_inverse=True)
        names = [self.labels[label] for label in used.tolist()]
        spans = trees[nodes], starts[nodes], ends[nodes]
        return Treebank.from_spans(corpus.keep_tokens(kept), *spans, labels, names)

    def token_spans(self) -> tuple[Indices, Indices]:
        """Each node's span as positions in `corpus.tokens`."""
        shift = np.repeat(self.corpus.offsets[:-1], np.diff(self.offsets))
        return shift + self.starts, shift + self.ends

    def node_depths(self) -> Indices:
        """The number of ancestors of each node."""
        starts, ends = self.token_spans()
        return np.arange(len(starts)) - np.cumsum(np.bincount(ends))[starts]

    def brackets(self) -> Treebank:
        """The bare shape of the trees: no labels, unary chains or one-symbol nodes but roots."""
        keep = self.ends - self.starts > 1
        keep[1:] &= (np.diff(self.starts) != 0) | (np.diff(self.ends) != 0)
        keep[self.offsets[:-1]] = True
        offsets = offsets_of(keep)[self.offsets]
        unlabelled = np.zeros(offsets[-1], dtype=np.int32)
        spans = self.starts[keep], self.ends[keep]
        return Treebank(self.corpus, (UNLABELLED,), unlabelled, *spans, offsets)

    def to_nltk(self) -> list[nltk.Tree]:
        """The trees as NLTK's."""
        from nltk import Tree

        trees = []
        for row, message in enumerate(self.corpus):
            # From the last node back, each replaces the children that it covers.
            children: list[object] = list(message)
            for node in reversed(range(self.offsets[row], self.offsets[row + 1])):
                start, end = self.starts[node], self.ends[node]
                covered = [child for child in children[start:end] if child is not None]
                children[start:end] = [None] * (end - start)
                children[start] = Tree(self.labels[self.node_labels[node]], covered)
            trees.append(children[0])
        return trees
