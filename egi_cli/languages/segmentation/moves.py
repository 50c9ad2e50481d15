"""Local search over inventories: join two neighbouring words everywhere, or split one everywhere.

The change in bits is estimated for all moves at once, and a batch of the best is kept only if
the description length, computed afresh, really falls.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from egi_cli.core.arrays import Floats, Indices, gather, offsets_of, row_numbers
from egi_cli.languages.segmentation.stream import EDGE, Stream, spelling_bits, tally

MAX_WORD_LENGTH = 32
_SINGLE_TRIES = 4
_NEGLIGIBLE = 3e-5  # of the description length
_SLACK_BITS = 8  # how far an estimate may be off


def descend(stream: Stream) -> Stream:
    """Join and split until neither shortens the description by much."""
    while True:
        better = _improve_by_splits(_improve_by_joins(stream))
        if better.bits >= stream.bits * (1 - _NEGLIGIBLE):
            return better
        stream = better


def join_words(stream: Stream, chosen: Sequence[int]) -> Stream:
    """Make a word of each chosen entry of `stream.pairs`. No two may share a word."""
    pairs = stream.pairs
    joined = np.zeros(len(pairs.counts), dtype=np.int64)
    joined[chosen] = len(stream.words) + np.arange(len(chosen))
    starts = np.flatnonzero(joined[pairs.at])
    # In a run such as `a a a`, take every other pair.
    opens_run = np.diff(starts, prepend=-2) > 1
    starts = starts[(starts - np.maximum.accumulate(starts * opens_run)) % 2 == 0]
    tokens = stream.tokens.copy()
    tokens[starts] = joined[pairs.at[starts]]
    words = [stream.words[pairs.first[p]] + stream.words[pairs.second[p]] for p in chosen]
    return stream.reworded(stream.words + words, np.delete(tokens, starts + 1))


def split_words(stream: Stream, chosen: Indices) -> Stream:
    """For each row (word, head, tail), put the head and the tail wherever the word stands."""
    parts = np.column_stack((np.arange(len(stream.words)), np.full(len(stream.words), -1)))
    parts[chosen[:, 0]] = chosen[:, 1:]
    tokens = parts[stream.tokens]
    return stream.reworded(stream.words, tokens[tokens >= 0])


def joinable(stream: Stream, ranked: Indices) -> list[int]:
    """Of pairs in order of preference, those that can be joined together in one step."""
    first, second = stream.pairs.first[ranked], stream.pairs.second[ranked]
    allowed = (first != EDGE) & (second != EDGE)
    allowed &= stream.lengths[first] + stream.lengths[second] <= MAX_WORD_LENGTH
    touched = zip(first[allowed].tolist(), second[allowed].tolist(), strict=True)
    return ranked[allowed][list(_disjoint(touched))].tolist()


def _disjoint(touched: Iterable[tuple[int, ...]]) -> Iterator[int]:
    """The moves that share no word with a better one that was taken."""
    taken: set[int] = set()
    for number, words in enumerate(touched):
        if taken.isdisjoint(words):
            taken.update(words)
            yield number


def _improve_by_joins(stream: Stream) -> Stream:
    changes = _join_changes(stream)
    chosen = joinable(stream, _promising(changes))
    return _first_better(stream, changes[chosen], lambda batch: join_words(stream, chosen[batch]))


def _improve_by_splits(stream: Stream) -> Stream:
    """Only into known words: other cuts mostly shave off letters that words share by chance."""
    index = {word: number for number, word in enumerate(stream.words)}
    splits = [
        (number, index[word[:cut]], index[word[cut:]])
        for word, number in index.items()
        for cut in range(1, len(word))
        if word[:cut] in index and word[cut:] in index
    ]
    if not splits:
        return stream
    changes = _split_changes(stream, np.array(splits))
    ranked = _promising(changes)
    ranked = ranked[list(_disjoint(splits[i][:1] for i in ranked))]
    chosen = np.array(splits)[ranked]
    return _first_better(stream, changes[ranked], lambda batch: split_words(stream, chosen[batch]))


def _promising(changes: Floats) -> Indices:
    moves = np.flatnonzero(changes < _SLACK_BITS)
    return moves[np.argsort(changes[moves], kind="stable")]


def _first_better(stream: Stream, changes: Floats, apply: Callable[[slice], Stream]) -> Stream:
    """Try the moves that are nearly as good as the best, then fewer of them, then single ones."""
    size = int(np.count_nonzero(changes < changes.min(initial=0) / 4))
    batches = [slice(size >> halvings) for halvings in range(size.bit_length() - 1)]
    batches += [slice(i, i + 1) for i in range(min(len(changes), _SINGLE_TRIES))]
    return next((s for s in map(apply, batches) if s.bits < stream.bits - 1e-6), stream)


def _pair_bits(stream: Stream, counts: Indices) -> Floats:
    """What a pair with this count adds to the description: one escape, less its repeats."""
    escape = np.log2(len(stream.words) / stream.escape_weight)
    return np.where(counts > 0, escape - stream.log_factorials[counts - 1], 0)


def _join_changes(stream: Stream) -> Floats:
    """For each entry of `stream.pairs`, about how many bits joining it would add."""
    first, second, counts, at = stream.pairs
    keys, _, moved = tally(at[:-1] * len(counts) + at[1:])
    left, right = np.divmod(keys, len(counts))
    followed = np.bincount(left, moved * (second[right] != EDGE), len(counts)).astype(np.int64)
    changes = spelling_bits(stream.lengths[first] + stream.lengths[second], stream.alphabet)
    changes += stream.context_bits(followed) - _pair_bits(stream, counts)
    for word, lost in (first, counts), (second, followed):
        before = stream.followed[word]
        changes += stream.context_bits(np.maximum(before - lost, 0)) - stream.context_bits(before)
        used_up = stream.counts[word] == counts
        changes -= used_up * spelling_bits(stream.lengths[word], stream.alphabet)
    # A pair that overlaps the joined one gives some of its count to a new pair.
    for joined, beside in (left, right), (right, left):
        parts = _pair_bits(stream, counts[beside] - moved) + _pair_bits(stream, moved)
        parts = (parts - _pair_bits(stream, counts[beside])) * (second[beside] != EDGE)
        changes += np.bincount(joined, parts, len(counts))
    return changes


def _split_changes(stream: Stream, splits: Indices) -> Floats:
    """For each row (word, head, tail), about how many bits that split would add."""
    first, second, counts, _ = stream.pairs
    word, head, tail = splits.T
    keys = first * len(stream.words) + second

    def count_of(before: Indices, after: Indices) -> Indices:
        wanted = before * len(stream.words) + after
        found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, counts[found], 0)

    uses, inner = stream.counts[word], count_of(head, tail)
    changes = _pair_bits(stream, inner + uses) - _pair_bits(stream, inner)
    changes -= spelling_bits(stream.lengths[word], stream.alphabet)
    changes -= stream.context_bits(stream.followed[word])
    for part, gained in (head, uses), (tail, stream.followed[word]):
        before = stream.followed[part]
        changes += stream.context_bits(before + gained) - stream.context_bits(before)
    # The word's pairs pass to its parts, which may have the same neighbours already.
    for side in first, second:
        positions, offsets = gather(offsets_of(np.bincount(side)), word)
        own, move = np.argsort(side, kind="stable")[positions], row_numbers(offsets)
        heirs = (tail[move], second[own]) if side is first else (first[own], head[move])
        had = count_of(*heirs)
        apart = _pair_bits(stream, had) + _pair_bits(stream, counts[own])
        together = _pair_bits(stream, had + counts[own])
        changes += np.bincount(move, (together - apart) * (second[own] != EDGE))
    return changes
