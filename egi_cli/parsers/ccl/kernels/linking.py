"""The greedy choice of links between the newest word, k, and earlier ones."""

import numpy as np

from egi_cli.core.kernels import subkernel
from egi_cli.parsers.ccl.kernels.lexicon import (
    LEFT,
    NONE,
    RIGHT,
    ZERO,
    Record,
    Records,
    live_labels,
)
from egi_cli.parsers.ccl.kernels.links import (
    DEPTH_1,
    add_link,
    backward_depths,
    find_creditor,
    forward_depths,
)
from egi_cli.parsers.ccl.kernels.scoring import score_link

CANDIDATE = np.dtype(
    [
        ("base", "i8"),
        ("head", "i8"),
        ("depths", "i8"),  # those allowed
        ("depth", "i8"),
        ("point", "i8"),
        ("round", "i8"),  # the last that listed it
        ("weight", "f4"),
    ],
    align=True,
)
"""A possible link. Entry x holds the forward link from x, and entry k the backward one."""


@subkernel
def link_word(points: Records, words: Records, candidates: Records, k: int, clock: int) -> int:
    """Add all links of word k. `clock` counts rounds, and is returned advanced."""
    forward, backward, depth, left_point, right_point = score_link(points, words, k - 1, k)
    if forward > 0:
        add_link(words, k - 1, k, depth, left_point)
    if backward > 0:
        add_link(words, k, k - 1, depth, right_point)
    clock += 1
    while True:
        clock += 1
        creditor = find_creditor(words, k)
        _list_candidates(points, words, candidates, k, creditor, clock)
        best = _heaviest(words, candidates, k, clock)
        if best != NONE:
            link = candidates[best]
            add_link(words, link.base, link.head, link.depth, link.point)
        elif creditor != NONE:
            link = candidates[_most_willing(points, words, candidates, k, clock)]
            add_link(words, link.base, link.head, 1 if link.depths == DEPTH_1 else 0, NONE)
        else:
            return clock


@subkernel
def _next_base(words: Records, k: int, x: int) -> int:
    """Walk the possible bases from k: k itself, then the spine of k - 1 without k - 1."""
    if x != k:
        return words[x].parent
    return words[k - 1].parent if words[k].parent == NONE else NONE


@subkernel
def _list_candidates(
    points: Records, words: Records, candidates: Records, k: int, creditor: int, clock: int
) -> None:
    base = k
    while base != NONE:
        if base == k:
            head, depths = words[k].lo - 1, backward_depths(words, k, creditor)
        else:
            head, depths = k, forward_depths(words, base, k, creditor)
        if depths != 0:
            link = candidates[base]
            # As in the original, a candidate of the round before keeps its score.
            if link.round != clock - 1 or link.head != head or link.depths != depths:
                weight, _, link.depth, link.point, _ = score_link(points, words, base, head)
                link.weight = weight if depths >> link.depth & 1 else ZERO
                link.base, link.head, link.depths = base, head, depths
            link.round = clock
        base = _next_base(words, k, base)


@subkernel
def _is_fresh(words: Records, link: Record) -> bool:
    """Whether the link comes from no adjacency point that is already spent."""
    side = RIGHT if link.head > link.base else LEFT
    return link.point == NONE or link.point == words[link.base].used[side]


@subkernel
def _heaviest(words: Records, candidates: Records, k: int, clock: int) -> int:
    """The best candidate of positive weight, if any: fresh, then heavy, then short."""
    best, any_fresh = NONE, False
    x = _next_base(words, k, k)
    while x != NONE:
        link = candidates[x]
        if link.round == clock and link.weight > 0:
            if not any_fresh and _is_fresh(words, link):
                best, any_fresh = x, True
            elif best == NONE or link.weight > candidates[best].weight:
                best = x  # as in the original, it inherits the freshness of a nearer one
        x = _next_base(words, k, x)

    backward = candidates[k]
    if backward.round != clock or backward.weight <= 0:
        return best
    if best == NONE:
        return k
    if any_fresh != _is_fresh(words, backward):
        return best if any_fresh else k
    if backward.weight != candidates[best].weight:
        return k if backward.weight > candidates[best].weight else best
    return k if backward.head > best else best


@subkernel
def _most_willing(points: Records, words: Records, candidates: Records, k: int, clock: int) -> int:
    """The candidate to force when a debt is open: that whose base most expects a word there."""
    best, best_live, best_total, best_length = NONE, -1, ZERO, 0
    x = k
    while x != NONE:
        link = candidates[x]
        if link.round == clock:
            point = points[2 * words[x].word + (LEFT if x == k else RIGHT)]
            live, length = live_labels(point), abs(link.head - x)
            total = point.values[0] if point.size > 0 else ZERO
            # On a tie the forward link wins, as the backward one comes first.
            if (live, total, -length) >= (best_live, best_total, -best_length):
                best, best_live, best_total, best_length = x, live, total, length
        x = _next_base(words, k, x)
    return best
