"""Hashes of rules and subtrees that can be updated one position at a time."""

from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Ids, Indices
from egi_cli.core.kernels import subkernel

NONE = -1


@subkernel
def mix(item: int, position: int) -> int:
    """The hash of an item at a position. A sequence hashes to the sum over its items."""
    bits = np.uint64((position << 32) + item + 2) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(bits ^ bits >> np.uint64(32))  # type: ignore[return-value]


def empty_table(entries: int) -> Ids:
    """A hash table of indices, at most half full with that many; its size is a power of two."""
    return np.full(2 << entries.bit_length(), NONE, dtype=np.int32)


class Rows(NamedTuple):
    """Room for distinct rows, each a head and `items[offsets[i]:offsets[i + 1]]`."""

    heads: Ids
    offsets: Indices
    items: Ids
    table: Ids


def empty_rows(rows: int, items: int) -> Rows:
    heads, offsets = np.zeros(rows + 1, np.int32), np.zeros(rows + 2, np.int64)
    return Rows(heads, offsets, np.empty(items, np.int32), empty_table(rows))


@subkernel
def intern_row(rows: Rows, draft: int) -> int:
    """The first row equal to the last one written, `draft`: that row itself if it is new."""
    heads, offsets, items, table = rows
    start, length = offsets[draft], offsets[draft + 1] - offsets[draft]
    key = mix(heads[draft], 0)
    for i in range(length):
        key += mix(items[start + i], i + 1)
    slot = key & (len(table) - 1)
    while table[slot] != NONE:
        row = table[slot]
        if heads[row] == heads[draft] and offsets[row + 1] - offsets[row] == length:
            same = 0
            while same < length and items[offsets[row] + same] == items[start + same]:
                same += 1
            if same == length:
                return row
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = draft
    return draft
