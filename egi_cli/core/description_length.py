"""The grammar description length (GDL) of van der Wal et al. (2020), in bits."""

import math
from typing import Protocol

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask


class Rules(Protocol):
    """What the GDL reads of a `Grammar` or a `CountedGrammar`."""

    @property
    def symbols(self) -> tuple[str, ...]: ...
    @property
    def rhs(self) -> Ids: ...
    @property
    def offsets(self) -> Indices: ...
    @property
    def lexical(self) -> Mask: ...


def gdl_of_counts(nonterminals: int, phrasal_size: int, lexical_rules: int, symbols: int) -> float:
    """GDL from a grammar's counts. `phrasal_size` is the sum of `|rhs| + 1` over phrasal rules.

    >>> round(gdl_of_counts(1, 4, 13, 13), 1)  # TOP -> P P P, with 13 symbols under P
    67.1
    """
    labels_written = phrasal_size + lexical_rules + 2
    return math.log2(nonterminals + 1) * labels_written + lexical_rules * math.log2(symbols)


def count_nonterminals(grammar: Rules) -> int:
    """The GDL's N: distinct labels on the right of rules."""
    return int(np.count_nonzero(np.bincount(grammar.rhs[grammar.rhs >= 0])))


def gdl(grammar: Rules) -> float:
    """The bits that it takes to write the grammar's rules down.

    A symbol inside a phrasal rule is charged as if it had a preterminal of its own.
    """
    lexical = grammar.lexical
    lexical_rules = int(np.count_nonzero(lexical))
    phrasal_size = len(grammar.rhs) + len(lexical) - 2 * lexical_rules
    inner = grammar.rhs < 0
    inner[grammar.offsets[:-1][lexical]] = False
    implied = int(np.count_nonzero(np.bincount(~grammar.rhs[inner])))
    nonterminals = count_nonterminals(grammar) + implied
    return gdl_of_counts(nonterminals, phrasal_size, lexical_rules + implied, len(grammar.symbols))
