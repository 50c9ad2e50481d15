"""Translating a message: a beam search for the likeliest sequence of entries."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices
from egi_cli.core.kernels import kernel, subkernel
from egi_cli.languages.lexicon.kernels.tables import TIE

EXACT, SLIP, GUESS, BLANK = range(4)
"""How a spelling points to its entry: as it is; with one symbol wrong, added or lost; the same,
though other entries fit as well; or only to the entry's attributes, and not to its values."""
_BEAM = 24
_MARGIN = 25.0  # nats behind the best at a position


class Reader(NamedTuple):
    """Scores are in nats. A spelling's key is the sum of its symbols' `codes` times `powers`."""

    codes: Indices  # for each symbol; then for an unknown one, and for a wildcard
    powers: Indices  # for each position in a spelling
    spans: Ids  # for each length: 0 if no spelling has it, 2 if one with a wildcard does, else 1
    buckets: Indices  # spellings whose keys end in the bits `b` are `buckets[b]:buckets[b + 1]`
    keys: Indices
    entry: Ids  # of each spelling, like the next two
    kind: Ids
    score: Floats
    masks: Indices  # of each entry, like the next four
    leads: Ids
    values: Ids  # (entry, attribute), or -1
    position: Ids
    elsewhere: Floats  # the score for starting anywhere else
    stray: Floats  # for each symbol, and an unknown one
    place: Floats  # (position, attribute); the last row holds from there on
    later: Indices  # for each attribute, the mask of those that should not come before it
    again: Floats  # what each entry gains or loses by repeating its values
    unread: Floats  # for each attribute, the score for finding no form
    disorder: float


class Beams(NamedTuple):
    """The best ways to reach each position, one for each set of attributes said."""

    size: Ids
    worst: Ids
    score: Floats  # (position, way), like the rest
    said: Indices
    start: Ids  # where its last step began,
    parent: Ids  # from which way,
    entry: Ids  # and with which entry; -1 for a stray symbol, and `-2 - entry` for a blank


def beams(longest: int) -> Beams:
    sizes, shape = np.zeros((2, longest + 1), np.int32), (longest + 1, _BEAM)
    links = np.zeros((3, *shape), np.int32)
    return Beams(
        sizes[0], sizes[1], np.zeros(shape), np.zeros(shape, np.int64), links[0], links[1], links[2]
    )


@kernel
def read(reader: Reader, tokens: Ids, offsets: Indices, ways: Beams, chosen: Ids) -> None:
    """Set `chosen[token]` where a step starts, as in `Beams.entry`."""
    unknown = len(reader.codes) - 2
    for row in range(len(offsets) - 1):
        base, length = offsets[row], offsets[row + 1] - offsets[row]
        for at in range(length + 1):
            ways.size[at] = 0
        _offer(ways, 0, 0.0, 0, 0, 0, -1)
        for at in range(length):
            _drop_laggards(ways, at)
            for way in range(ways.size[at]):
                score = ways.score[at, way] + reader.stray[tokens[base + at]]
                _offer(ways, at + 1, score, ways.said[at, way], at, way, -1)
            key = 0
            for span in range(1, min(len(reader.spans) - 1, length - at) + 1):
                key += reader.codes[tokens[base + at + span - 1]] * reader.powers[span - 1]
                if reader.spans[span]:
                    _take_spellings(reader, ways, key, at, span, False)
                for place in range(span if reader.spans[span] == 2 else 0):
                    symbol = tokens[base + at + place]
                    wild = key + (reader.codes[-1] - reader.codes[symbol]) * reader.powers[place]
                    _take_spellings(reader, ways, wild, at, span, symbol == unknown)
        at, way = length, _best_ending(reader, ways, length)
        while at > 0:
            chosen[base + ways.start[at, way]] = ways.entry[at, way]
            at, way = ways.start[at, way], ways.parent[at, way]


@subkernel
def _take_spellings(
    reader: Reader, ways: Beams, key: int, at: int, span: int, unknown: bool
) -> None:
    """A symbol that the language lacks may be a new word, so no value is guessed across it."""
    bucket = key >> 20 & len(reader.buckets) - 2
    for spelling in range(reader.buckets[bucket], reader.buckets[bucket + 1]):
        if reader.keys[spelling] != key:
            continue
        entry, kind = reader.entry[spelling], reader.kind[spelling]
        mask, lead = reader.masks[entry], reader.leads[entry]
        place = reader.place[min(at, len(reader.place) - 1), lead]
        if at != reader.position[entry]:
            place = min(place, reader.elsewhere[entry])
        step = -2 - entry if kind == BLANK or (kind == GUESS and unknown) else entry
        for way in range(ways.size[at]):
            said, score = ways.said[at, way], ways.score[at, way] + reader.score[spelling] + place
            if said & mask:
                if said & mask != mask or step < 0 or not _agrees(reader, ways, at, way, entry):
                    continue
                score += reader.again[entry]
            elif said & reader.later[lead]:
                score += reader.disorder
            _offer(ways, at + span, score, said | mask, at, way, step)


@subkernel
def _agrees(reader: Reader, ways: Beams, at: int, way: int, entry: int) -> bool:
    """Whether an entry gives the values that were last said for its attributes."""
    left = reader.masks[entry]
    while at > 0 and left:
        earlier = ways.entry[at, way]
        if earlier >= 0 and reader.masks[earlier] & left:
            for attribute in range(reader.values.shape[1]):
                ours, theirs = reader.values[entry, attribute], reader.values[earlier, attribute]
                if ours >= 0 and theirs >= 0 and ours != theirs:
                    return False
            left &= ~reader.masks[earlier]
        at, way = ways.start[at, way], ways.parent[at, way]
    return True


@subkernel
def _offer(
    ways: Beams, at: int, score: float, said: int, start: int, parent: int, entry: int
) -> None:
    size = ways.size[at]
    if size == _BEAM and score <= ways.score[at, ways.worst[at]] + TIE:
        return
    way = 0
    while way < size and ways.said[at, way] != said:
        way += 1
    if way < size and score <= ways.score[at, way] + TIE:
        return
    if way == _BEAM:
        way = ways.worst[at]
    elif way == size:
        size = ways.size[at] = size + 1
    ways.score[at, way], ways.said[at, way] = score, said
    ways.start[at, way], ways.parent[at, way], ways.entry[at, way] = start, parent, entry
    ways.worst[at] = way
    for other in range(size if size == _BEAM else 0):
        if ways.score[at, other] < ways.score[at, ways.worst[at]] - TIE:
            ways.worst[at] = other


@subkernel
def _drop_laggards(ways: Beams, at: int) -> None:
    best, kept = -np.inf, 0
    for way in range(ways.size[at]):
        best = max(best, ways.score[at, way])
    for way in range(ways.size[at]):
        if ways.score[at, way] > best - _MARGIN:
            ways.score[at, kept], ways.said[at, kept] = ways.score[at, way], ways.said[at, way]
            ways.start[at, kept], ways.parent[at, kept] = ways.start[at, way], ways.parent[at, way]
            ways.entry[at, kept], kept = ways.entry[at, way], kept + 1
    ways.size[at] = kept


@subkernel
def _best_ending(reader: Reader, ways: Beams, length: int) -> int:
    best, choice = -np.inf, 0
    for way in range(ways.size[length]):
        score = ways.score[length, way]
        for attribute in range(len(reader.unread)):
            if not ways.said[length, way] >> attribute & 1:
                score += reader.unread[attribute]
        if score > best + TIE:
            best, choice = score, way
    return choice
