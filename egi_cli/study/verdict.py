"""What the scores of a language and of its baselines show.

A score is a total description length in bits per message, so lower is more structured.
"""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from egi_cli.core.arrays import distinct_rows
from egi_cli.core.corpus import Corpus
from egi_cli.core.treebank import Treebank
from egi_cli.languages.baselines import Baseline
from egi_cli.parsers.branching import Shape

PLAIN_SHAPES: tuple[Shape, ...] = ("flat", "left", "right")
CONFIDENCE = 0.99
LEAST_SAVING = 0.01
"""Of the other score. The search for a grammar is not exact, so less than this means nothing."""
FEWEST_MESSAGES = 50
"""Distinct ones. A smaller language is not compared with baselines."""


@dataclass(frozen=True)
class Comparison:
    """A language's score against the scores of one baseline's replicates."""

    baseline: Baseline
    score: float
    replicates: Sequence[float]
    overlap: float  # the share of a replicate's messages that the language has too

    @property
    def mean(self) -> float:
        return statistics.mean(self.replicates)

    @property
    def saved(self) -> float:
        return self.mean - self.score

    @property
    def uncertainty(self) -> float:
        """How far under the mean one more replicate could fall: the one-sided prediction bound."""
        count = len(self.replicates)
        spread = statistics.stdev(self.replicates) * math.sqrt(1 + 1 / count)
        return float(stdtrit(count - 1, CONFIDENCE)) * spread

    @property
    def needed(self) -> float:
        """The saving that beats the baseline."""
        return max(self.uncertainty, LEAST_SAVING * self.mean)

    @property
    def beaten(self) -> bool:
        return self.saved > self.uncertainty and self.saved >= LEAST_SAVING * self.mean


@dataclass(frozen=True)
class Usage:
    """How a corpus uses its messages."""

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


@dataclass(frozen=True)
class Verdict:
    """The evidence on one language, and the claims that it supports."""

    usage: Usage
    parser: str
    scores: Mapping[str, float]  # with the parser's trees, and with each plain shape
    comparisons: Sequence[Comparison]
    same_shape: float  # see `same_shape_share`
    ngram_saving: float = 0.0  # of the held-out bits under one distribution per position

    @property
    def score(self) -> float:
        return min(self.scores.values())

    @property
    def beats(self) -> list[Baseline]:
        return [comparison.baseline for comparison in self.comparisons if comparison.beaten]

    @property
    def one_shape(self) -> bool:
        return self.same_shape >= 0.95

    @property
    def parser_saving(self) -> float:
        """What the parser's trees save over the best plain shape, as a share of its score."""
        return 1 - self.scores[self.parser] / min(self.scores[shape] for shape in PLAIN_SHAPES)

    @property
    def hierarchy(self) -> bool:
        """Whether the parser's brackets pay, in a language that no chain of symbols explains."""
        return self.parser_saving >= LEAST_SAVING and {"positional", "markov"} <= set(self.beats)


def same_shape_share(treebank: Treebank) -> float:
    """How far a tree's shape follows from its length alone.

    Set aside one tree for each length, and trees of under three symbols: this is the share of the
    rest that have the commonest shape for their length.
    """
    trees = treebank.brackets()
    spans = np.column_stack([trees.starts, trees.ends]).ravel()
    first, shapes = distinct_rows(spans, 2 * trees.offsets)
    lengths = trees.corpus.lengths
    commonest = np.zeros(lengths.max() + 1, dtype=np.int64)
    np.maximum.at(commonest, lengths[first], np.bincount(shapes))
    set_aside = np.count_nonzero(commonest[3:])
    rest = np.count_nonzero(lengths >= 3) - set_aside
    return float((commonest[3:].sum() - set_aside) / rest) if rest else 0.0
