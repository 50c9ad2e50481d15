"""Distances between messages, and between meanings, as matrices."""

from collections.abc import Iterator

import numpy as np

from egi_cli.core.arrays import Floats, Ids, Indices, gather, rows_by_length
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.measures.interpretation.kernels.distances import count_edits

MESSAGE_DISTANCES = ("edit", "levenshtein", "hamming")
MEANING_DISTANCES = ("hamming", "euclidean", "manhattan", "cosine")
_BLOCK_MESSAGES = 512  # so that a block's scratch stays in the first-level cache


def length_blocks(corpus: Corpus, rows: Indices) -> Iterator[tuple[Indices, Ids]]:
    """Groups of one length, shortest first: places in `rows`, and symbols as (length, messages)."""
    positions, offsets = gather(corpus.offsets, rows)
    for places, messages in rows_by_length(corpus.tokens[positions], offsets):
        for first in range(0, len(places), _BLOCK_MESSAGES):
            part = slice(first, first + _BLOCK_MESSAGES)
            yield places[part], messages[part].T.copy()


def message_distances(corpus: Corpus, left: Indices, right: Indices, distance: str) -> Floats:
    """(left row, right row). `edit` is `levenshtein` over the pair's mean length; for `hamming`,
    each position that only one message has is a difference."""
    distances, columns = np.empty((len(left), len(right))), list(length_blocks(corpus, right))
    for rows, patterns in length_blocks(corpus, left):
        for places, texts in columns:
            longest = max(len(patterns), len(texts))
            block = np.full((len(rows), len(places)), longest, np.int32)
            if distance == "hamming":
                for ours, theirs in zip(patterns, texts, strict=False):
                    block -= ours[:, None] == theirs
            else:
                count_edits(patterns, texts, len(corpus.symbols), block)
            scale = (len(patterns) + len(texts)) / 2 if distance == "edit" else 1
            distances[np.ix_(rows, places)] = block / scale
    return distances


def meaning_distances(meanings: Meanings, numbers: dict[str, Floats], distance: str) -> Floats:
    """The distance of each pair of rows, in the order of SciPy's `pdist`.

    Two categories are 1 apart, and beside categories each quantity is scaled to a range of 1.
    An absent number counts as the mean.
    """
    from scipy.spatial.distance import pdist

    categories = [a for a, name in enumerate(meanings.attributes) if name not in numbers]
    differ = pdist(meanings.codes[:, categories], "hamming") * len(categories) if categories else 0
    if not numbers:
        return np.asarray(differ)
    given = np.ma.masked_invalid(np.column_stack(list(numbers.values())))
    points = np.where(given.mask, given.mean(axis=0).filled(0), given.data)
    if categories:
        points /= np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1)
    if distance == "cosine":
        return np.nan_to_num(pdist(points, "cosine"), nan=1)  # the origin has no direction
    if distance == "manhattan":
        return pdist(points, "cityblock") + differ
    return np.sqrt(pdist(points, "sqeuclidean") + differ)
