"""How many random messages from outside the language a grammar accepts."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from egi_cli.core.arrays import Ids, Indices, offsets_of, rows_by_length
from egi_cli.core.corpus import Corpus
from egi_cli.languages.baselines import digits_of, random_messages

_FEWEST = 10
_Z95 = 1.959963984540054


def draw_outside(
    symbols: Sequence[str],
    lengths: Indices,
    known: Sequence[Corpus],
    count: int,
    rng: Generator,
    max_splits: float = math.inf,
) -> Corpus | None:
    """Random messages that are in none of the known corpora; None if there are no such messages.

    They are distributed as if one of `lengths` and then each symbol were drawn uniformly, and
    known messages drawn again, but it takes no longer when nearly every message is known.

    There are fewer than `count` if their charts would be expected to have more than `max_splits`
    split points in all. That is settled before the draw, so the sample stays unbiased.
    """
    frequencies = np.bincount(lengths)
    sizes = np.flatnonzero(frequencies).tolist()
    by_size: dict[int, set[bytes]] = {size: set() for size in sizes}
    for corpus in known:
        wanted = np.isin(corpus.lengths, sizes)
        for _, messages in rows_by_length(corpus.tokens_in(symbols), corpus.offsets, wanted):
            by_size[messages.shape[1]].update(_keys(messages[messages.min(axis=1) >= 0]))
    taken = list(by_size.values())
    free = [1 - len(keys) / len(symbols) ** size for size, keys in zip(sizes, taken, strict=True)]
    weights = frequencies[sizes] * free
    if not count or not weights.any():
        return None
    splits = np.average([(size**3 - size) / 6 + 1 for size in sizes], weights=weights)
    count = int(min(count, max(max_splits / splits, _FEWEST)))
    counts = rng.multinomial(count, weights / weights.sum())
    draws = zip(sizes, taken, counts.tolist(), strict=True)
    drawn = [_draw(symbols, size, keys, n, rng).ravel() for size, keys, n in draws if n]
    return Corpus.from_arrays(symbols, np.concatenate(drawn), offsets_of(np.repeat(sizes, counts)))


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion.

    >>> [round(bound, 4) for bound in wilson_interval(81, 263)]
    [0.2553, 0.3662]
    """
    middle = successes + _Z95**2 / 2
    margin = _Z95 * math.sqrt(successes * (trials - successes) / trials + _Z95**2 / 4)
    low, high = ((middle + side * margin) / (trials + _Z95**2) for side in (-1, 1))
    return low if successes else 0.0, high if successes < trials else 1.0


def _draw(
    symbols: Sequence[str], length: int, known: set[bytes], count: int, rng: Generator
) -> Ids:
    """`count` rows of tokens, uniformly from the messages of this length that are not known."""
    possible = len(symbols) ** length
    if possible <= 2 * len(known):
        everything = digits_of(np.arange(possible), [len(symbols)] * length)
        return rng.choice(_unknown(everything, known), count)
    found = np.empty((0, length), dtype=np.int32)
    while len(found) < count:  # over half of the draws succeed
        drawn = random_messages(symbols, np.full(count - len(found), length), rng)
        found = np.vstack([found, _unknown(drawn.tokens_in(symbols).reshape(-1, length), known)])
    return found


def _unknown(messages: Ids, known: set[bytes]) -> Ids:
    return messages[[key not in known for key in _keys(messages)]]


def _keys(messages: Ids) -> list[bytes]:
    return messages.view(f"V{messages.shape[1] * messages.itemsize}").ravel().tolist()
