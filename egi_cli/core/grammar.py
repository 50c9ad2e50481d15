"""A probabilistic context-free grammar, as integers with tables of labels and symbols."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Mask
from egi_cli.core.notebook import Drawable

if TYPE_CHECKING:
    import nltk

START = 0
"""The label that every derivation starts from."""
TOP = "TOP"
"""Its name in the grammars that egi induces."""


class Rule(NamedTuple):
    """One rule for Python code to read, in the numbering of its `Grammar`."""

    lhs: int
    rhs: list[int]
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Grammar(Drawable):
    """A PCFG whose start label is `labels[START]`.

    Rule `r` rewrites label `lhs[r]` as `rhs[offsets[r]:offsets[r + 1]]`, which is never empty.
    An item `i` of a right side is `labels[i]` if `i >= 0`, and `symbols[~i]` otherwise.
    `settings` says in one line how the grammar was made.
    """

    labels: tuple[str, ...]
    symbols: tuple[str, ...]
    lhs: Ids
    rhs: Ids
    offsets: Indices
    probabilities: Floats
    settings: str = ""

    def __len__(self) -> int:
        return len(self.lhs)

    def __iter__(self) -> Iterator[Rule]:
        items = self.rhs.tolist()
        sides = (items[start:end] for start, end in pairwise(self.offsets.tolist()))
        return map(Rule, self.lhs.tolist(), sides, self.probabilities.tolist())

    def __repr__(self) -> str:
        return f"<Grammar of {len(self):,} rules over {len(self.symbols):,} symbols>"

    @property
    def lexical(self) -> Mask:
        """For each rule, whether its right side is one symbol. The other rules are phrasal."""
        return (np.diff(self.offsets) == 1) & (self.rhs[self.offsets[:-1]] < 0)

    def to_nltk(self) -> nltk.PCFG:
        """The grammar as NLTK's."""
        from nltk import PCFG, Nonterminal, ProbabilisticProduction

        items = [*map(Nonterminal, self.labels), *reversed(self.symbols)]
        productions = [
            ProbabilisticProduction(items[lhs], [items[i] for i in rhs], prob=probability)
            for lhs, rhs, probability in self
        ]
        return PCFG(items[START], productions)
