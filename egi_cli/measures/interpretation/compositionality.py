"""Measures that need no grammar: topographic similarity (Brighton and Kirby 2006), and
positional and bag-of-symbols disentanglement (Chaabouni et al. 2020)."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise

import numpy as np

from egi_cli.core.arrays import Floats, Indices, distinct_rows, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.measures.interpretation.information import Observations
from egi_cli.measures.interpretation.kernels.distances import WORD, Block, count_pairs

_BLOCK_MESSAGES = 512  # so that a block's scratch stays in the first-level cache
_MAX_STEPS = 1.2e10  # bit-vector steps; 40,000 messages of 15 symbols take this many


def check_aligned(corpus: Corpus, meanings: Meanings) -> None:
    if len(corpus) != len(meanings):
        where = f" in {corpus.origin.name}" if corpus.origin else ""
        raise EgiError(
            f"there are {len(corpus):,} messages{where} but {len(meanings):,} meanings;"
            " the meanings need a header and then a row for each message,"
            " as `egi convert --meanings-out` writes them"
        )


def topographic_similarity(
    corpus: Corpus, meanings: Meanings, *, progress: Progress = silent
) -> float | None:
    """Spearman's correlation, over all pairs, between distances of messages and of meanings.

    These are the edit distance over the pair's mean length, and the number of attributes that
    differ. None if either is the same for all pairs.

    >>> meanings = Meanings.from_columns({"shape": "oox", "size": "122"})
    >>> round(topographic_similarity(Corpus.from_messages(["a c", "a d", "b d"]), meanings), 9)
    1.0
    """
    check_aligned(corpus, meanings)
    blocks = list(_blocks(corpus, meanings))
    width = len(meanings.attributes) + 1

    def work(pair: tuple[Block, Block]) -> tuple[Floats, Indices]:
        left, right = pair
        histogram = np.zeros((len(right.symbols) + 1, width), dtype=np.int64)
        count_pairs(right, left, len(corpus.symbols), histogram)
        if left is right:  # that counted both orders, and each message with itself
            histogram[0, 0] -= left.weights.sum()
            histogram //= 2
        edits = np.flatnonzero(histogram.any(axis=1))
        return edits / (len(left.symbols) + len(right.symbols)), histogram[edits]

    table: defaultdict[float, Indices] = defaultdict(lambda: np.zeros(width, dtype=np.int64))
    pairs = list(combinations_with_replacement(blocks, 2))
    for done, (distances, counts) in enumerate(map_in_threads(work, pairs), 1):
        for distance, row in zip(distances.tolist(), counts, strict=True):
            table[distance] += row
        progress("Comparing messages", done, len(pairs))
    return _rank_correlation(np.array([table[d] for d in sorted(table)]).reshape(-1, width))


def affordable_rows(corpus: Corpus, meanings: Meanings, seed: int) -> Indices:
    """All the rows, or a sample of them if comparing every pair would take minutes."""
    lengths = corpus.lengths
    steps_per_pair = lengths.mean() * np.ceil(lengths / WORD).mean()
    limit = max(2, int(np.sqrt(2 * _MAX_STEPS / max(steps_per_pair, 4))))
    if len(corpus) <= limit or len(_distinct_pairs(corpus, meanings)[0]) <= limit:
        return np.arange(len(corpus))
    return np.sort(np.random.default_rng(seed).choice(len(corpus), limit, replace=False))


def positional_disentanglement(corpus: Corpus, meanings: Meanings) -> float | None:
    """How far each position speaks of one attribute alone. Being past the end is a value."""
    check_aligned(corpus, meanings)
    rows = row_numbers(corpus.offsets)
    positions = np.arange(len(rows)) - corpus.offsets[rows]
    symbols = corpus.tokens.astype(np.int64)
    return _information_gap(Observations(len(corpus), positions, symbols, rows), meanings)


def bag_of_symbols_disentanglement(corpus: Corpus, meanings: Meanings) -> float | None:
    """How far the number of times that each symbol occurs speaks of one attribute alone."""
    check_aligned(corpus, meanings)
    keys = row_numbers(corpus.offsets) * len(corpus.symbols) + corpus.tokens
    distinct, counts = np.unique(keys, return_counts=True)
    rows, symbols = np.divmod(distinct, len(corpus.symbols))
    return _information_gap(Observations(len(corpus), symbols, counts, rows), meanings)


def _information_gap(observations: Observations, meanings: Meanings) -> float | None:
    """Over the variables that vary, the mean lead of the best attribute over the next."""
    varies = observations.entropies > 1e-12
    if len(meanings.attributes) < 2 or not varies.any():
        return None
    ranked = np.sort([observations.information(values) for values in meanings.codes.T], axis=0)
    return float(np.mean((ranked[-1] - ranked[-2])[varies] / observations.entropies[varies]))


def _distinct_pairs(corpus: Corpus, meanings: Meanings) -> tuple[Indices, Indices]:
    """The first row of each distinct message and meaning, and how often they occur together."""
    both = np.column_stack((corpus.distinct_rows()[1].astype(np.int32), meanings.codes))
    first, copies = distinct_rows(both.ravel(), np.arange(len(both) + 1) * both.shape[1])
    return first, np.bincount(copies)


def _blocks(corpus: Corpus, meanings: Meanings) -> Iterator[Block]:
    """The distinct pairs of a message and its meaning, shortest messages first."""
    rows, weights = _distinct_pairs(corpus, meanings)
    lengths = corpus.lengths[rows]
    order = np.argsort(lengths, kind="stable")
    changes = np.flatnonzero(np.diff(lengths[order], prepend=0, append=0))
    for start, end in pairwise(changes.tolist()):
        for first in range(start, end, _BLOCK_MESSAGES):
            part = order[first : min(end, first + _BLOCK_MESSAGES)]
            positions = np.arange(lengths[part[0]])[:, None] + corpus.offsets[rows[part]]
            yield Block(
                corpus.tokens[positions], meanings.codes[rows[part]].T.copy(), weights[part]
            )


def _rank_correlation(table: Indices) -> float | None:
    """Spearman's correlation from counts by two sorted variables. Ties share their mean rank."""
    margins = table.sum(axis=1), table.sum(axis=0)
    if min(map(np.count_nonzero, margins)) < 2:
        return None
    x, y = (np.cumsum(margin) - margin / 2 - table.sum() / 2 for margin in margins)
    return float(x @ table @ y / np.sqrt((margins[0] @ x**2) * (margins[1] @ y**2)))
