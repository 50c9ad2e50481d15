"""The share of bits that a quickly found grammar saves over independent symbols."""

from dataclasses import replace

import numpy as np

from egi_cli.core.arrays import row_numbers
from egi_cli.core.corpus import EMPTY, Corpus
from egi_cli.induction.induce import induce
from egi_cli.measures.independence import independent_bits, without_padding

_EFFORT = 0.1
_LUCK = 10  # bits that a grammar can save on a few random messages
_FEWEST_MESSAGES, _MOST_MESSAGES = 10, 10_000
_LONGEST = 32  # symbols; parsing is cubic in the length
_MOST_SPLITS = 2e6  # of all the messages' spans together


def grammar_saving(corpus: Corpus, seed: int = 0) -> float | None:
    """From 0 to 1, or None for fewer than ten distinct messages.

    Only distinct messages count, or a list of random strings would pass for a grammar once they
    were repeated. Padding and silence are left out, and so is whatever is past the bounds on work.
    """
    messages = _sample(without_padding(corpus.distinct()), seed)
    if len(messages) < _FEWEST_MESSAGES:
        return None
    bits = induce(messages, effort=_EFFORT, seed=seed).bits
    return max(0.0, 1 - (bits + _LUCK) / independent_bits(messages))


def _sample(corpus: Corpus, seed: int) -> Corpus:
    """Distinct messages, chosen and spelt alike whatever their order and their symbols' names."""
    corpus = corpus.truncated(_LONGEST).without([EMPTY])
    corpus = replace(corpus, origin=None).take(corpus.lengths > 0).distinct()
    places = corpus.positions
    counts, depths = np.bincount(corpus.tokens), np.bincount(corpus.tokens, places**2)
    ranks = np.argsort(np.lexsort((depths, -counts)))
    corpus = Corpus.from_arrays(list(map(str, ranks.tolist())), corpus.tokens, corpus.offsets)

    padded = np.full((_LONGEST, len(corpus)), -1, dtype=np.int32)
    padded[places, row_numbers(corpus.offsets)] = corpus.tokens
    rows = np.random.default_rng(seed).permutation(np.lexsort(padded))[:_MOST_MESSAGES]
    return corpus.take(rows[np.cumsum(corpus.lengths[rows] ** 3 / 6) <= _MOST_SPLITS])
