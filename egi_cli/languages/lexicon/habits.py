"""Estimating how a language uses its entries: strays, silences, repeats, novelty and order."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.languages.lexicon.kernels.tables import LONGEST_FORM, SIZE_CLASSES, Habits, Pairs

FEW_ATTRIBUTES = 8

# What is expected before any evidence, and how many observations that is worth.
_NOVEL = np.repeat(0.1 * np.append(0.3 ** np.arange(SIZE_CLASSES), 0.1)[:, None], 2, axis=1)
_NOVEL_WEIGHT = 0.1
_LENGTHS = 0.4 * 0.6 ** np.arange(LONGEST_FORM)
_LENGTHS_WEIGHT = 2.0
_STRAY, _STRAY_WEIGHT = 0.1, 50.0
_UNSAID_WEIGHT = 5.0
_PLACE_WEIGHT = 4.0
_RARE_SILENCE = 0.2


class Totals(NamedTuple):
    """What the counts of a pass are out of."""

    messages: float
    values: Floats
    """How many of the messages have each value,"""
    attributes: Indices
    """and its attribute."""


def first_habits(pairs: Pairs, totals: Totals, unsaid: float, again: float) -> Habits:
    """Habits with no preference for any order."""
    attributes = pairs.values.shape[1]
    return Habits(
        stray=np.full(len(pairs.rarity), _STRAY),
        unsaid=np.full(len(totals.values), unsaid),
        again=np.full(attributes, again),
        novel=_NOVEL.copy(),
        length=_LENGTHS.copy(),
        place=np.ones((np.diff(pairs.offsets).max(), attributes)),
        order=np.zeros((attributes, attributes)),
    )


def estimate(counts: Habits, openings: Floats, totals: Totals, rarity: Floats) -> Habits:
    """Chances from counts. That of a stray symbol is over its frequency in the corpus."""
    strays = counts.stray.sum()
    rate = (strays + 0.5) / (strays + counts.place.sum() + totals.messages + 1)
    present = np.bincount(totals.attributes, totals.values, len(counts.again)) + 1
    usual = (np.bincount(totals.attributes, counts.unsaid, len(present)) + 0.02) / present
    unsaid = counts.unsaid + _UNSAID_WEIGHT * usual[totals.attributes]
    unsaid /= totals.values + _UNSAID_WEIGHT
    # With many attributes, short forms are everywhere, and repeats would explain any symbol.
    gaps = counts.place.sum() if len(present) > FEW_ATTRIBUTES else 0
    lengths = counts.length + _LENGTHS_WEIGHT * _LENGTHS
    return Habits(
        stray=rate * (counts.stray * rarity + _STRAY_WEIGHT) / (strays + _STRAY_WEIGHT),
        # A value that is seldom unsaid more likely belongs to a rare entry that lacks it.
        unsaid=unsaid**2 * (1 + _RARE_SILENCE) / (unsaid + _RARE_SILENCE),
        again=np.minimum(1, (counts.again + 0.02) / (present + gaps)),
        novel=np.minimum(1, (counts.novel + _NOVEL_WEIGHT * _NOVEL) / (openings + _NOVEL_WEIGHT)),
        length=lengths / lengths.sum(),
        place=place_weights(counts.place) * (1 - rate),
        order=counts.order,
    )


def place_weights(counts: Floats) -> Floats:
    """For (position, attribute): its count against that of a typical position, and at most 1."""
    smoothed = counts + _PLACE_WEIGHT
    typical = np.exp((smoothed * np.log(smoothed)).sum(axis=0) / smoothed.sum(axis=0))
    return np.minimum(smoothed / typical, 1)


def telling_places(pairs: Pairs, rows: Indices) -> Floats:
    """For (position, attribute): 1, and more as the symbol there depends on the attribute."""
    lengths = np.diff(pairs.offsets)
    scores = np.zeros((lengths.max(), pairs.values.shape[1]))
    for at in range(lengths[rows].max()):
        reach = rows[lengths[rows] > at]
        scores[at] = _dependence(pairs.tokens[pairs.offsets[reach] + at], pairs.values[reach])
    return np.maximum(scores - 2, 0) + 1


def _dependence(symbols: Ids, values: Ids) -> Floats:
    """For each attribute, a z-score for the pairs of rows that agree in both symbol and value."""
    both = _equal_pairs((values + 1) * np.int64(symbols.max() + 1) + symbols[:, None])
    share = _equal_pairs(symbols[:, None]) / max(1, len(symbols) * (len(symbols) - 1) / 2)
    expected = _equal_pairs(values) * share
    return (both - expected) / np.sqrt(expected + 1)


def _equal_pairs(columns: Ids | Indices) -> Indices:
    rows = np.arange(len(columns))[:, None]
    changes = np.diff(np.sort(columns, axis=0), axis=0, prepend=-2) != 0
    return (rows - np.maximum.accumulate(rows * changes, axis=0)).sum(axis=0)
