"""How strongly two words of a message attract each other, in which direction and at what depth."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.kernels import subkernel
from egi_cli.parsers.ccl.kernels.lexicon import (
    LEFT,
    NONE,
    RIGHT,
    ZERO,
    Record,
    Records,
    profile,
    rate,
)


class _View(NamedTuple):
    """The best match between what one word expects and what another is."""

    strength: np.float32
    label: int
    point: int
    peak: np.float32  # the best value, even if several labels tied for it


@subkernel
def score_link(
    points: Records, words: Records, base: int, head: int
) -> tuple[np.float32, np.float32, int, int, int]:
    """The weights from base to head and back, their depth, and the point behind each."""
    side = RIGHT if head > base else LEFT
    own = _view(points, words[base], side, words[head].word)
    other = _View(ZERO, NONE, NONE, ZERO)
    if abs(head - base) == 1 or own.label == NONE:
        other = _view(points, words[head], 1 - side, words[base].word)

    base_leads = own.strength > other.strength or (own.strength == other.strength and side == LEFT)
    leading = own if base_leads else other
    if leading.strength == 0:
        return ZERO, ZERO, 0, own.point, other.point

    # The label's word stands in for one of the pair: its statistics give the direction.
    models_base = base_leads == (leading.label & 1 == 1)
    model = points[(leading.label & ~1) + (side if models_base else 1 - side)]
    outward, inward, depth = _direction(model, leading.strength)
    if outward <= 0 and inward <= 0:
        inward = other.strength if models_base else own.strength
        if outward == 0:
            outward = own.peak if models_base else other.peak
    if models_base:
        return outward, inward, depth, own.point, other.point
    return inward, outward, depth, own.point, other.point


@subkernel
def _direction(model: Record, strength: np.float32) -> tuple[np.float32, np.float32, int]:
    """The weights of links out of and into a word that behaves like the model, and their depth."""
    trust_first = model.second_in <= 0 and abs(model.first_in) >= -model.second_in
    outward = min(strength, rate(model, model.out))
    inward = min(strength, rate(model, model.first_in if trust_first else model.second_in))
    deep = outward <= 0 and model.first_in < 0 and model.second_in > 0
    return outward, inward, 1 if deep else 0


@subkernel
def _view(points: Records, viewer: Record, side: int, word: int) -> _View:
    """Match the viewer's next unspent point against a word, or else its best spent one."""
    facing = points[2 * word + 1 - side]
    strength, label, chosen, peak = ZERO, NONE, NONE, ZERO
    index = 2 * viewer.word + side
    for number in range(viewer.used[side] + 1):
        value, matched = _match(points[index], facing, word)
        peak = max(peak, value)
        if matched != NONE and (value > strength or number == viewer.used[side]):
            strength, label, chosen = value, matched, number
        index = points[index].next
        if index == 0:
            break
    return _View(strength, label, chosen, peak)


@subkernel
def _match(point: Record, facing: Record, word: int) -> tuple[np.float32, int]:
    """The most that a label is both expected and carried, and that label if it is the only one."""
    best, best_label = ZERO, NONE
    floor = rate(point, point.stops)
    for rank in range(point.size):
        expected = point.values[rank] / point.updates
        if expected <= floor or expected < best:
            break
        label = point.labels[rank]
        value = min(expected, profile(facing, word, label))
        if value > best:
            best, best_label = value, label
        elif value == best:
            best_label = NONE
    return best, best_label
