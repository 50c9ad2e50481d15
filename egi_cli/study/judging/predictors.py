"""What held-out messages cost under models without a grammar: the yardsticks for a grammar's cost.

The models predict each symbol and then the message's end, so that they pay for its length as a
grammar does. They are smoothed by interpolated absolute discounting (Ney et al. 1994).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Indices, Mask, column_numbers, row_numbers
from egi_cli.core.corpus import Corpus

_DISCOUNT = 0.75
_MAX_ORDER = 5
_END = 0


class SimpleModels(NamedTuple):
    """Mean bits per held-out message."""

    uniform: float
    per_position: float
    ngram: float
    ngram_model: str  # which n-gram model that is


class _Events(NamedTuple):
    """Every symbol and end of the induction set and then of the held-out set."""

    outcomes: Indices
    positions: Indices
    messages: Indices


def simple_models(induction: Corpus, held_out: Corpus) -> SimpleModels:
    """Score the held-out set. The n-gram model is chosen on a tenth of the induction set."""
    both = Corpus.concatenate([induction, held_out])
    offsets = both.offsets + np.arange(len(both) + 1)
    messages = row_numbers(offsets)
    outcomes = np.insert(both.tokens.astype(np.int64) + 1, both.offsets[1:], _END)
    events = _Events(outcomes, column_numbers(offsets), messages)
    seen = messages < len(induction)
    validation = seen & (messages % 10 == 9)

    def cost(bits: Floats) -> float:
        return float(bits[~seen].sum() / len(held_out))

    tried = {name: bits[validation].sum() for name, bits in _ngrams(events, seen & ~validation)}
    chosen = min(tried, key=tried.__getitem__)
    costs = {name: cost(bits) for name, bits in _ngrams(events, seen)}
    lengths_only = events._replace(outcomes=np.minimum(outcomes, 1))
    _, length_bits = next(_ngrams(lengths_only, seen))
    uniform = cost(length_bits) + float(held_out.lengths.mean()) * math.log2(len(both.symbols))
    return SimpleModels(uniform, costs["1-gram by position"], costs[chosen], chosen)


def _ngrams(events: _Events, counted: Mask) -> Iterator[tuple[str, Floats]]:
    """Each model's name and the bits of every event, estimated from the `counted` events."""
    outcomes, positions, _ = events
    size = int(outcomes.max()) + 1
    anywhere = np.zeros_like(positions)
    unigram = _interpolate(np.full(len(outcomes), 1 / size), anywhere, outcomes, counted)
    for contexts, suffix in ((positions, " by position"), (anywhere, "")):
        probabilities = unigram
        for order in range(1, _MAX_ORDER + 1):
            if order > 1:
                before = np.where(positions >= order - 1, np.roll(outcomes, order - 1), _END)
                contexts = np.unique(contexts * size + before, return_inverse=True)[1]
            if contexts is not anywhere:
                probabilities = _interpolate(probabilities, contexts, outcomes, counted)
            yield f"{order}-gram{suffix}", -np.log2(probabilities)


def _interpolate(shorter: Floats, contexts: Indices, outcomes: Indices, counted: Mask) -> Floats:
    """Each event's probability given its context, backing off to that in a shorter context."""
    size = outcomes.max() + 1
    pairs, pair_of = np.unique(contexts * size + outcomes, return_inverse=True)
    counts = np.bincount(pair_of, counted)
    totals = np.bincount(pairs // size, counts)[contexts]
    spared = _DISCOUNT * np.bincount(pairs // size, counts > 0)[contexts]
    mass = np.maximum(counts[pair_of] - _DISCOUNT, 0) + spared * shorter
    return np.divide(mass, totals, out=shorter.copy(), where=totals > 0)
