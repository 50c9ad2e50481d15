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
Singles = NDArray[np.float32]
Mask = NDArray[np.bool_]


def offsets_of(lengths: ArrayLike) -> Indices:
    """The offsets of rows with these lengths."""
    offsets = np.zeros(np.size(lengths) + 1, np.int64)
    np.add.accumulate(np.asarray(lengths, np.int64), out=offsets[1:])
    return offsets


def row_numbers(offsets: Indices) -> Indices:
    """For each element, the row that it is in."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def column_numbers(offsets: Indices) -> Indices:
    """For each element, its place in its row."""
    return np.arange(offsets[-1]) - offsets[:-1].repeat(offsets[1:] - offsets[:-1])


def n_log_n(counts: Floats | Indices) -> Floats:
    """n log₂ n. Events cost this of their total count, less its sum over their own counts."""
    return np.multiply(counts, np.log2(np.maximum(counts, 1e-300)))


def totals(groups: Ids | Indices, weights: ArrayLike | None, count: int = 0) -> Floats:
    """The sum of the weights in each group, for at least `count` groups."""
    return np.bincount(groups, weights, count).astype(np.float64, copy=False)


def gather(offsets: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """Where the elements of the chosen rows are, and the offsets of those rows once joined."""
    starts = offsets[rows]
    return runs(starts, offsets[rows + 1] - starts)


def runs(starts: Indices, lengths: Indices) -> tuple[Indices, Indices]:
    """The numbers in each of these ranges, one range after another, and their offsets."""
    joined = offsets_of(lengths)
    positions = (starts - joined[:-1]).repeat(lengths)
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


def rows_by_length(
    values: Ids, offsets: Indices, chosen: Mask | bool = True
) -> Iterator[tuple[Indices, Ids]]:
    """For each length, from the shortest: the chosen rows that have it, and those as a matrix."""
    lengths = np.diff(offsets)
    rows = np.flatnonzero(np.broadcast_to(chosen, lengths.shape))
    rows = rows[np.argsort(lengths[rows], kind="stable")]
    for start, end in pairwise(np.flatnonzero(np.diff(lengths[rows], prepend=-1, append=-1))):
        windows = np.lib.stride_tricks.sliding_window_view(values, lengths[rows[start]])
        yield rows[start:end], windows[offsets[rows[start:end]]]


def batches(offsets: Indices, size: int) -> Iterator[tuple[int, int]]:
    """Cut the rows into half-open ranges of about `size` elements, at least one row each."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return pairwise(sorted({0, *cuts, len(offsets) - 1}))
