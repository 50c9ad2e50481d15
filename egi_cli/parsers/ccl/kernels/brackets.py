"""From the links of a message to its brackets.

Each word has a home bracket over what it reaches at depth 0, and words that link to each other
share one. A depth-1 link wraps a second bracket around its base's home.
"""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids
from egi_cli.core.kernels import subkernel
from egi_cli.parsers.ccl.kernels.lexicon import LEFT, NONE, Records

BRACKETS_PER_WORD = 3  # at most
_OPEN = 0
_BRACKET = np.dtype([("start", "i4"), ("end", "i4"), ("wrapped", "i4"), ("below", "i4")])
_GAP = np.dtype([("home", "i4"), ("furthest_end", "i4"), ("earliest_start", "i4")])


class BracketSpace(NamedTuple):
    """Working memory for one message."""

    brackets: Records  # 0 is the whole message; `below` chains the open ones by falling start
    gaps: Records  # per position: its word's home, and the kept brackets that start or end there


def bracket_space(length: int) -> BracketSpace:
    brackets = np.zeros(BRACKETS_PER_WORD * length + 1, _BRACKET)
    return BracketSpace(brackets, np.zeros(length + 1, _GAP))


@subkernel
def write_brackets(
    words: Records, length: int, space: BracketSpace, row: int, spans: Ids, count: int
) -> int:
    """Append `(row, start, end)` of each bracket to `spans`, and return their new count.

    A span may come twice. Very rarely one crosses an earlier one, and is left out.
    """
    made = _open_and_close(words, length, space)
    gaps = space.gaps
    for position in range(length + 1):
        gaps[position].furthest_end = gaps[position].earliest_start = position
    for number in range(made):
        start, end = space.brackets[number].start, space.brackets[number].end
        if number == 0 or (end - start > 1 and not _crosses(gaps, start, end)):
            gaps[start].furthest_end = max(gaps[start].furthest_end, end)
            gaps[end].earliest_start = min(gaps[end].earliest_start, start)
            spans[count, 0], spans[count, 1], spans[count, 2] = row, start, end
            count += 1
    return count


@subkernel
def _crosses(gaps: Records, start: int, end: int) -> bool:
    position = gaps[start].furthest_end  # kept brackets nest, so their insides can be skipped
    if position == start or position > end:
        position = start + 1
    while position < end:
        if gaps[position].furthest_end > end or gaps[position].earliest_start < start:
            return True
        position = max(position + 1, gaps[position].furthest_end)
    return False


@subkernel
def _open_and_close(words: Records, length: int, space: BracketSpace) -> int:
    """Make the brackets in the order of their opening, and return how many there are."""
    brackets, gaps = space
    brackets[0].start, brackets[0].end, brackets[0].below = 0, length, NONE
    made = 1
    for k in range(length):
        new = words[k]
        _close_after(brackets, new.parent, k)
        if new.parent_depth == 1:
            home = brackets[gaps[new.parent].home]
            if home.end == _OPEN:
                home.end = k
            if not home.wrapped:
                home.wrapped = 1
                made = _open(brackets, made, home.start)

        sister = new.furthest_sister
        if sister != k and brackets[gaps[sister].home].end == _OPEN:
            gaps[k].home = gaps[sister].home
        else:
            gaps[k].home = made
            made = _open(brackets, made, k if sister == k else words[sister].lo)

        if new.last_depth[LEFT] == 1 and not _is_open_at(brackets, new.lo):
            brackets[gaps[k].home].wrapped = 1
            made = _open(brackets, made, new.lo)
    _close_after(brackets, NONE, length)
    return made


@subkernel
def _open(brackets: Records, made: int, start: int) -> int:
    above = brackets[0]
    while above.below != NONE and brackets[above.below].start > start:
        above = brackets[above.below]
    new = brackets[made]
    new.start, new.end, new.wrapped, new.below = start, _OPEN, 0, above.below
    above.below = made
    return made + 1


@subkernel
def _close_after(brackets: Records, position: int, end: int) -> None:
    """Close the open brackets that start right of a position."""
    chain = brackets[0]
    while chain.below != NONE and brackets[chain.below].start > position:
        bracket = brackets[chain.below]
        if bracket.end == _OPEN:
            bracket.end = end
        chain.below = bracket.below


@subkernel
def _is_open_at(brackets: Records, start: int) -> bool:
    number = brackets[0].below
    while number != NONE and brackets[number].start >= start:
        if brackets[number].start == start and brackets[number].end == _OPEN:
            return True
        number = brackets[number].below
    return False
