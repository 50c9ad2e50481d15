"""Array types, and ragged rows: one flat array, with row `i` at `offsets[i]:offsets[i + 1]`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ids = NDArray[np.int32]
"""Symbols, labels and positions within a message."""
Indices = NDArray[np.int64]
"""Offsets, row numbers and counts."""
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def offsets_of(lengths: ArrayLike) -> Indices:
    """The offsets of rows with these lengths."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def row_numbers(offsets: Indices) -> Indices:
    """For each element, the row that it is in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def gather(offsets: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """Where the elements of the chosen rows are, and the offsets of those rows once joined."""
    lengths = offsets[rows + 1] - offsets[rows]
    joined = offsets_of(lengths)
    positions = np.repeat(offsets[rows] - joined[:-1], lengths)
    positions += np.arange(len(positions))
    return positions, joined


def distinct_rows(values: Ids, offsets: Indices) -> tuple[Indices, Indices]:
    """The first occurrence of each distinct row, in order, and which of those each row equals."""
    data = values.tobytes()
    seen: dict[bytes, int] = {}
    bounds = pairwise((offsets * values.itemsize).tolist())
    numbers = (seen.setdefault(data[start:end], len(seen)) for start, end in bounds)
    inverse = np.fromiter(numbers, np.int64, len(offsets) - 1)
    first = np.searchsorted(np.maximum.accumulate(inverse), np.arange(len(seen)))
    return first, inverse


def batches(offsets: Indices, size: int) -> Iterator[tuple[int, int]]:
    """Cut the rows into half-open ranges of about `size` elements, at least one row each."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return pairwise(sorted({0, *cuts, len(offsets) - 1}))
