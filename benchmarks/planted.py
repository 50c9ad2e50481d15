"""Languages with a planted relation between messages and meanings, for tests and benchmarks.

A language is a function from meanings, as integers of shape (messages, attributes), and a seed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from egi_cli.core.corpus import Corpus
from egi_cli.core.meanings import Meanings

Messages = list[list[int]]
Language = Callable[[np.ndarray, int], Messages]


class Planted(NamedTuple):
    corpus: Corpus
    meanings: Meanings

    def take(self, rows: np.ndarray) -> "Planted":
        return Planted(self.corpus.take(rows), self.meanings.take(rows))

    def hold_out(self, share: float = 0.2, seed: int = 0) -> tuple["Planted", "Planted"]:
        """The rows of most meanings, and those of the others."""
        first, copies = self.meanings.distinct_rows()
        unseen = (np.random.default_rng(seed).permutation(len(first)) < share * len(first))[copies]
        return self.take(np.flatnonzero(~unseen)), self.take(np.flatnonzero(unseen))

    def share_of(self, read: Meanings) -> float:
        """The share of the cells that `read` has right."""
        return float((cells(read) == cells(self.meanings)).mean())

    def shuffled(self, seed: int = 0) -> "Planted":
        order = np.random.default_rng([seed, 3]).permutation(len(self.meanings))
        return Planted(self.corpus, self.meanings.take(order))


def cells(meanings: Meanings) -> np.ndarray:
    columns = zip(meanings.values, meanings.codes.T, strict=True)
    return np.column_stack([np.array(values)[codes] for values, codes in columns])


def plant(
    language: Language,
    size: int = 1000,
    values: tuple[int, ...] = (5, 5, 5, 5),
    noise: float = 0.0,
    seed: int = 0,
) -> Planted:
    """`size` messages for attributes `a0`, `a1`, … with these numbers of values `v0`, `v1`, ….

    Each symbol is replaced by another with the chance `noise`.
    """
    rng = np.random.default_rng([seed, 1])
    codes = rng.integers(values, size=(size, len(values)))
    corpus = Corpus.from_messages(language(codes, seed))
    symbols = len(corpus.symbols)
    shifts = rng.integers(1, max(2, symbols), len(corpus.tokens))
    tokens = (corpus.tokens + shifts * (rng.random(len(shifts)) < noise)) % symbols
    columns = {f"a{a}": [f"v{v}" for v in column.tolist()] for a, column in enumerate(codes.T)}
    corpus = Corpus.from_arrays(corpus.symbols, tokens, corpus.offsets)
    return Planted(corpus, Meanings.from_columns(columns))


def positional(codes: np.ndarray, seed: int) -> Messages:
    """A symbol for each value. All attributes use the same symbols, so only its place tells."""
    rng = np.random.default_rng(seed)
    columns = [rng.permutation(codes.max() + 1)[column] for column in codes.T]
    return np.column_stack(columns)[:, rng.permutation(len(columns))].tolist()


def concatenated(codes: np.ndarray, seed: int) -> Messages:
    """A word of 2 to 4 symbols for each value, in a fixed order and with no spaces."""
    return [_join(message) for message in _words(codes, seed)]


def case_marked(codes: np.ndarray, seed: int) -> Messages:
    """Stems that all attributes share, each followed by its attribute's mark, in any order."""
    rng = np.random.default_rng(seed)
    stems = int(codes.max()) + 1
    return [
        _join([[row[a], stems + a] for a in rng.permutation(len(row)).tolist()])
        for row in codes.tolist()
    ]


def with_defaults(codes: np.ndarray, seed: int) -> Messages:
    """`concatenated`, but the first value of each attribute after the first goes unsaid."""
    return [
        _join([word for a, word in enumerate(message) if a == 0 or row[a]])
        for row, message in zip(codes.tolist(), _words(codes, seed), strict=True)
    ]


def with_repeats(codes: np.ndarray, seed: int) -> Messages:
    """`concatenated`, but a third of the messages say one of their words again at the end."""
    choices = np.random.default_rng([seed, 2]).integers(3 * codes.shape[1], size=len(codes))
    return [
        _join(message + message[again : again + 1])
        for again, message in zip(choices.tolist(), _words(codes, seed), strict=True)
    ]


def redundant(codes: np.ndarray, seed: int) -> Messages:
    """Two `positional` codes, one after the other."""
    return np.hstack([positional(codes, seed), positional(codes, seed + 1)]).tolist()


def partly_said(codes: np.ndarray, seed: int) -> Messages:
    """`concatenated` for the first half of the attributes, with nothing about the others."""
    return concatenated(codes[:, : (codes.shape[1] + 1) // 2], seed)


def holistic(codes: np.ndarray, seed: int) -> Messages:
    """A random string of 6 symbols out of 10 for each meaning."""
    meanings, copies = np.unique(codes, axis=0, return_inverse=True)
    return np.random.default_rng(seed).integers(10, size=(len(meanings), 6))[copies].tolist()


def unrelated(codes: np.ndarray, seed: int) -> Messages:
    """Random strings, whatever the meaning."""
    return np.random.default_rng(seed).integers(10, size=(len(codes), 6)).tolist()


def untrained(
    codes: np.ndarray, seed: int, symbols: int = 10, length: int = 6, hidden: int = 64
) -> Messages:
    """The likeliest symbols of a recurrent sender with random weights, as before any training."""
    rng = np.random.default_rng(seed)
    gain = rng.uniform(0.6, 3) / np.sqrt(hidden)
    state = sum(rng.normal(size=(column.max() + 1, hidden))[column] for column in codes.T)
    state = np.tanh(state / np.sqrt(codes.shape[1]))
    recurrent, output = rng.normal(0, gain, (hidden, hidden)), rng.normal(size=(hidden, symbols))
    embeddings, said = rng.normal(0, 0.5, (symbols + 1, hidden)), [np.full(len(codes), symbols)]
    for _ in range(length):
        state = np.tanh(state @ recurrent + embeddings[said[-1]])
        said.append((state @ output).argmax(axis=1))
    return np.column_stack(said[1:]).tolist()


COMPOSITIONAL: list[Language] = [positional, concatenated, case_marked]


def _words(codes: np.ndarray, seed: int) -> list[Messages]:
    rng, sizes = np.random.default_rng(seed), (codes.max(axis=0) + 1).tolist()
    alphabet = max(10, round(sum(sizes) ** 0.5))
    words: dict[tuple[int, ...], None] = {}
    while len(words) < sum(sizes):
        words[tuple(rng.integers(alphabet, size=rng.integers(2, 5)).tolist())] = None
    table = list(map(list, words))
    return [[table[i] for i in row] for row in (codes + np.cumsum([0, *sizes[:-1]])).tolist()]


def _join(words: Messages) -> list[int]:
    return [symbol for word in words for symbol in word]
