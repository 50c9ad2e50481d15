"""Languages that keep some statistics of a corpus and lose the rest.

`random` and `shuffled` are those of van der Wal et al. (2020); `positional` and `markov` are ours.
Each has one message, of the same length, for each distinct message of the corpus, and no repeats.
"""

import logging
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from egi_cli.core.arrays import Ids, Indices, Mask, offsets_of, rows_by_length
from egi_cli.core.coercion import CorpusLike, Symbol, Symbols, as_corpus
from egi_cli.core.corpus import Corpus
from egi_cli.core.errors import EgiError, quote

Baseline = Literal["random", "shuffled", "positional", "markov"]
BASELINES: tuple[Baseline, ...] = get_args(Baseline)
"""From the one that keeps least to the one that keeps most."""

_Block = Ids  # messages of one length, as a matrix with a row each
_Hashes = NDArray[np.uint64]
_ATTEMPTS = 32

log = logging.getLogger(__name__)


def baseline(
    corpus: CorpusLike,
    kind: Baseline,
    *,
    order: int = 1,
    seed: int = 0,
    eos: Symbol | None = None,
    drop: Symbols = (),
) -> Corpus:
    """Draw one baseline language. `order` is the number of symbols that `markov` remembers.

    - `random` is uniform over the corpus's symbols.
    - `shuffled` keeps each message's symbols, in another order.
    - `positional` keeps how often each symbol stands at each position.
    - `markov` keeps how often each symbol follows each other at each position.

    The last two draw from the corpus's counts without replacement, so that they keep them exactly.
    """
    corpus = as_corpus(corpus, eos, drop)
    if kind not in BASELINES:
        raise EgiError(f"{quote(kind)} is not a baseline; choose from {', '.join(BASELINES)}")
    if order < 0:
        raise EgiError(f"the order of a Markov model cannot be {order}")
    language = corpus.distinct()
    if len(language) < len(corpus):
        log.info(
            "the baseline has no repeats: it stands for the %s distinct messages among these %s",
            f"{len(language):,}",
            f"{len(corpus):,}",
        )
    rng = np.random.default_rng([seed, 1 + BASELINES.index(kind)])
    tokens = np.empty_like(language.tokens)
    for rows, block in rows_by_length(language.tokens, language.offsets):
        cells = language.offsets[rows, None] + np.arange(block.shape[1])
        if kind == "random":
            tokens[cells] = distinct_digits([len(corpus.symbols)] * cells.shape[1], len(cells), rng)
        elif kind == "shuffled":
            tokens[cells] = _shuffle(block, rng)
        else:
            tokens[cells] = _recombine(block, order if kind == "markov" else 0, rng)
    return Corpus.from_arrays(language.symbols, tokens, language.offsets)


def random_messages(symbols: Sequence[str], lengths: ArrayLike, rng: Generator) -> Corpus:
    """Independent, uniformly random messages with these lengths. They may repeat."""
    offsets = offsets_of(lengths)
    tokens = rng.integers(len(symbols), size=offsets[-1], dtype=np.int32)
    return Corpus.from_arrays(symbols, tokens, offsets)


def distinct_digits(radices: Sequence[int], count: int, rng: Generator) -> _Block:
    """`count` different rows, drawn uniformly, whose column `i` is below `radices[i]`."""
    # The leading digits, as many as fit an integer, are enough to tell the rows apart.
    leading, numbers = 0, 1
    while leading < len(radices) and numbers * radices[leading] < 1 << 62:
        numbers *= radices[leading]
        leading += 1
    head = digits_of(rng.choice(numbers, count, replace=False), radices[:leading])
    tail = rng.integers(0, radices[leading:], (count, len(radices) - leading), dtype=np.int32)
    return np.hstack([head, tail])


def digits_of(numbers: Indices, radices: Sequence[int]) -> _Block:
    """Each number in a mixed radix, most significant digit first."""
    digits = np.empty((len(numbers), len(radices)), dtype=np.int32)
    for column in reversed(range(len(radices))):
        numbers, digits[:, column] = np.divmod(numbers, radices[column])
    return digits


