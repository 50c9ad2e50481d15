"""Edit distances by Myers's (1999) bit vectors, for many messages of one length at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.kernels import kernel, subkernel

WORD = 32
Bits = NDArray[np.uint32]


class Block(NamedTuple):
    """Messages of one length with their meanings: a column each, so that loops run along rows."""

    symbols: Ids  # (length, messages)
    meanings: Ids  # (attributes, messages)
    weights: Indices  # how often each message occurs with that meaning


@kernel
def count_pairs(left: Block, right: Block, vocabulary: int, histogram: Indices) -> None:
    """Add each pair of a left and a right message to `histogram[edits, attributes that differ]`."""
    length, count = right.symbols.shape
    matches = np.zeros(vocabulary, dtype=np.uint32)
    vectors = np.empty((3, count), dtype=np.uint32)
    steps = np.empty((length, count), dtype=np.int32)
    edits, differences = np.empty(count, dtype=np.int32), np.empty(count, dtype=np.int32)
    for i in range(left.symbols.shape[1]):
        _last_row(left.symbols, i, right.symbols, matches, vectors, steps)
        _add_steps(len(left.symbols), steps, edits)
        for j in range(count):
            differences[j] = 0
        for attribute in range(len(left.meanings)):
            value = left.meanings[attribute, i]
            for j in range(count):
                differences[j] += right.meanings[attribute, j] != value
        weight = left.weights[i]
        for j in range(count):
            histogram[np.uint32(edits[j]), np.uint32(differences[j])] += weight * right.weights[j]


@kernel
def count_edits(left: Ids, right: Ids, vocabulary: int, edits: Ids) -> None:
    """Set `edits[i, j]` for each left and right message; both are as in `Block.symbols`."""
    matches = np.zeros(vocabulary, dtype=np.uint32)
    vectors = np.empty((3, right.shape[1]), dtype=np.uint32)
    steps = np.empty(right.shape, dtype=np.int32)
    for i in range(left.shape[1]):
        _last_row(left, i, right, matches, vectors, steps)
        _add_steps(len(left), steps, edits[i])


@subkernel
def _add_steps(pattern_length: int, steps: Ids, edits: Ids) -> None:
    for j in range(len(edits)):
        edits[j] = pattern_length
    for position in range(len(steps)):
        for j in range(len(edits)):
            edits[j] += steps[position, j]


@subkernel
def _last_row(patterns: Ids, i: int, texts: Ids, matches: Bits, vectors: Bits, steps: Ids) -> None:
    """Set `steps[p, j]` to the change in distance from pattern `i` as text `j` gains symbol `p`.

    The pattern is taken in strips of `WORD` symbols, and `steps` carries between the strips.
    """
    equal, rises, falls = vectors[0], vectors[1], vectors[2]
    for position in range(len(texts)):
        for j in range(len(equal)):
            steps[position, j] = 1
    for top in range(0, len(patterns), WORD):
        height = min(WORD, len(patterns) - top)
        for row in range(height):
            matches[patterns[top + row, i]] |= 1 << row
        for j in range(len(equal)):
            rises[j], falls[j] = 0xFFFFFFFF, 0
        for position in range(len(texts)):
            for j in range(len(equal)):
                equal[j] = matches[np.uint32(texts[position, j])]
            _next_column(equal, rises, falls, steps[position], np.uint32(1 << (height - 1)))
        for row in range(height):
            matches[patterns[top + row, i]] = 0


@subkernel
def _next_column(equal: Bits, rises: Bits, falls: Bits, steps: Ids, last_row: np.uint32) -> None:
    """`rises` and `falls` mark the rows where a column of the usual table goes up or down by one.

    The casts keep the arithmetic in 32 bits, which doubles the lanes of a vector instruction.
    """
    word = np.uint32
    for j in range(len(equal)):
        up, down, rise, fall = word(steps[j] > 0), word(steps[j] < 0), rises[j], falls[j]
        vertical, match = word(equal[j] | fall), word(equal[j] | down)
        horizontal = word((((match & rise) + rise) ^ rise) | match)
        gain, loss = word(fall | ~(horizontal | rise)), word(rise & horizontal)
        steps[j] = np.int32(word(gain & last_row) != 0) - np.int32(word(loss & last_row) != 0)
        gain, loss = word(gain + gain + up), word(loss + loss + down)
        rises[j], falls[j] = loss | ~(vertical | gain), gain & vertical
