"""The lattice of a split: each node may take either half of its own label."""

import numpy as np

from egi_cli.core.arrays import Ids, Indices, offsets_of
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.kernels import kernel
from egi_cli.induction.kernels.forest import Forest, phrasal_children
from egi_cli.induction.kernels.lattice import HEAD, RULE, TAILS, Choices, Lattice
from egi_cli.induction.splitting import Split

_STEPS, _MOMENTUM = 30, 0.8


def fit_halves(forest: Forest, grammar: CountedGrammar, of_node: Ids, split: Split) -> Choices:
    """Run EM over the variants of the forest's rules. `of_node` has the rule at each node."""
    nodes = np.arange(forest.leaves, len(forest.labels), dtype=np.int32)
    node_rules = of_node[forest.leaves :]
    strides = (TAILS + phrasal_children(forest)[forest.leaves :]).astype(np.int32)
    item_offsets = offsets_of(1 + split.left_bits[node_rules])
    edges = np.empty((np.diff(split.firsts)[node_rules] * strides).sum(), np.int32)
    item_labels = np.empty(item_offsets[-1], np.int32)
    lattice = Lattice(nodes, strides, item_offsets, np.zeros_like(item_offsets), edges, item_labels)
    _write_edges(forest, of_node, grammar.offsets, split.child_bits, split.firsts, lattice)
    choices = Choices(forest, lattice, split.grammar)
    for step in range(1, _STEPS + 1):
        choices.reestimate(0, 1, _MOMENTUM if step < _STEPS else 0)
    return choices


@kernel
def _write_edges(
    forest: Forest,
    of_node: Ids,
    rule_offsets: Indices,
    child_bits: Ids,
    first_variant: Indices,
    lattice: Lattice,
) -> None:
    edges, edge = lattice.edges, 0
    for group in range(len(lattice.nodes)):
        node = lattice.nodes[group]
        rule, item = of_node[node], lattice.item_offsets[group]
        left_bits = lattice.item_offsets[group + 1] - item - 1
        for half in range(left_bits + 1):
            lattice.item_labels[item + half] = 2 * forest.labels[node] + half
        for variant in range(first_variant[rule + 1] - first_variant[rule]):
            edges[edge + HEAD] = item + (variant & left_bits)
            edges[edge + RULE] = first_variant[rule] + variant
            field, possible = TAILS, True
            for position in range(forest.offsets[node + 1] - forest.offsets[node]):
                bit = child_bits[rule_offsets[rule] + position]
                half = variant >> bit & 1 if bit >= 0 else 0
                child = forest.children[forest.offsets[node] + position]
                if child >= forest.leaves:
                    edges[edge + field] = lattice.item_offsets[child - forest.leaves] + half
                    field += 1
                elif half:
                    possible = False  # a leaf has only one label
            if possible:
                edge += field
        lattice.edge_offsets[group + 1] = edge
