"""A list of messages, as integers with a symbol table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from egi_cli.core.arrays import (
    Ids,
    Indices,
    Mask,
    batches,
    column_numbers,
    distinct_rows,
    gather,
    offsets_of,
)
from egi_cli.core.errors import EgiError

if TYPE_CHECKING:
    from egi_cli.core.coercion import CorpusLike, Symbol, Symbols

EMPTY = "<empty>"
"""The one symbol of a message in which nothing was said."""


class Origin(NamedTuple):
    """Where messages were read, so that any stage can name the line of one it refuses."""

    name: str
    lines: Indices


def symbol_order(symbol: str) -> tuple[bool, int, str]:
    """Sort key: whole numbers by value, then everything else by code point."""
    numeric = symbol.isdecimal()
    return not numeric, len(symbol) if numeric else 0, symbol


@dataclass(frozen=True, eq=False)
class Corpus:
    """Non-empty messages in order, repeats included.

    Message `i` is `tokens[offsets[i]:offsets[i + 1]]`, and a token indexes `symbols`. The table
    holds exactly the symbols in use, in `symbol_order`, so equal corpora have equal arrays.

    >>> corpus = Corpus.from_messages([[10, 2], "2 2 a", [10, 2]])
    >>> corpus.symbols, corpus[1], len(corpus.distinct())
    (('2', '10', 'a'), ('2', '2', 'a'), 2)
    """

    symbols: tuple[str, ...]
    tokens: Ids
    offsets: Indices
    origin: Origin | None = field(default=None, repr=False)

    @classmethod
    def from_arrays(
        cls,
        symbols: Sequence[str],
        tokens: ArrayLike,
        offsets: ArrayLike,
        origin: Origin | None = None,
    ) -> Corpus:
        """Build a corpus from any table of distinct symbols, dropping and sorting its entries."""
        ids = np.ravel(np.asarray(tokens, dtype=np.int32))
        in_use = np.zeros(len(symbols), dtype=bool)
        in_use[ids] = True
        kept = sorted(np.flatnonzero(in_use).tolist(), key=lambda i: symbol_order(symbols[i]))
        renumbered = np.zeros(len(symbols), dtype=np.int32)
        renumbered[kept] = np.arange(len(kept))
        table = tuple(symbols[i] for i in kept)
        return cls(table, renumbered[ids], np.ascontiguousarray(offsets, dtype=np.int64), origin)

    @staticmethod
    def from_messages(
        messages: CorpusLike, eos: Symbol | None = None, drop: Symbols = ()
    ) -> Corpus:
        """Build a corpus from strings, lists, a tensor, an array, a frame or a series.

        Each message is cut before its first `eos`, and loses the symbol or symbols `drop`.
        """
        from egi_cli.core.coercion import as_corpus

        return as_corpus(messages, eos, drop)

    @classmethod
    def concatenate(cls, corpora: Sequence[Corpus]) -> Corpus:
        """The messages of several corpora, one corpus after another."""
        symbols = tuple(dict.fromkeys(chain.from_iterable(c.symbols for c in corpora)))
        tokens = np.concatenate([c.tokens_in(symbols) for c in corpora])
        lengths = np.concatenate([c.lengths for c in corpora])
        return cls.from_arrays(symbols, tokens, offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> tuple[str, ...]:
        row = range(len(self))[row]
        tokens = self.tokens[self.offsets[row] : self.offsets[row + 1]]
        return tuple(self.symbols[token] for token in tokens.tolist())

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        spelt = np.array(self.symbols, dtype=object)[self.tokens].tolist()
        return (tuple(spelt[start:end]) for start, end in pairwise(self.offsets.tolist()))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Corpus)
            and self.symbols == other.symbols
            and np.array_equal(self.offsets, other.offsets)
            and np.array_equal(self.tokens, other.tokens)
        )

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} messages over {len(self.symbols):,} symbols>"

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @property
    def positions(self) -> Indices:
        """Each token's place in its message, from 0."""
        return column_numbers(self.offsets)

    def take(self, rows: ArrayLike) -> Corpus:
        """The messages at these row numbers (or under this mask), in that order."""
        chosen = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.arange(0)
        positions, offsets = gather(self.offsets, chosen)
        origin = self.origin and Origin(self.origin.name, self.origin.lines[chosen])
        return Corpus.from_arrays(self.symbols, self.tokens[positions], offsets, origin)

    def repeat(self, rows: Ids, origin: Origin | None = None) -> Corpus:
        """Like `take` for rows that use every symbol, in a fraction of the memory."""
        offsets = offsets_of(self.lengths[rows])
        tokens = np.empty(offsets[-1], dtype=np.int32)
        for first, last in batches(offsets, 1 << 16):
            positions, _ = gather(self.offsets, rows[first:last].astype(np.int64))
            tokens[offsets[first] : offsets[last]] = self.tokens[positions]
        return Corpus(self.symbols, tokens, offsets, origin)

    def keep_tokens(self, kept: Mask) -> Corpus:
        """The same rows with only these tokens. Call `fill_empty` after the last such step."""
        if kept.all():
            return self
        offsets = offsets_of(kept)[self.offsets]
        return Corpus.from_arrays(self.symbols, self.tokens[kept], offsets, self.origin)

    def cut_at(self, end: str) -> Corpus:
        """Keep the tokens of each message that come before its first `end`."""
        if end not in self.symbols:
            return self
        seen = offsets_of(self.tokens == self.symbols.index(end))
        return self.keep_tokens(seen[1:] == np.repeat(seen[self.offsets[:-1]], self.lengths))

    def truncated(self, length: int) -> Corpus:
        """Keep the first `length` tokens of each message."""
        return self.keep_tokens(self.positions < length)

    def without(self, symbols: Collection[str]) -> Corpus:
        """Keep the tokens that are none of these symbols."""
        if not symbols:
            return self
        return self.keep_tokens(
            np.array([s not in symbols for s in self.symbols], bool)[self.tokens]
        )

    def fill_empty(self) -> Corpus:
        """The corpus with `EMPTY` in each row that has no tokens."""
        lengths = self.lengths
        if lengths.all():
            return self
        symbols = tuple(dict.fromkeys([*self.symbols, EMPTY]))
        tokens = np.insert(self.tokens, self.offsets[:-1][lengths == 0], symbols.index(EMPTY))
        return Corpus.from_arrays(symbols, tokens, offsets_of(lengths.clip(1)), self.origin)

    def spelt_out(self, spellings: Sequence[Sequence[str]]) -> Corpus:
        """The corpus with each symbol replaced by its entry of `spellings`."""
        table = Corpus.from_messages(spellings)
        positions, offsets = gather(table.offsets, self.tokens.astype(np.int64))
        return Corpus(table.symbols, table.tokens[positions], offsets[self.offsets], self.origin)

    def distinct_rows(self) -> tuple[Indices, Indices]:
        """Each distinct message's first row, and for every row which of those it equals."""
        return distinct_rows(self.tokens, self.offsets)

    def distinct(self) -> Corpus:
        """The first occurrence of each message."""
        return self.take(self.distinct_rows()[0])

    def rows_in(self, other: Corpus) -> Indices:
        """For each message, its first row in another corpus, or -1."""
        first, which = Corpus.concatenate([other, self]).distinct_rows()
        rows = first[which[len(other) :]]
        return np.where(rows < len(other), rows, -1)

    def tokens_in(self, symbols: Sequence[str]) -> Ids:
        """The tokens as indices into another symbol table; -1 where it lacks the symbol."""
        index = {symbol: number for number, symbol in enumerate(symbols)}
        return np.array([index.get(s, -1) for s in self.symbols], dtype=np.int32)[self.tokens]

    def locate(self, row: int) -> str:
        """Name a message for an error: `file:line`, or its number if it came from no file."""
        if self.origin is None:
            return f"message {row + 1}"
        return f"{self.origin.name}:{self.origin.lines[row]}"

    def refuse_longer_than(self, limit: int, job: str) -> None:
        """Raise for the first message that is too long for `job`."""
        for row in np.flatnonzero(self.lengths > limit)[:1].tolist():
            raise EgiError(
                f"{self.locate(row)}: a message of {self.lengths[row]:,} symbols is past the limit"
                f" of {limit:,} for {job}; shorten it with `egi convert --truncate {limit}`"
                f" or drop it with `egi convert --max-length {limit}`"
            )


def intern(words: Sequence[str]) -> tuple[list[str], Ids]:
    """The distinct words in order of first occurrence, and each word's index among them."""
    index: defaultdict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(index.__getitem__, words), np.int32, len(words))
    return list(index), ids
