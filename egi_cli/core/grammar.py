"""A probabilistic context-free grammar, as integers with tables of labels and symbols."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, Mask, gather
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

    @classmethod
    def from_counts(
        cls,
        symbols: Sequence[str],
        lhs: Ids,
        rhs: Ids,
        offsets: Indices,
        counts: Floats,
        settings: str = "",
    ) -> tuple[Grammar, Ids]:
        """Estimate distinct rules by relative frequency, in the standard names and order.

        The labels become `TOP`, then `N1`, `N2`, … and then the preterminals `P1`, `P2`, …, each
        kind by falling count. Also returns the new number of each old label; -1 if it has no rule.
        """
        totals = np.bincount(lhs, counts)
        kinds = np.where(totals > 0, 2, 3)  # 0 start, 1 phrasal, 2 preterminal, 3 unused
        kinds[lhs[~_lexical(rhs, offsets)]] = 1
        kinds[START] = 0
        _, phrasal, preterminals, _ = np.bincount(kinds, minlength=4)
        names = [TOP, *(f"N{i + 1}" for i in range(phrasal))]
        names += [f"P{i + 1}" for i in range(preterminals)]
        renamed = np.full(len(totals), -1, dtype=np.int32)
        renamed[np.lexsort((-totals, kinds))[: len(names)]] = np.arange(len(names))

        items = np.where(rhs < 0, rhs, renamed[np.maximum(rhs, 0)])
        rank = np.where(items < 0, len(names) + ~items, items)
        order = np.lexsort((rank[offsets[1:] - 1], rank[offsets[:-1]], -counts, renamed[lhs]))
        positions, offsets = gather(offsets, order)
        rules = renamed[lhs[order]], items[positions], offsets, (counts / totals[lhs])[order]
        return cls(tuple(names), tuple(symbols), *rules, settings), renamed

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
        return _lexical(self.rhs, self.offsets)

    def to_nltk(self) -> nltk.PCFG:
        """The grammar as NLTK's."""
        from nltk import PCFG, Nonterminal, ProbabilisticProduction

        items = [*map(Nonterminal, self.labels), *reversed(self.symbols)]
        productions = [
            ProbabilisticProduction(items[lhs], [items[i] for i in rhs], prob=probability)
            for lhs, rhs, probability in self
        ]
        return PCFG(items[START], productions)


def _lexical(rhs: Ids, offsets: Indices) -> Mask:
    return (np.diff(offsets) == 1) & (rhs[offsets[:-1]] < 0)
