"""The ladder of baselines: what it shows when a language is cheaper to describe than they are.

A score is a total description length in bits a message.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from egi_cli.core.arrays import distinct_rows
from egi_cli.core.treebank import Treebank
from egi_cli.formats.tables import Table, number
from egi_cli.languages.baselines import Baseline
from egi_cli.study.figures import Bar
from egi_cli.study.judging.claim import Chart, Claim

CONFIDENCE = 0.99
LEAST_SAVING = 0.01
"""Of the baseline's score. The search for a grammar is not exact, so less shows nothing."""
SHOWS = {
    "random": "the messages are not uniformly random",
    "shuffled": "the order of symbols matters",
    "positional": "symbols depend on each other",
    "markov": "symbols depend on more than their neighbours",
}
_CROWDED = 0.5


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
        """How far under the mean one more replicate could fall: the one-sided prediction bound.

        Replicates that happen to tie do not make the search exact, so it has a floor.
        """
        count = len(self.replicates)
        spread = statistics.stdev(self.replicates) * math.sqrt(1 + 1 / count)
        return max(float(stdtrit(count - 1, CONFIDENCE)) * spread, LEAST_SAVING * self.mean)

    @property
    def beaten(self) -> bool:
        return self.saved > self.uncertainty


def baselines_claim(comparisons: Sequence[Comparison]) -> Claim:
    figures = {
        "beats": [c.baseline for c in comparisons if c.beaten],
        "baselines": {
            c.baseline: {
                "bits_per_message": c.mean,
                "saved": c.saved,
                "uncertainty": c.uncertainty,
                "replicates": c.replicates,
                "overlap": c.overlap,
            }
            for c in comparisons
        },
    }
    if not comparisons:
        return Claim(figures=figures)
    rows = [
        [
            c.baseline,
            number(c.mean, 2),
            f"{number(c.saved, 2)} ± {number(c.uncertainty, 2)}",
            f"yes: {SHOWS[c.baseline]}" if c.beaten else "no",
        ]
        for c in comparisons
    ]
    note = "± is the 99% prediction bound from the baseline’s replicates, and at least 1%."
    if crowded := [c.baseline for c in comparisons if c.overlap >= _CROWDED and not c.beaten]:
        note += (
            f" Some baselines have little room to differ ({', '.join(crowded)}):"
            " most of their messages are in the language itself."
        )
    score = comparisons[0].score
    title = f"By the paper’s method, a distinct message costs {score:.2f} bits"
    bars = [Bar(c.baseline, c.mean, replicates=c.replicates) for c in comparisons]
    bars.append(Bar("the language", score, own=True))
    caption = "The language and its baselines get the same search. Ticks mark the replicates."
    return Claim(
        "Against the baselines",
        figures=figures,
        tables=[Table(title, ["baseline", "bits", "saved", "beaten?"], rows, "lrrl", note)],
        charts=[Chart("baselines", bars, "bits a distinct message, with the grammar", caption)],
    )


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
