"""The rules of a labelled forest, and the objective that every search minimises."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.description_length import gdl_of_counts
from egi_cli.core.grammar import Grammar
from egi_cli.core.kernels import kernel
from egi_cli.induction.bmm.forest import Forest
from egi_cli.induction.bmm.hashing import Rows, empty_rows, intern_row


class Rules(NamedTuple):
    """Distinct rules with their counts. The first are lexical, one per symbol, with no items."""

    lexical: int
    lhs: Ids
    offsets: Indices
    rhs: Ids
    counts: Floats
    label_counts: Floats
    of_node: Ids  # the rule at each node of the forest

    @property
    def nonterminals(self) -> int:
        return len(self.label_counts) - 1

    @property
    def phrasal_size(self) -> int:
        return len(self.rhs) + len(self.lhs) - self.lexical

    def gdl(self) -> float:
        return gdl_of_counts(self.nonterminals, self.phrasal_size, self.lexical, self.lexical)

    def ddl(self) -> float:
        """The bits of the labelled trees, with rule probabilities by relative frequency."""
        return float(np.sum(self.counts * np.log2(self.label_counts[self.lhs] / self.counts)))

    def to_grammar(self, symbols: Sequence[str], settings: str = "") -> tuple[Grammar, Ids]:
        """The grammar, and its number for each label."""
        rhs = np.concatenate([~np.arange(self.lexical, dtype=np.int32), self.rhs])
        offsets = self.offsets + np.minimum(np.arange(len(self.offsets)), self.lexical)
        return Grammar.from_counts(symbols, self.lhs, rhs, offsets, self.counts, settings)


def read_rules(forest: Forest) -> Rules:
    rows = empty_rows(len(forest.labels), len(forest.children))
    of_node = np.empty(len(forest.labels), np.int32)
    size = _intern_rules(forest, rows, of_node)
    lhs, offsets = rows.heads[:size].copy(), rows.offsets[: size + 1].copy()
    rhs, counts = (
        rows.items[: offsets[-1]].copy(),
        np.bincount(of_node, forest.counts).astype(float),
    )
    label_counts = np.bincount(lhs, counts).astype(float)
    return Rules(forest.leaves, lhs, offsets, rhs, counts, label_counts, of_node)


@kernel
def _intern_rules(forest: Forest, rows: Rows, of_node: Ids) -> int:
    size = 0
    for node in range(len(forest.labels)):
        written = rows.offsets[size]
        for i in range(forest.offsets[node], forest.offsets[node + 1]):
            rows.items[written] = forest.labels[forest.children[i]]
            written += 1
        rows.heads[size], rows.offsets[size + 1] = forest.labels[node], written
        of_node[node] = size if node < forest.leaves else intern_row(rows, size)
        if of_node[node] == size:
            size += 1
    return size
