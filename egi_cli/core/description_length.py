"""The grammar description length (GDL) of van der Wal et al. (2020), in bits."""

import math

import numpy as np

from egi_cli.core.grammar import Grammar


def gdl_of_counts(nonterminals: int, phrasal_size: int, lexical_rules: int, symbols: int) -> float:
    """GDL from a grammar's counts. `phrasal_size` is the sum of `|rhs| + 1` over phrasal rules.

    >>> round(gdl_of_counts(1, 4, 13, 13), 1)  # TOP -> P P P, with 13 symbols under P
    67.1
    """
    labels_written = phrasal_size + lexical_rules + 2
    return math.log2(nonterminals + 1) * labels_written + lexical_rules * math.log2(symbols)


def count_nonterminals(grammar: Grammar) -> int:
    """The GDL's N: distinct labels on the right of rules."""
    return int(np.count_nonzero(np.bincount(grammar.rhs[grammar.rhs >= 0])))


def gdl(grammar: Grammar) -> float:
    """The bits that it takes to write the grammar's rules down."""
    lexical = grammar.lexical
    phrasal_size = int((np.diff(grammar.offsets)[~lexical] + 1).sum())
    counts = phrasal_size, int(lexical.sum()), len(grammar.symbols)
    return gdl_of_counts(count_nonterminals(grammar), *counts)
