"""What CCL knows about words: for each side of each, a chain of adjacency points.

Point 0 of a side describes the word's neighbour there, and point i what comes next once the word
has made i links on that side. A point describes words by labels, of which each word w has two:
its neighbour label ("w stands here") and its class label ("what stands here is found next to w").
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Indices
from egi_cli.core.kernels import kernel, subkernel

LEFT, RIGHT = 0, 1
NONE = -1
SHORTLIST = 10
ZERO, ONE = np.float32(0), np.float32(1)

Record = Any
Records = NDArray[np.void]

RANKING = [("size", "i4"), ("labels", "i4", SHORTLIST), ("values", "f4", SHORTLIST)]
"""The fields of a list of the strongest labels, strongest first."""

POINT = np.dtype(
    [
        *RANKING,
        ("updates", "f4"),
        ("stops", "f4"),  # updates that found a boundary in place of a word
        ("first_in", "f4"),  # Seginer's In*: a first guess that links arrive at this side
        ("out", "f4"),  # that they leave from it, going by the neighbours' first_in
        ("second_in", "f4"),  # that they arrive, going by the neighbours' out
        ("next", "i4"),  # the side's next point; 0 for none
    ]
)
_TOTAL = np.dtype([("key", "i8"), ("value", "f4")], align=True)
_POINTS, _TOTALS = 0, 1


class Lexicon(NamedTuple):
    points: Records  # point 0 of a word's side is at 2 * word + side
    totals: Records  # hash table of the strengths of labels that are off their point's shortlist
    filled: Indices  # entries in use in each of the two


def empty_lexicon(words: int) -> Lexicon:
    return Lexicon(np.zeros(2 * words, POINT), np.zeros(1, _TOTAL), np.array([2 * words, 0]))


def with_room(lexicon: Lexicon, updates: int) -> Lexicon:
    """The same lexicon, enlarged if need be to take that many updates."""
    points, totals, filled = lexicon
    if filled[_POINTS] + updates > len(points):
        points = np.concatenate([points, np.zeros(len(points) + updates, POINT)])
    needed = 2 * int(filled[_TOTALS] + 2 * SHORTLIST * updates)
    if needed > len(totals):
        old, totals = totals, np.zeros(1 << needed.bit_length(), _TOTAL)
        _rehash(old, totals)
    return Lexicon(points, totals, filled)


@subkernel
def has_room(lexicon: Lexicon, updates: int) -> bool:
    points, totals = lexicon.filled[_POINTS], lexicon.filled[_TOTALS]
    needed = 2 * (totals + 2 * SHORTLIST * updates)
    return points + updates <= len(lexicon.points) and needed <= len(lexicon.totals)


@subkernel
def rate(point: Record, amount: np.float32) -> np.float32:
    return amount / point.updates if point.updates > 0 else ZERO


@subkernel
def find(ranking: Record, label: int) -> int:
    for rank in range(ranking.size):
        if ranking.labels[rank] == label:
            return rank
    return NONE


@subkernel
def place(ranking: Record, rank: int, label: int, value: np.float32) -> None:
    """Raise the label at `rank`, or admit a new one (`NONE`). The latest of equals comes first."""
    if rank == NONE:
        if ranking.size < SHORTLIST:
            ranking.size += 1
        elif value < ranking.values[SHORTLIST - 1]:
            return
        rank = ranking.size - 1
    while rank > 0 and ranking.values[rank - 1] <= value:
        ranking.labels[rank] = ranking.labels[rank - 1]
        ranking.values[rank] = ranking.values[rank - 1]
        rank -= 1
    ranking.labels[rank] = label
    ranking.values[rank] = value


@subkernel
def profile(point: Record, word: int, label: int) -> np.float32:
    """How strongly `word` carries a label, as seen from the side whose point 0 is given.

    Labels are 2w (neighbour) and 2w + 1 (class). A word carries its own neighbour label, and
    the other kind of each label that it expects next to it.
    """
    if label == 2 * word:
        return ONE
    rank = find(point, label ^ 1)
    return ZERO if rank == NONE else rate(point, point.values[rank])


@subkernel
def live_labels(point: Record) -> int:
    """The number of shortlisted labels that are stronger than the boundary."""
    count = 0
    while count < point.size and point.values[count] > point.stops:
        count += 1
    return count


@subkernel
def reach_point(lexicon: Lexicon, first: int, number: int) -> int:
    """The index of a side's point, given that of its point 0; it is made if it is new."""
    index = first
    for _ in range(number):
        point = lexicon.points[index]
        if point.next == 0:
            point.next = lexicon.filled[_POINTS]
            lexicon.filled[_POINTS] += 1
        index = point.next
    return index


@subkernel
def strengthen(lexicon: Lexicon, index: int, label: int, amount: np.float32) -> None:
    """Add to a label's strength at a point, and keep the point's shortlist in order."""
    point = lexicon.points[index]
    rank = find(point, label)
    if rank != NONE:
        total = point.values[rank] + amount
    elif point.size < SHORTLIST:
        total = amount
    else:
        entry = _total(lexicon, index, label)
        entry.value += amount
        total = entry.value
        if total >= point.values[SHORTLIST - 1]:
            _total(lexicon, index, point.labels[SHORTLIST - 1]).value = point.values[SHORTLIST - 1]
    place(point, rank, label, total)


@subkernel
def _total(lexicon: Lexicon, index: int, label: int) -> Record:
    key = ((index + 1) << 24) + label
    entry = lexicon.totals[_slot(lexicon.totals, key)]
    if entry.key == 0:
        entry.key = key
        lexicon.filled[_TOTALS] += 1
    return entry


@subkernel
def _slot(totals: Records, key: int) -> int:
    mask = len(totals) - 1
    slot = (key * 0x2545F4914F6CDD1D >> 30) & mask
    while totals[slot].key != 0 and totals[slot].key != key:
        slot = (slot + 1) & mask
    return slot


@kernel
def _rehash(old: Records, new: Records) -> None:
    for i in range(len(old)):
        if old[i].key != 0:
            new[_slot(new, old[i].key)] = old[i]
