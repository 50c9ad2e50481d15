"""Cutting quantities where the language changes its symbols (after Fayyad and Irani 1993)."""

import numpy as np

from egi_cli.core.arrays import Floats, Indices, Mask, n_log_n, row_numbers
from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings
from egi_cli.core.numeric import Names, binned, cut_between, quantities

_ROWS, _FEATURES = 2000, 256
_MOST_CUTS = 15
_FEWEST_ROWS = 5
_SAFETY = 10  # bits that a cut must save, beyond those that name it and its feature


def with_ranges(
    corpus: Corpus, meanings: Meanings, numeric: Names, categorical: Names, bins: int | None
) -> tuple[Meanings, dict[str, tuple[float, ...]]]:
    """Like `binned`; but without `bins`, at the cuts that the messages make, if they make any."""
    numbers, cuts = quantities(meanings, numeric, categorical), {}
    if numbers and bins is None:
        rows = np.random.default_rng(0).permutation(len(corpus))[:_ROWS]
        features = _features(corpus.take(rows))
        cuts = {name: _cuts(column[rows], features) for name, column in numbers.items()}
    return binned(meanings, numbers, bins, cuts)


def _features(corpus: Corpus) -> Mask:
    """(message, feature): whether it has a common symbol anywhere, or at a certain position."""
    rows = row_numbers(corpus.offsets)
    keys = np.concatenate(
        (corpus.tokens, (corpus.positions + 1) * len(corpus.symbols) + corpus.tokens)
    )
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[kinds]
    features = np.zeros((len(corpus), _FEATURES + 1), bool)
    features[np.tile(rows, 2), ranks.clip(max=_FEATURES)] = True
    return features[:, : min(_FEATURES, len(counts))]


def _cuts(column: Floats, features: Mask) -> tuple[float, ...]:
    """Halve the range again and again, where that says most about some feature."""
    order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
    numbers = column[order]
    sums = np.cumsum(np.insert(features[order], 0, False, axis=0), axis=0)
    table = n_log_n(np.arange(len(sums)))

    def bits(first: Indices, last: Indices) -> Floats:
        ones: Indices = sums[last] - sums[first]
        size = (last - first)[:, None]
        return table[size] - table[ones] - table[size - ones]

    cuts: list[float] = []
    ranges = [(0, len(numbers))]
    for start, end in ranges:
        middles = np.arange(start + _FEWEST_ROWS, end - _FEWEST_ROWS + 1)
        middles = middles[numbers[middles] > numbers[middles - 1]]
        if not len(middles) or len(cuts) == _MOST_CUTS:
            continue
        first, last = np.array([start]), np.array([end])
        gains = bits(first, last) - bits(first, middles) - bits(middles, last)
        if gains.max() > np.log2(gains.size) + _SAFETY:
            middle = int(middles[gains.max(axis=1).argmax()])
            cuts.append(cut_between(*numbers[middle - 1 : middle + 1].tolist()))
            ranges += [(start, middle), (middle, end)]
    return tuple(sorted(cuts))
