"""Updating the lexicon from a parse: each adjacency point learns which word it faced.

Events are noted while a message is parsed, and applied when it is complete.
"""

import numpy as np

from egi_cli.core.kernels import subkernel
from egi_cli.parsers.ccl.kernels.lexicon import (
    LEFT,
    NONE,
    ONE,
    RANKING,
    RIGHT,
    Lexicon,
    Record,
    Records,
    find,
    live_labels,
    place,
    rate,
    reach_point,
    strengthen,
)
from egi_cli.parsers.ccl.kernels.links import is_walled

BOUNDARY = -1
EVENTS_PER_WORD = 5  # at most: two on the left, three on the right
EVENT = np.dtype([("position", "i4"), ("side", "i4"), ("point", "i4"), ("target", "i4")])

OFFER = np.dtype([*RANKING, ("live", "i4"), ("first_in", "f4"), ("out", "f4")])
"""What one side of a word teaches its neighbours, as it stood before the message."""


@subkernel
def note_left(words: Records, k: int, events: Records, count: int) -> int:
    """Note the heads of k's backward links, then the word beyond; return the new event count."""
    new = words[k]
    target = k - 1
    for point in range(new.used[LEFT] + 1):
        unseen = target < new.lo and is_walled(words, k)
        _note(events[count], k, LEFT, point, BOUNDARY if unseen else target)
        count += 1
        if target >= 0:
            target = words[target].lo - 1
    return count


@subkernel
def note_right(
    words: Records, last: int, parent: int, target: int, events: Records, count: int
) -> int:
    """Note the target for the spine of `last`, as far as the target's parent."""
    x = last
    while x != NONE:
        point = words[x].forward_links - (1 if x == parent else 0)
        if point <= words[x].used[RIGHT]:
            _note(events[count], x, RIGHT, point, target)
            count += 1
        if x == parent:
            break
        x = words[x].parent
    return count


@subkernel
def _note(event: Record, position: int, side: int, point: int, target: int) -> None:
    event.position, event.side, event.point, event.target = position, side, point, target


@subkernel
def learn(
    lexicon: Lexicon, words: Records, length: int, events: Records, count: int, offers: Records
) -> None:
    """Apply a message's events. `offers` is room for two per word."""
    for slot in range(2 * length):
        _make_offer(lexicon.points, words[slot >> 1].word, slot & 1, offers[slot])
    for number in range(count):
        event = events[number]
        index = reach_point(lexicon, 2 * words[event.position].word + event.side, event.point)
        point = lexicon.points[index]
        point.updates += ONE
        if event.target == BOUNDARY:
            point.stops += ONE
            continue
        near = offers[2 * event.target + 1 - event.side]
        for rank in range(near.size):
            strengthen(lexicon, index, near.labels[rank], near.values[rank])
        if event.point == 0:
            _learn_direction(point, near, offers[2 * event.target + event.side])


@subkernel
def _learn_direction(point: Record, near: Record, far: Record) -> None:
    """A neighbour that links only on its near side must link here; one that never does, cannot."""
    if near.live == 0:
        point.first_in -= ONE
    elif near.live > 0 and far.live <= 0:
        point.first_in += ONE
    point.out += near.first_in
    point.second_in += near.out


@subkernel
def _make_offer(points: Records, word: int, side: int, offer: Record) -> None:
    """The word's strongest profile labels, and its direction rates."""
    point = points[2 * word + side]
    own = 2 * word
    offer.live = live_labels(point) if point.size > 0 else NONE
    offer.first_in, offer.out = rate(point, point.first_in), rate(point, point.out)
    offer.size, offer.labels[0], offer.values[0] = 1, own, ONE
    for rank in range(point.size):
        label = point.labels[rank] ^ 1
        if label != own:
            place(offer, NONE, label, point.values[rank] / point.updates)
    if side == RIGHT:  # as in the original, labels that the left side has are left out
        kept = 0
        for rank in range(offer.size):
            label = offer.labels[rank]
            if label == own or find(points[own + LEFT], label ^ 1) == NONE:
                offer.labels[kept], offer.values[kept] = label, offer.values[rank]
                kept += 1
        offer.size = kept
