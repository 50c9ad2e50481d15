"""The split move: labels are doubled, and each node may take either half of its own."""

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask, offsets_of
from egi_cli.core.kernels import kernel
from egi_cli.induction.bmm.forest import Forest, phrasal_children
from egi_cli.induction.bmm.hashing import NONE
from egi_cli.induction.bmm.lattice import HEAD, RULE, TAILS, Choices, Lattice
from egi_cli.induction.bmm.rules import Rules


def split_choices(
    forest: Forest, rules: Rules, doubled: Mask, rng: np.random.Generator, noise: float
) -> Choices:
    """Label `a` becomes `2a` and, if it is doubled, `2a + 1`.

    A rule gets a sub-rule for each choice of halves on its left and for up to two of its children,
    so at most 8. Its count is shared among them with some noise, which EM then amplifies.
    """
    free = np.full((len(rules.lhs), 2), NONE, dtype=np.int32)
    _pick_free_children(rules, doubled, int(rng.integers(1 << 30)), free)
    left_halves = 1 + doubled[rules.lhs]
    left_halves[: rules.lexical] = 1
    variants = left_halves << (free != NONE).sum(axis=1)
    first_variant = offsets_of(variants)
    source = np.repeat(np.arange(len(variants)), variants)
    left_half = (np.arange(len(source)) - first_variant[source]) % left_halves[source]
    counts = (rules.counts / variants)[source] * np.exp(noise * rng.standard_normal(len(source)))

    nodes = np.arange(forest.leaves, len(forest.labels), dtype=np.int32)
    node_rules = rules.of_node[forest.leaves :]
    strides = (TAILS + phrasal_children(forest)[forest.leaves :]).astype(np.int32)
    item_offsets = offsets_of(left_halves[node_rules])
    edges = np.empty((variants[node_rules] * strides).sum(), np.int32)
    item_labels = np.empty(item_offsets[-1], np.int32)
    lattice = Lattice(nodes, strides, item_offsets, np.zeros_like(item_offsets), edges, item_labels)
    _write_edges(forest, rules.of_node, free, first_variant, lattice)
    lhs = (2 * rules.lhs[source] + left_half).astype(np.int32)
    return Choices(forest, lattice, lhs, np.diff(rules.offsets)[source] + 1, counts)


@kernel
def _pick_free_children(rules: Rules, doubled: Mask, turn: int, free: Ids) -> None:
    """For each rule, up to two children that may take either half. The rest keep the first."""
    for rule in range(len(free)):
        start, width = rules.offsets[rule], rules.offsets[rule + 1] - rules.offsets[rule]
        found = 0
        for step in range(width):
            child = (turn + step) % width
            if found < 2 and doubled[rules.rhs[start + child]]:
                free[rule, found] = child
                found += 1


@kernel
def _write_edges(
    forest: Forest, of_node: Ids, free: Ids, first_variant: Indices, lattice: Lattice
) -> None:
    """A variant's number is its halves in binary: the left side's lowest, then the children's."""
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
                half = 0
                for which in range(2):
                    if free[rule, which] == position:
                        half = variant >> (left_bits + which) & 1
                child = forest.children[forest.offsets[node] + position]
                if child >= forest.leaves:
                    edges[edge + field] = lattice.item_offsets[child - forest.leaves] + half
                    field += 1
                elif half:
                    possible = False  # a symbol has only one preterminal
            if possible:
                edge += field
        lattice.edge_offsets[group + 1] = edge
