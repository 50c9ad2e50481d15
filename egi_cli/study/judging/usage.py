"""How a corpus uses its messages: how many, how alike, and with what padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.study.judging.claim import Claim
from egi_cli.study.wording import count

FEWEST_MESSAGES = 50
"""Distinct ones. A smaller language gets no verdict on its syntax, and no baselines."""


@dataclass(frozen=True)
class Usage:
    messages: int
    distinct: int
    symbols: int
    shortest: int
    longest: int
    top_share: float  # of the corpus, taken by its three commonest messages

    @classmethod
    def of(cls, corpus: Corpus) -> "Usage":
        counts = np.sort(np.bincount(corpus.distinct_rows()[1]))
        lengths = int(corpus.lengths.min()), int(corpus.lengths.max())
        top_share = float(counts[-3:].sum() / len(corpus))
        return cls(len(corpus), len(counts), len(corpus.symbols), *lengths, top_share)

    @property
    def too_few(self) -> bool:
        return self.distinct < FEWEST_MESSAGES

    @property
    def collapsed(self) -> bool:
        """Whether a few messages are sent over and over."""
        if self.distinct == 1:
            return self.messages > 1
        repeats = self.messages / self.distinct
        return (self.top_share >= 0.9 and repeats >= 3) or (self.distinct <= 10 and repeats >= 10)

    def __str__(self) -> str:
        lengths = " to ".join(map(str, sorted({self.shortest, self.longest})))
        messages, symbols = count(self.messages, "message"), count(self.symbols, "symbol")
        return f"{messages}, {self.distinct:,} distinct, of length {lengths}, over {symbols}"


def usage_claim(usage: Usage, padding: Sequence[str]) -> Claim:
    caveats = []
    if usage.collapsed:
        top = ("one", "two", "three")[min(usage.distinct, 3) - 1]
        caveats.append(f"{usage.top_share:.0%} of the messages sent are copies of just {top}.")
    if usage.longest == 1:
        caveats.append("Every message is a single symbol, so there is no order to test.")
    if padding:
        caveats.append(
            f"The grammars leave out {' and '.join(padding)}, which only"
            f" {'pad or mark' if padding[1:] else 'pads or marks'} the edge of a message."
        )
    figures = {
        "too_few": usage.too_few,
        "collapsed": usage.collapsed,
        "messages": usage.messages,
        "distinct_messages": usage.distinct,
        "padding": list(padding),
    }
    sentence = "The language has collapsed." if usage.collapsed else ""
    return Claim(sentence=sentence, caveats=caveats, figures=figures)
