"""Numbering the forms and senses of messages and their meanings."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from egi_cli.core.arrays import Ids, Indices, offsets_of, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM, Pairs

_SENSES_OF_A_PAIR = 256
_SENSES_IN_ALL = 4_000_000


def number_pairs(corpus: Corpus, values: Ids) -> Pairs:
    """`values` is as in `Pairs`."""
    rarity = len(corpus.tokens) / np.bincount(corpus.tokens)
    return Pairs(corpus.offsets, corpus.tokens, rarity, _forms(corpus), values, *_senses(values))


def _forms(corpus: Corpus) -> Ids:
    forms = np.full((len(corpus.tokens), LONGEST_FORM), -1, np.int32)
    forms[:, 0], total = corpus.tokens, len(corpus.symbols)
    starts = np.arange(len(corpus.tokens))
    room = corpus.offsets[1:][row_numbers(corpus.offsets)] - starts
    for last in range(1, min(LONGEST_FORM, int(room.max()))):
        starts = starts[room[starts] > last]
        keys = forms[starts, last - 1] * np.int64(len(corpus.symbols))
        distinct, numbers = np.unique(keys + corpus.tokens[starts + last], return_inverse=True)
        forms[starts, last], total = numbers + total, total + len(distinct)
    return forms


def _senses(values: Ids) -> tuple[Indices, Ids, Indices, Ids, Ids]:
    """Each pair's small sets of values, and its whole meaning. A set is known by a 64-bit hash."""
    present = values >= 0
    sizes = present.sum(axis=1)
    budget = min(_SENSES_OF_A_PAIR, _SENSES_IN_ALL // len(values))
    subsets = {size: _subsets(size, budget) for size in np.unique(sizes).tolist()}
    offsets = offsets_of([len(subsets[size]) for size in sizes.tolist()])
    hashes = np.random.default_rng(0).integers(-(2**63), 2**63, int(values.max(initial=0)) + 1)
    keys, masks = np.empty((2, offsets[-1]), np.int64)
    for size, chosen in subsets.items():
        rows = np.flatnonzero(sizes == size)
        attributes = np.nonzero(present[rows])[1].reshape(len(rows), size)
        items = offsets[rows, None] + np.arange(len(chosen))
        keys[items] = hashes[values[rows[:, None], attributes]] @ chosen.T
        masks[items] = (1 << attributes) @ chosen.T
    distinct, senses = np.unique(keys, return_inverse=True)
    own = np.empty(len(distinct), np.int64)
    own[senses] = masks
    counts, leads = _count_bits(own), _count_bits((own & -own) - 1)
    return offsets, senses.astype(np.int32), own, counts.astype(np.int32), leads.astype(np.int32)


@cache
def _subsets(size: int, budget: int) -> Indices:
    """Rows of 0 and 1: all sets of one item, of two and so on while they fit; then the full set."""
    chosen: list[tuple[int, ...]] = []
    for items in range(1, size):
        if items > 1 and len(chosen) + comb(size, items) > budget:
            break
        chosen += combinations(range(size), items)
    chosen += [tuple(range(size))] * (size > 0)
    rows = [[item in subset for item in range(size)] for subset in chosen]
    return np.array(rows, np.int64).reshape(len(chosen), size)


def _count_bits(masks: Indices) -> Indices:
    return np.unpackbits(masks[..., None].view(np.uint8), axis=-1).sum(axis=-1, dtype=np.int64)
