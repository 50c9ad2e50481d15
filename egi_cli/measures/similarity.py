"""How alike two languages for the same meanings are: representational similarity analysis."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from egi_cli.core.arrays import Indices
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError
from egi_cli.core.meanings import Meanings
from egi_cli.measures.interpretation.distances import message_distances
from egi_cli.measures.interpretation.kernels.distances import WORD
from egi_cli.measures.interpretation.topography import rank_correlation

_MAX_ROWS = 1000
_MAX_STEPS = 1e9  # bit-vector steps


def similarity(
    corpus: Corpus,
    reference: Corpus,
    meanings: Meanings | None = None,
    reference_meanings: Meanings | None = None,
    seed: int = 0,
) -> float | None:
    """Spearman's correlation, over pairs of meanings, between the two languages' distances.

    A distance is the edit distance over the pair's mean length, so the symbols' names do not
    matter. Rows are matched by their meanings if both sides have them, and else by their order.
    None if either language has all its messages equally far apart.

    >>> languages = ["a b", "a c", "d e"], ["1 2", "1 3", "4 5"]
    >>> round(similarity(*map(Corpus.from_messages, languages)), 9)
    1.0
    """
    if meanings is not None and reference_meanings is not None:
        ours, theirs = _same_meanings(meanings, reference_meanings)
    elif len(corpus) == len(reference):
        ours = theirs = np.arange(len(corpus))
    else:
        raise EgiError(
            f"there are {len(corpus):,} messages and the reference has {len(reference):,};"
            " without meanings for both, they must match row by row"
        )
    longest = max(corpus.lengths.mean(), reference.lengths.mean())
    size = min(_MAX_ROWS, max(3, int(np.sqrt(2 * _MAX_STEPS / longest / np.ceil(longest / WORD)))))
    sample = np.random.default_rng(seed).permutation(len(ours))[:size]
    if len(sample) < 3:
        return None
    pairs = np.triu_indices(len(sample), 1)
    sides = (corpus, ours[sample]), (reference, theirs[sample])
    return rank_correlation(*(message_distances(c, rows, rows, "edit")[pairs] for c, rows in sides))


def _same_meanings(first: Meanings, second: Meanings) -> tuple[Indices, Indices]:
    """The rows that match: a meaning's nth row on one side goes with its nth on the other."""
    by_name = set(first.attributes) == set(second.attributes)
    ours, theirs = (
        {key: row for row, key in enumerate(_numbered(side, by_name))} for side in (first, second)
    )
    shared = sorted(ours.keys() & theirs.keys())
    if not shared:
        raise EgiError("the reference has none of the same meanings")
    return np.array([ours[key] for key in shared]), np.array([theirs[key] for key in shared])


def _numbered(meanings: Meanings, by_name: bool) -> Iterator[tuple[int, tuple[str, ...]]]:
    order = np.argsort(meanings.attributes) if by_name else range(len(meanings.attributes))
    cells = (np.array(meanings.values[a], object)[meanings.codes[:, a]].tolist() for a in order)
    seen: Counter[tuple[str, ...]] = Counter()
    for meaning in zip(*cells, strict=True):
        seen[meaning] += 1
        yield seen[meaning], meaning
