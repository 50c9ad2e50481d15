"""Topographic similarity (Brighton and Kirby 2006): do like meanings have like messages?"""

import logging
from collections import defaultdict
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Indices
from egi_cli.core.coercion import CorpusLike, MeaningsLike, Symbol, Symbols, as_corpus, as_meanings
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote
from egi_cli.core.meanings import Meanings, check_aligned, distinct_pairs
from egi_cli.core.numeric import Names, all_numbers, quantities
from egi_cli.core.progress import Progress, silent
from egi_cli.core.threads import map_in_threads
from egi_cli.measures.interpretation.distances import (
    MEANING_DISTANCES,
    MESSAGE_DISTANCES,
    length_blocks,
    meaning_distances,
    message_distances,
)
from egi_cli.measures.interpretation.kernels.distances import WORD, Block, count_pairs

_MAX_STEPS = 1.2e10  # bit-vector steps; 40,000 messages of 15 symbols take this many
_MAX_RANKED = 3000  # messages, where each pair's distances are kept

log = logging.getLogger(__name__)


class Topsim(NamedTuple):
    value: float | None
    messages: int
    """Fewer than the corpus has if they are a sample."""
    meaning_distance: str


def topographic_similarity(
    corpus: CorpusLike,
    meanings: MeaningsLike,
    *,
    meaning_distance: str | None = None,
    message_distance: str = "edit",
    numeric: Names = (),
    categorical: Names = (),
    eos: Symbol | None = None,
    drop: Symbols = (),
    seed: int = 0,
    progress: Progress = silent,
) -> float | None:
    """Spearman's correlation, over all pairs, between distances of messages and of meanings.

    `message_distance` is `edit` (over the pair's mean length), `levenshtein` or `hamming`.
    `meaning_distance` is `hamming`, `euclidean`, `manhattan` or `cosine`: by default `euclidean` if
    an attribute is `numeric` or plainly continuous, and otherwise `hamming`. Any other pair than
    `edit` and `hamming` is taken on a sample of 3,000 messages. None if a distance never varies.

    >>> meanings = {"shape": ["o", "o", "x"], "size": [1, 2, 2]}
    >>> round(topographic_similarity(["a c", "a d", "b d"], meanings), 9)
    1.0
    """
    corpus, meanings = as_corpus(corpus, eos, drop), as_meanings(meanings)
    found = measure_topsim(
        corpus,
        meanings,
        meaning_distance=meaning_distance,
        message_distance=message_distance,
        numeric=numeric,
        categorical=categorical,
        max_steps=None,
        seed=seed,
        progress=progress,
    )
    if meaning_distance is None and found.meaning_distance != "hamming":
        log.info("the meanings have numbers, so their distance is %s", found.meaning_distance)
    if found.messages < len(corpus):
        log.info("topographic similarity is that of a sample of %s", f"{found.messages:,}")
    return found.value


def measure_topsim(
    corpus: Corpus,
    meanings: Meanings,
    *,
    meaning_distance: str | None = None,
    message_distance: str = "edit",
    numeric: Names = (),
    categorical: Names = (),
    max_steps: float | None = _MAX_STEPS,
    seed: int = 0,
    progress: Progress = silent,
) -> Topsim:
    """`topographic_similarity` with no remarks, on a sample if all pairs take over `max_steps`."""
    check_aligned(corpus, meanings)
    if message_distance not in MESSAGE_DISTANCES:
        raise EgiError(f"the distance of messages must be one of {', '.join(MESSAGE_DISTANCES)}")
    numbers = _numbers(meanings, meaning_distance, numeric, categorical)
    meaning_distance = meaning_distance or ("euclidean" if numbers else "hamming")
    countable = not numbers and message_distance == "edit"
    rows, limit = np.arange(len(corpus)), _affordable(corpus, max_steps)
    if not countable:
        limit = min(limit, _MAX_RANKED)
    elif len(rows) > limit >= len(distinct_pairs(corpus, meanings)[0]):
        limit = len(rows)
    if len(rows) > limit:
        rows = np.sort(np.random.default_rng(seed).choice(len(corpus), limit, replace=False))
        corpus, meanings = corpus.take(rows), meanings.take(rows)
    if len(rows) < 3:
        value = None
    elif countable:
        value = _counted_correlation(_count_pairs(corpus, meanings, progress))
    else:
        every, numbers = np.arange(len(rows)), {name: at[rows] for name, at in numbers.items()}
        value = rank_correlation(
            message_distances(corpus, every, every, message_distance)[every[:, None] < every],
            meaning_distances(meanings, numbers, meaning_distance),
        )
    return Topsim(value, len(rows), meaning_distance)


def _numbers(
    meanings: Meanings, distance: str | None, numeric: Names, categorical: Names
) -> dict[str, Floats]:
    """The quantities. Choosing a distance for numbers makes one of each column of numbers."""
    numbers = quantities(meanings, numeric, categorical)
    if distance is None:
        return numbers
    if distance not in MEANING_DISTANCES:
        raise EgiError(f"the distance of meanings must be one of {', '.join(MEANING_DISTANCES)}")
    if distance == "hamming":
        return {}
    numbers |= all_numbers(meanings, categorical)
    others = [name for name in meanings.attributes if name not in numbers]
    if not numbers or (others and distance == "cosine"):
        raise EgiError(f"the {distance} distance needs numbers, and {quote(others[0])} is not one")
    return numbers


def _affordable(corpus: Corpus, max_steps: float | None) -> int:
    if max_steps is None or not len(corpus):
        return len(corpus)
    steps_per_pair = corpus.lengths.mean() * np.ceil(corpus.lengths / WORD).mean()
    return max(3, int(np.sqrt(2 * max_steps / max(steps_per_pair, 4))))


def _count_pairs(corpus: Corpus, meanings: Meanings, progress: Progress) -> Indices:
    """How many pairs there are at each distance of messages, and each of meanings, in order."""
    rows, copies = distinct_pairs(corpus, meanings)
    weights, width = np.bincount(copies), len(meanings.attributes) + 1
    blocks = [
        Block(symbols, meanings.codes[rows[part]].T.copy(), weights[part])
        for part, symbols in length_blocks(corpus, rows)
    ]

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
    return np.array([table[d] for d in sorted(table)]).reshape(-1, width)


def _counted_correlation(table: Indices) -> float | None:
    """Spearman's correlation from counts by two sorted variables."""
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    if min(np.count_nonzero(rows), np.count_nonzero(columns)) < 2:
        return None
    return float(_scores(rows) @ table @ _scores(columns))


def rank_correlation(*distances: Floats) -> float | None:
    """Spearman's correlation of two lists. Distances that differ only by rounding are tied."""
    scores = []
    for values in distances:
        rounded = np.round(values / max(values.max(), 1e-300), 12)
        _, ranks, counts = np.unique(rounded, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return None
        scores.append(_scores(counts)[ranks])
    return float(scores[0] @ scores[1])


def _scores(counts: Indices) -> Floats:
    """The mean rank of each group of ties, centred, and scaled so that all squares sum to 1."""
    ranks = np.cumsum(counts) - counts / 2 - counts.sum() / 2
    return ranks / np.sqrt(counts @ ranks**2)
