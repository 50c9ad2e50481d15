"""The two passes over a batch of messages. Both link each word to those before it."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices, Mask
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.parsers.ccl.kernels.brackets import BracketSpace, bracket_space, write_brackets
from egi_cli.parsers.ccl.kernels.learning import (
    BOUNDARY,
    EVENT,
    EVENTS_PER_WORD,
    OFFER,
    learn,
    note_left,
    note_right,
)
from egi_cli.parsers.ccl.kernels.lexicon import NONE, Lexicon, Records, has_room
from egi_cli.parsers.ccl.kernels.linking import CANDIDATE, link_word
from egi_cli.parsers.ccl.kernels.links import POSITION, begin_word, finish_word


class Text(NamedTuple):
    """Messages without their stop marks, in the lexicon's numbering."""

    tokens: Ids
    offsets: Indices
    after_mark: Mask


class Workspace(NamedTuple):
    words: Records
    candidates: Records
    events: Records
    offers: Records
    brackets: BracketSpace


def workspace(length: int) -> Workspace:
    return Workspace(
        np.zeros(length, POSITION),
        np.zeros(length, CANDIDATE),
        np.zeros(EVENTS_PER_WORD * length, EVENT),
        np.zeros(2 * length, OFFER),
        bracket_space(length),
    )


@kernel
def learn_batch(lexicon: Lexicon, text: Text, first: int, last: int, space: Workspace) -> int:
    """Learn from messages `first:last`. Returns `last`, or the row at which the lexicon is full."""
    words, events, clock = space.words, space.events, 0
    for row in range(first, last):
        start, length = text.offsets[row], text.offsets[row + 1] - text.offsets[row]
        if not has_room(lexicon, EVENTS_PER_WORD * length):
            return row
        noted = 0
        for k in range(length):
            clock = _attach(lexicon, text, start, k, space, clock)
            left_event = noted
            right_event = note_left(words, k, events, noted)
            noted = note_right(words, k - 1, words[k].parent, k, events, right_event)
            if k > 0 and text.after_mark[start + k]:
                events[left_event].target = events[right_event].target = BOUNDARY
            finish_word(words, k)
        noted = note_right(words, length - 1, NONE, BOUNDARY, events, noted)
        learn(lexicon, words, length, events, noted, space.offers)
    return last


@kernel
def bracket_batch(
    lexicon: Lexicon, text: Text, first: int, last: int, space: Workspace, spans: Ids
) -> int:
    """Write `(row, start, end)` of each bracket of messages `first:last`, and return how many."""
    clock = written = 0
    for row in range(first, last):
        start, length = text.offsets[row], text.offsets[row + 1] - text.offsets[row]
        for k in range(length):
            clock = _attach(lexicon, text, start, k, space, clock)
            finish_word(space.words, k)
        written = write_brackets(space.words, length, space.brackets, row, spans, written)
    return written


@subkernel
def _attach(lexicon: Lexicon, text: Text, start: int, k: int, space: Workspace, clock: int) -> int:
    """Begin word k of a message, and link it unless a stop mark parts it from the one before."""
    begin_word(space.words, k, text.tokens[start + k])
    if k == 0 or text.after_mark[start + k]:
        return clock
    return link_word(lexicon.points, space.words, space.candidates, k, clock)
