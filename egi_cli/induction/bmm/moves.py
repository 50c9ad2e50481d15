"""The steps that a search takes from one labelling to another.

`gdl_weight` scales the cost of rules; under 1 it lets a grammar grow past a local optimum.
"""

import math

import numpy as np

from egi_cli.core.grammar import START
from egi_cli.core.progress import Progress, silent
from egi_cli.induction.bmm.forest import Forest
from egi_cli.induction.bmm.merging import find_merges
from egi_cli.induction.bmm.relabelling import relabel_choices
from egi_cli.induction.bmm.rules import read_rules
from egi_cli.induction.bmm.splitting import split_choices

_SPLIT_STEPS, _SPLIT_NOISE, _SPLIT_MOMENTUM = 30, 0.2, 0.8
_RELABEL_STEPS, _RELABEL_SHARPNESS, _RELABEL_MOMENTUM = 14, 0.8, 1.0
_BEAM = 10


def merge(
    forest: Forest,
    *,
    published: bool = False,
    preterminals: bool = True,
    gdl_weight: float = 1.0,
    progress: Progress = silent,
) -> Forest:
    """Merge labels for as long as that pays; see `find_merges`."""
    rules = read_rules(forest)
    merges = find_merges(rules, published, preterminals, gdl_weight, progress)
    return forest.with_labels(merges.survivors(len(rules.label_counts))[forest.labels])


def split(forest: Forest, fraction: float, rng: np.random.Generator) -> Forest:
    """Split a random fraction of the phrasal labels in two, as EM sees fit."""
    rules = read_rules(forest)
    doubled = np.bincount(rules.lhs[rules.lexical :], minlength=len(rules.label_counts)) > 0
    doubled &= rng.random(len(doubled)) < fraction
    doubled[START] = False
    choices = split_choices(forest, rules, doubled, rng, _SPLIT_NOISE)
    for step in range(1, _SPLIT_STEPS + 1):
        choices.reestimate(0, 1, _SPLIT_MOMENTUM if step < _SPLIT_STEPS else 0)
    return choices.choose(0)


def relabel(forest: Forest, gdl_weight: float) -> Forest:
    """Move subtrees to the labels that suit them, raising the cost of rules until rare ones die."""
    rules = read_rules(forest)
    label_bits = gdl_weight * math.log2(rules.nonterminals + 1)
    choices = relabel_choices(forest, rules, _BEAM)
    for step in range(_RELABEL_STEPS):
        momentum = _RELABEL_MOMENTUM if step < _RELABEL_STEPS - 2 else 0
        choices.reestimate(label_bits * step / _RELABEL_STEPS, _RELABEL_SHARPNESS, momentum)
    return choices.choose(label_bits)


def settle(forest: Forest) -> Forest:
    """Relabel without any flattening or discount: small, safe gains to end a search with."""
    rules = read_rules(forest)
    label_bits = math.log2(rules.nonterminals + 1)
    choices = relabel_choices(forest, rules, _BEAM)
    for _ in range(_RELABEL_STEPS):
        choices.reestimate(label_bits, 1, 0)
    return choices.choose(label_bits)


def detach_symbols(forest: Forest, fraction: float, rng: np.random.Generator) -> Forest:
    """Give a random fraction of the symbols their own preterminals, so they can change class."""
    labels = forest.labels.copy()
    detached = np.flatnonzero(rng.random(forest.leaves) < fraction)
    labels[detached] = labels.max() + 1 + np.arange(len(detached))
    return forest.with_labels(labels)