def _shuffle(block: _Block, rng: Generator) -> _Block:
    weights = _hash_weights(block, rng)
    shuffled = rng.permuted(block, axis=1)
    hashes = _hash(shuffled, weights)
    pending = np.flatnonzero(_repeats(hashes))
    for _ in range(_ATTEMPTS):
        if not len(pending):
            return shuffled
        drawn = rng.permuted(block[pending], axis=1)
        drawn_hashes = _hash(drawn, weights)
        new = ~_among(drawn_hashes, hashes) & ~_repeats(drawn_hashes)
        shuffled[pending[new]], hashes[pending[new]] = drawn[new], drawn_hashes[new]
        pending = pending[~new]
    # These messages have few free anagrams. Enough of those are in the corpus itself.
    free: dict[bytes, list[Ids]] = {}
    for message in rng.permutation(block[~_among(_hash(block, weights), hashes)]):
        free.setdefault(np.sort(message).tobytes(), []).append(message)
    for row in pending:
        shuffled[row] = free[np.sort(block[row]).tobytes()].pop()
    return shuffled


def _recombine(block: _Block, order: int, rng: Generator) -> _Block:
    """Distinct messages with the same count of every `order + 1` symbols at every position."""
    cuts = range(max(order, 1), block.shape[1])
    if len(block) == 1 or not cuts:
        return block
    weights = _hash_weights(block, rng)
    drawn, source = block.copy(), np.arange(len(block))
    for cut in cuts:  # go on as a random message with the same context does
        contexts = _hash(block[:, cut - order : cut], weights)
        successor = np.empty_like(source)
        successor[_group(contexts, rng)] = _group(contexts, rng)
        source = successor[source]
        drawn[:, cut] = block[source, cut]

    hashes = _hash(drawn, weights)
    for cut in list(cuts) * _ATTEMPTS:
        if not (repeated := _repeats(hashes)).any():
            return drawn
        _exchange_endings(drawn, hashes, weights, cut, order, repeated, rng)

    # The language fills most of what its counts allow: walk away from it, staying distinct.
    drawn, hashes = block.copy(), _hash(block, weights)
    for cut in list(cuts) * _ATTEMPTS:
        _exchange_endings(drawn, hashes, weights, cut, order, np.ones(len(block), bool), rng)
    return rng.permutation(drawn)


def _exchange_endings(
    block: _Block,
    hashes: _Hashes,
    weights: _Hashes,
    cut: int,
    order: int,
    movers: Mask,
    rng: Generator,
) -> None:
    """Pair messages that agree on the `order` symbols before `cut`, and swap what follows it.

    A pair swaps if it holds one of the `movers` and both results are new.
    """
    contexts = _hash(block[:, cut - order : cut], weights)
    rows = _group(contexts, rng)
    rows = np.roll(rows, rng.integers(2))  # so that no two neighbours are always kept apart
    pairs = rows[: len(rows) // 2 * 2].reshape(-1, 2).T
    pairs = pairs[:, (contexts[pairs[0]] == contexts[pairs[1]]) & movers[pairs].any(axis=0)]
    endings = _hash(block[pairs, cut:], weights[cut:])
    results = hashes[pairs] - endings + endings[::-1]
    taken = _among(results.ravel(), hashes) | _repeats(results.ravel())
    swaps = ~taken.reshape(2, -1).any(axis=0)
    pairs = pairs[:, swaps]
    block[pairs, cut:], hashes[pairs] = block[pairs[::-1], cut:], results[:, swaps]


def _group(keys: _Hashes, rng: Generator) -> Indices:
    """Row numbers in order of their keys, and in random order where those are equal."""
    rows = rng.permutation(len(keys))
    return rows[np.argsort(keys[rows], kind="stable")]


def _hash_weights(block: _Block, rng: Generator) -> _Hashes:
    return rng.integers(1 << 64, size=block.shape[1:], dtype=np.uint64)


def _hash(block: _Block, weights: _Hashes) -> _Hashes:
    """A weighted sum of each row modulo 2⁶⁴, so that a row's hash is the sum of its parts'."""
    return block.astype(np.uint64) @ weights[: block.shape[-1]]


def _repeats(hashes: _Hashes) -> Mask:
    """All but the first of the rows with each hash."""
    rows = np.argsort(hashes, kind="stable")
    repeated = np.zeros(len(hashes), dtype=bool)
    repeated[rows[1:]] = np.diff(hashes[rows]) == 0
    return repeated


def _among(hashes: _Hashes, known: _Hashes) -> Mask:
    known = np.sort(known)
    return known[np.searchsorted(known, hashes) % len(known)] == hashes
