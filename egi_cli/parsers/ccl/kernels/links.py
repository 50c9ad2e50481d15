"""The links of one message, and which new ones would still describe a tree.

A link runs from its base to its head; it is forward when the head is on the right. The base of
the forward link into a word is that word's parent, and a word's spine is the word, its parent,
and so on. `k` is always the newest word. A set of depths is a bit mask.
"""

import numpy as np

from egi_cli.core.kernels import subkernel
from egi_cli.parsers.ccl.kernels.lexicon import LEFT, NONE, RIGHT, Records

ANY_DEPTH, DEPTH_1 = 0b11, 0b10

POSITION = np.dtype(
    [
        ("word", "i4"),
        ("lo", "i4"),  # the furthest position that backward links reach from here
        ("parent", "i4"),
        ("parent_depth", "i4"),
        ("backward_base", "i4"),  # of the backward link into this word
        ("furthest_head", "i4"),  # of this word's backward links; itself without any
        ("furthest_sister", "i4"),  # the same, among those of depth 0
        ("forward_links", "i4"),
        ("wall", "i4"),  # the rightmost base of a depth-1 link along the spine
        ("on_spine", "i4"),  # of k - 1
        ("enclosed", "i4"),  # inside the bracket of a later word that has a depth-1 link
        ("last_depth", "i4", 2),  # of the latest link on each side
        ("used", "i4", 2),  # adjacency points spent on each side
    ]
)


@subkernel
def begin_word(words: Records, k: int, word: int) -> None:
    new = words[k]
    new.word = word
    new.lo = new.furthest_head = new.furthest_sister = k
    new.parent = new.backward_base = new.wall = NONE
    new.parent_depth = new.forward_links = new.enclosed = 0
    new.on_spine = 1
    for side in range(2):
        new.last_depth[side] = new.used[side] = 0


@subkernel
def add_link(words: Records, base: int, head: int, depth: int, point: int) -> None:
    """Add a link; `point` is the number of the adjacency point that asked for it, or `NONE`."""
    source, target = words[base], words[head]
    side = RIGHT if head > base else LEFT
    source.last_depth[side] = depth
    if point == source.used[side]:
        source.used[side] += 1
    if side == RIGHT:
        source.forward_links += 1
        target.parent, target.parent_depth = base, depth
        target.wall = base if depth == 1 else source.wall
    else:
        target.backward_base = base
        source.lo, source.furthest_head = target.lo, head
        if depth == 0:
            source.furthest_sister = head


@subkernel
def finish_word(words: Records, k: int) -> None:
    """Note what the links of k have put out of reach of later words."""
    new = words[k]
    x = k - 1
    while x != new.parent:
        words[x].on_spine = 0
        x = words[x].parent
    # Only words on the spine can still link forward, so only they need the mark.
    while x != NONE:
        by_new = new.last_depth[LEFT] == 1 and x >= new.lo
        by_parent = new.parent_depth == 1 and x >= words[new.parent].lo
        if not (by_new or by_parent):
            break
        if by_new or x != new.parent:
            words[x].enclosed = 1
        x = words[x].parent


@subkernel
def find_creditor(words: Records, k: int) -> int:
    """The word, if any, from which k has taken words without either yet reaching the other.

    Their brackets cross until that debt is paid.
    """
    creditor = words[words[k].lo].parent
    if creditor != NONE and words[creditor].on_spine and creditor <= words[k].parent:
        return NONE
    return creditor


@subkernel
def is_walled(words: Records, k: int) -> bool:
    """Whether a depth-1 link has closed a bracket between k and the next word on its left."""
    return words[k].wall >= words[k].lo


@subkernel
def forward_depths(words: Records, x: int, k: int, creditor: int) -> int:
    """The depths allowed for a link to k from x, a word on the spine of k - 1."""
    base, new = words[x], words[k]
    if new.furthest_head < x or base.enclosed or x < creditor:
        return 0
    depths = ANY_DEPTH
    if base.last_depth[RIGHT] == 1 or (base.backward_base != NONE and base.backward_base != k):
        depths &= DEPTH_1
    if new.lo <= x:  # the two directions describe one bracket
        depths &= 1 << new.last_depth[LEFT]
    if x == creditor:
        depths &= 1 << words[new.lo].parent_depth
    return depths


@subkernel
def backward_depths(words: Records, k: int, creditor: int) -> int:
    """The depths allowed for a link from k to the first word that it does not yet reach."""
    new = words[k]
    head = new.lo - 1
    if new.lo == k or head < 0 or is_walled(words, k):
        return 0
    depths = DEPTH_1 if new.last_depth[LEFT] == 1 else ANY_DEPTH
    if new.parent != NONE:
        if new.parent > head or new.parent_depth == 1:
            depths &= DEPTH_1
        if words[head].on_spine != 0 if new.parent > head else words[head].lo <= new.parent:
            depths &= 1 << new.parent_depth  # the head reaches the parent: one bracket again
    if creditor != NONE:
        depths &= 1 << new.last_depth[LEFT]
    return depths
