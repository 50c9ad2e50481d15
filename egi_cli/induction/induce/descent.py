"""Greedy descent: every move is made on the counts, and kept only if the total falls."""

import numpy as np

from egi_cli.core.counted_grammar import CountedGrammar
from egi_cli.core.grammar import START
from egi_cli.induction.induce.folding import Fold, Folds, fold, inline, inline_gains
from egi_cli.induction.induce.shape import Side, has_shape
from egi_cli.induction.kernels.contexts import FROZEN
from egi_cli.induction.kernels.merging import find_merges

LEAST_GAIN = 1e-6  # bits
_TRIES = 4  # folds tried alone, before the descent ends
_AT_ONCE = 40  # folds of different rules, in one step
_ALIKE = 0.6  # of the best gain, for a fold to be made along with it


def merge(grammar: CountedGrammar, side: Side, gdl_weight: float = 1.0) -> CountedGrammar:
    """Merge labels for as long as that pays."""
    kinds = 1 + (grammar.phrasal_labels & (side is not None)).astype(np.int32)
    kinds[START] = FROZEN
    merges = find_merges(grammar, kinds, gdl_weight=gdl_weight)
    if not len(merges.gone):
        return grammar
    return grammar.relabelled(merges.survivors(grammar.labels)).pooled()


def inline_some(grammar: CountedGrammar) -> CountedGrammar:
    """Inline labels for as long as that pays. It cannot spoil a finite-state shape."""
    while (gains := inline_gains(grammar)).max() > LEAST_GAIN:
        inlined = inline(grammar, int(gains.argmax()))
        if inlined.bits > grammar.bits:
            break
        grammar = inlined
    return grammar


def fold_some(grammar: CountedGrammar, side: Side) -> CountedGrammar:
    """Make the best fold, with any nearly as good that touch other rules."""
    folds = Folds(grammar, side)
    best, together, alone = folds.gains.max(), [], list[Fold]()
    touched: set[int] = set()
    for gain, candidate in folds.best(_AT_ONCE):
        if gain < LEAST_GAIN or (gain < _ALIKE * best and len(alone) >= _TRIES):
            break
        alone.append(candidate)
        rules = set(grammar.offsets.searchsorted(candidate.starts, "right").tolist())
        rules.add(-2 - candidate.label if candidate.label >= 0 else min(rules))
        if gain >= _ALIKE * best and touched.isdisjoint(rules):
            together.append(candidate)
        touched |= rules
    for chosen in [together] * (len(together) > 1) + [[each] for each in alone[:_TRIES]]:
        folded = fold(grammar, chosen)
        if folded.bits < grammar.bits - LEAST_GAIN and has_shape(folded, side):
            return folded
    return grammar
