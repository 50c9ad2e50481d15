"""Messages as one stream of words, and the bits that it takes to write such a stream down.

Each word is coded given the word before it, as in PPM: after a word with `n` successors so far,
one that followed it `k` times has probability `k / (n + a)`, and `a / (n + a)` is left for an
escape. An escape leads to the same code, with `a = 1`, over all escapes so far, and a word that
is new there too is spelt out. Coding words without their context would reward whole phrases
wherever word order is fixed.

The messages' lengths are the same for every inventory, and are taken as known. Otherwise words
would be joined only to count off a fixed length.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from egi_cli.core.arrays import Floats, Indices, Mask, gather, offsets_of
from egi_cli.core.corpus import intern

EDGE = 0
"""The letter, and the word, that stands before and after every message."""
Spelling = str
"""A word's letters as code points, since strings are quick to slice and to hash."""


class Pairs(NamedTuple):
    """The distinct pairs of neighbouring words, sorted, and which of them starts at each token."""

    first: Indices
    second: Indices
    counts: Indices
    at: Indices


@dataclass(frozen=True, eq=False)
class Stream:
    """`tokens` index `words`, which are distinct and all in use. Letters are 1 to `alphabet`."""

    words: list[Spelling]
    tokens: Indices
    alphabet: int
    log_factorials: Floats

    @classmethod
    def of_letters(cls, letters: Indices, alphabet: int) -> Stream:
        """The stream in which every letter is a word."""
        logs = np.concatenate(([0.0], np.cumsum(np.log2(np.arange(1, 3 * len(letters))))))
        return cls([], letters, alphabet, logs).reworded(
            list(map(chr, range(alphabet + 1))), letters
        )

    def reworded(self, words: Sequence[Spelling], tokens: Indices) -> Stream:
        """The same messages in other words, which may repeat or be unused."""
        index: dict[Spelling, int] = {}
        numbers = np.zeros(len(words), dtype=np.int64)
        for word in np.flatnonzero(np.bincount(tokens)).tolist():
            numbers[word] = index.setdefault(words[word], len(index))
        return Stream(list(index), numbers[tokens], self.alphabet, self.log_factorials)

    def cut(self, starts: Mask) -> Stream:
        """The same messages with a word starting at each marked letter."""
        text, bounds = self.text, [*np.flatnonzero(starts).tolist(), len(starts)]
        words, tokens = intern([text[start:end] for start, end in pairwise(bounds)])
        return Stream(words, tokens.astype(np.int64), self.alphabet, self.log_factorials)

    @cached_property
    def text(self) -> str:
        return "".join(map(self.words.__getitem__, self.tokens.tolist()))

    @cached_property
    def letters(self) -> Indices:
        spellings = np.fromiter(map(ord, "".join(self.words)), np.int64)
        return spellings[gather(offsets_of(self.lengths), self.tokens)[0]]

    @cached_property
    def lengths(self) -> Indices:
        return np.array(list(map(len, self.words)))

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.tokens[:-1])

    @cached_property
    def pairs(self) -> Pairs:
        keys, at, counts = tally(self.tokens[:-1] * len(self.words) + self.tokens[1:])
        return Pairs(*np.divmod(keys, len(self.words)), counts, at)

    @cached_property
    def followed(self) -> Indices:
        """How often each word has a successor to code."""
        coded = self.pairs.second != EDGE
        return np.bincount(self.pairs.first, self.pairs.counts * coded).astype(np.int64)

    @cached_property
    def escape_weight(self) -> int:
        return best_escape_weight(self.followed, int(np.count_nonzero(self.pairs.second)))

    @cached_property
    def bits(self) -> float:
        """The description length: the words' spellings, and the stream given those."""
        logs, coded = self.log_factorials, self.pairs.second != EDGE
        second, counts = self.pairs.second[coded], self.pairs.counts[coded]
        in_context = self.context_bits(self.followed).sum() - logs[counts - 1].sum()
        escapes = logs[len(counts)] - logs[np.bincount(second)[1:] - 1].sum()
        escapes -= len(counts) * math.log2(self.escape_weight)
        return float(in_context + escapes + spelling_bits(self.lengths[1:], self.alphabet).sum())

    def context_bits(self, successors: Indices) -> Floats:
        """The bits of the denominators `n + a`, for a word with this many successors."""
        start = self.escape_weight - 1
        return self.log_factorials[successors + start] - self.log_factorials[start]


def best_escape_weight(followed: Indices, escapes: int) -> int:
    """The power of two for `a` that makes the description shortest."""
    sizes, words = (column.tolist() for column in np.unique(followed, return_counts=True))

    def nats(a: int) -> float:
        terms = (
            k * (math.lgamma(n + a) - math.lgamma(a)) for n, k in zip(sizes, words, strict=True)
        )
        return sum(terms) - escapes * math.log(a)

    weight = 1
    while 2 * weight <= escapes and nats(2 * weight) < nats(weight):
        weight *= 2
    return weight


def spelling_bits(lengths: Indices, alphabet: int) -> Floats:
    """The cost of writing out words of these lengths, each with a mark at its end."""
    return (lengths + 1.0) * math.log2(alphabet + 1)


def tally(keys: Indices) -> tuple[Indices, Indices, Indices]:
    """`np.unique` with its inverse and counts, without sorting when the keys are small."""
    if keys.max(initial=0) > 3 * len(keys):
        return np.unique(keys, return_inverse=True, return_counts=True)
    counts = np.bincount(keys)
    distinct = np.flatnonzero(counts)
    ranks = np.empty(len(counts), dtype=np.int64)
    ranks[distinct] = np.arange(len(distinct))
    return distinct, ranks[keys], counts[distinct]
