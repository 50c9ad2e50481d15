"""A grammar's parts as variables: what each label spans in a parse, and which rules it uses."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Indices, distinct_rows, row_numbers, runs
from egi_cli.core.grammar import Grammar
from egi_cli.core.treebank import Treebank
from egi_cli.formats.grammar import format_rules
from egi_cli.measures.interpretation.information import Observations

_MIN_MESSAGES = 5
_MAX_OCCURRENCES = 12


class Parts(NamedTuple):
    """The variables, with a kind and a name for each and the node behind each of their entries."""

    observations: Observations
    kinds: list[str]
    names: list[str]
    nodes: Indices


def grammar_parts(grammar: Grammar, trees: Treebank, rules: Indices) -> Parts:
    """The variables of these parses that enough messages have. `rules` has the rule at each node.

    A label's value is the string under it; a label that occurs again in a message gives another
    variable, such as `P1 #2`. A rule's value is whether the parse uses it.
    """
    rows = row_numbers(trees.offsets)
    labels = trees.node_labels.astype(np.int64)
    occurrences = _earlier_equals(rows * len(trees.labels) + labels)
    below_root = np.diff(rows, prepend=-1) == 0
    label_nodes = np.flatnonzero(below_root & (occurrences < _MAX_OCCURRENCES))
    # The only rule of a label, and the symbols of a preterminal, say no more than the label.
    telling = (np.bincount(grammar.lhs)[grammar.lhs] > 1) & (~grammar.lexical | (grammar.lhs == 0))
    rule_nodes = np.flatnonzero(
        telling[rules] & (_earlier_equals(rows * len(grammar) + rules) == 0)
    )

    slots = len(trees.labels) * _MAX_OCCURRENCES
    nodes = np.concatenate((label_nodes, rule_nodes))
    keys = np.concatenate(
        ((labels * _MAX_OCCURRENCES + occurrences)[label_nodes], slots + rules[rule_nodes])
    )
    values = np.concatenate((_strings(trees, label_nodes), np.zeros_like(rule_nodes)))
    common = np.bincount(keys)[keys] >= _MIN_MESSAGES
    used, variables = np.unique(keys[common], return_inverse=True)

    phrasal = set(grammar.lhs[~grammar.lexical].tolist())
    texts, repeated = format_rules(grammar), set(labels[occurrences > 0].tolist())
    kinds, names = [], []
    for key in used.tolist():
        label, occurrence = divmod(key, _MAX_OCCURRENCES)
        if key >= slots:
            kinds.append("rule")
            names.append(texts[key - slots])
        else:
            kinds.append("label" if label in phrasal else "class")
            names.append(trees.labels[label] + (f" #{occurrence + 1}" if label in repeated else ""))
    observations = Observations(len(trees), variables, values[common], rows[nodes[common]])
    return Parts(observations, kinds, names, nodes[common])


def _earlier_equals(keys: Indices) -> Indices:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    places = np.arange(len(keys))
    firsts = np.maximum.accumulate(places * (np.diff(keys[order], prepend=-1) != 0))
    counts = np.empty_like(order)
    counts[order] = places - firsts
    return counts


def _strings(trees: Treebank, nodes: Indices) -> Indices:
    """A number for the string under each of these nodes; equal strings get equal numbers."""
    starts, ends = trees.token_spans()
    positions, offsets = runs(starts[nodes], (ends - starts)[nodes])
    return distinct_rows(trees.corpus.tokens[positions], offsets)[1]
