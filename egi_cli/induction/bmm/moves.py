"""The steps that a search takes from one labelling to another.

`gdl_weight` scales the cost of rules; under 1 it lets a grammar grow past a local optimum.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids
from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.core.progress import Progress, silent
from egi_cli.induction.kernels.contexts import FROZEN
from egi_cli.induction.kernels.forest import Forest, read_rules
from egi_cli.induction.kernels.halves import fit_halves
from egi_cli.induction.kernels.merging import find_merges
from egi_cli.induction.kernels.relabelling import relabel_choices
from egi_cli.induction.splitting import split_labels

_SPLIT_NOISE = 0.2
_BEAM = 10


class Labelled(NamedTuple):
    """A forest, its rules, and the rule at each of its nodes."""

    forest: Forest
    rules: CountedGrammar
    of_node: Ids

    @classmethod
    def read(cls, forest: Forest, symbols: tuple[str, ...]) -> "Labelled":
        return cls(forest, *read_rules(forest, symbols))

    def with_labels(self, labels: Ids) -> "Labelled":
        return Labelled.read(self.forest.with_labels(labels), self.rules.symbols)


class Step(NamedTuple):
    """One step of EM in `relabel`; see `Choices.reestimate`."""

    price: float  # of rules, as a share of the full one
    sharpness: float
    momentum: float


ANNEALED = [Step(step / 14, 0.8, float(step < 12)) for step in range(14)]
"""Raises the price of rules until rare ones die."""
PLAIN = [Step(1, 1, 0)] * 14
"""Makes small, safe gains to end a search with."""


def merge(
    trees: Labelled,
    *,
    published: bool = False,
    preterminals: bool = True,
    gdl_weight: float = 1.0,
    progress: Progress = silent,
) -> Labelled:
    """Merge labels for as long as that pays; those over symbols only if `preterminals` is set."""
    forest, rules, _ = trees
    kinds = np.ones(rules.labels, np.int32)
    kinds[START] = FROZEN
    if not preterminals:
        kinds[forest.labels[: forest.leaves]] = FROZEN
    merges = find_merges(rules, kinds, published, gdl_weight, progress)
    if not len(merges.gone):
        return trees
    return trees.with_labels(merges.survivors(rules.labels)[forest.labels])


def split_phrases(trees: Labelled, fraction: float, rng: np.random.Generator) -> Labelled:
    """Split a random fraction of the phrasal labels in two, as EM sees fit."""
    rules = trees.rules
    doubled = rules.phrasal_labels & (rng.random(rules.labels) < fraction)
    doubled[START] = False
    halves = split_labels(rules, doubled, rng, _SPLIT_NOISE, whole_rules=trees.forest.leaves)
    return Labelled.read(fit_halves(*trees, halves).choose(0), rules.symbols)


def relabel(trees: Labelled, gdl_weight: float, steps: list[Step] = ANNEALED) -> Labelled:
    """Move subtrees to the labels that suit them."""
    label_bits = gdl_weight * trees.rules.label_bits
    choices = relabel_choices(*trees, _BEAM)
    for price, sharpness, momentum in steps:
        choices.reestimate(label_bits * price, sharpness, momentum)
    return Labelled.read(choices.choose(label_bits), trees.rules.symbols)


def detach_symbols(trees: Labelled, fraction: float, rng: np.random.Generator) -> Labelled:
    """Give a random fraction of the symbols their own preterminals, so they can change class."""
    labels = trees.forest.labels.copy()
    detached = np.flatnonzero(rng.random(trees.forest.leaves) < fraction)
    labels[detached] = labels.max() + 1 + np.arange(len(detached))
    return trees.with_labels(labels) if len(detached) else trees
