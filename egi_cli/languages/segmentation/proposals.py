"""First guesses at the words. Each method makes a series of them, from few words to many."""

from collections.abc import Iterator

import numpy as np

from egi_cli.core.arrays import Floats, Indices
from egi_cli.languages.segmentation.moves import MAX_WORD_LENGTH, join_words, joinable
from egi_cli.languages.segmentation.stream import EDGE, Stream, tally

_CONTEXT_LENGTHS = (2, 3, 5, 8)
_RISES = (0.05, 0.2, 0.5, 1.0, 1.5, 2.2)  # bits
_RELIABLE_COUNT = 8
_PATIENCE = 12


def byte_pair_encoding(letters: Stream) -> Iterator[Stream]:
    """Join the commonest pairs, again and again (Sennrich et al. 2016), while that may yet pay."""
    stream, best, fruitless = letters, letters.bits, 0
    while fruitless < _PATIENCE:
        counts = stream.pairs.counts
        common = np.flatnonzero(counts > 1)
        chosen = joinable(stream, common[np.argsort(-counts[common], kind="stable")])
        if not chosen:
            return
        stream = join_words(stream, chosen[: 1 + len(stream.words) // 16])
        best, fruitless = (stream.bits, 0) if stream.bits < best else (best, fruitless + 1)
        yield stream


def branching_entropy(letters: Stream) -> Iterator[Stream]:
    """Cut where the next letter gets harder to guess (Harris 1955), reading both ways."""
    text = letters.letters
    edges = (text == EDGE) | np.roll(text == EDGE, 1)
    for forward, backward in zip(_entropies(text), _entropies(text[::-1]), strict=True):
        ahead = np.diff(forward, prepend=0)
        behind = np.roll(np.diff(backward, prepend=0)[::-1], 1)
        for threshold in _RISES:
            starts = edges | (np.maximum(ahead, 0) + np.maximum(behind, 0) > threshold)
            position = np.arange(len(text))
            starts |= (position - np.maximum.accumulate(position * starts)) % MAX_WORD_LENGTH == 0
            yield letters.cut(starts)


def _entropies(text: Indices) -> Iterator[Floats]:
    """For each context length, the entropy of every letter given the letters before it.

    A context stops at the start of its message, and is shortened until it is common enough.
    """
    size = int(text.max()) + 1
    contexts = np.zeros(len(text), dtype=np.int64)
    entropies = np.zeros(len(text))
    for length in range(max(_CONTEXT_LENGTHS) + 1):
        _, extended, counts = tally(contexts * size + text)
        totals = np.bincount(contexts)
        surprise = np.log2(totals[contexts] / counts[extended])
        reliable = totals[contexts] >= _RELIABLE_COUNT
        entropy = np.bincount(contexts, surprise)[contexts] / totals[contexts]
        entropies = np.where(reliable, entropy, entropies)
        if length in _CONTEXT_LENGTHS:
            yield entropies
        contexts = np.roll(np.where(text == EDGE, 0, extended + 1), 1)
